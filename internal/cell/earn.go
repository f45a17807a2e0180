package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/reports"
)

// shownDoubts is how many mistakes one reason names.
const shownDoubts = 3

// judgeAndEarn lets a verdict stand only if the scenario could have given the other one.
func (r *run) judgeAndEarn(ctx context.Context) error {
	err := r.judge(ctx)
	if err == nil {
		err = r.checkPulls(ctx)
	}
	if err != nil && !outcome.IsUndecided(err) {
		return err
	}
	if r.result.Is(reports.Reproduced) && r.Control != nil && r.OnJudged == nil {
		return r.checkDraft()
	}
	seen := &seenEvidence{run: r, ctx: ctx, withSchemas: !r.IsControl || r.OnJudged != nil}
	findings, failure := lint.Find(r.Script, seen, r.hearing.control.Objects)
	if failure == nil && r.OnJudged != nil {
		failure = r.OnJudged(Judged{Environment: r.observer.Environment(ctx), Evidence: seen, Script: r.Script, Control: r.hearing.control.Objects})
	}
	switch {
	case failure != nil:
		return failure
	case err != nil:
		// The mistake is the likely cause.
		return outcome.Undecided(errors.New(strings.Join(append([]string{err.Error()}, messages(r.Doubts, findings.Doubts)...), "; ")))
	case r.IsControl:
		return r.saveTrace(ctx, seen.Objects())
	case r.result.Is(reports.Reproduced):
		return r.earnReproduced(findings)
	}
	return r.earnAbsent(ctx, findings)
}

func messages(errs []error, doubts []lint.Doubt) (texts []string) {
	for _, err := range errs {
		texts = append(texts, err.Error())
	}
	for _, found := range doubts {
		if !found.Repeats || len(texts) == 0 {
			texts = append(texts, found.Err.Error())
		}
	}
	return texts[:min(len(texts), shownDoubts)]
}

// earnReproduced matters where no control has shown that the symptom can be false.
func (r *run) earnReproduced(findings lint.Findings) error {
	mistakes := slices.DeleteFunc(findings.Doubts, func(found lint.Doubt) bool { return !found.Certain || found.Sign != r.result.Symptom })
	if len(mistakes) > 0 && r.Control == nil {
		return outcome.Undecided(fmt.Errorf("the symptom %s was true, but that may come from a mistake: %s", r.result.Symptom, strings.Join(messages(nil, mistakes), "; ")))
	}
	return r.checkDraft()
}

func (r *run) earnAbsent(ctx context.Context, findings lint.Findings) error {
	if err := r.checkDraft(); err != nil {
		return err
	}
	reasons := messages(r.Doubts, findings.Doubts)
	if len(reasons) == 0 {
		reasons = messages(findings.Unevaluable(r.Script, r.hearing.failures, r.evaluate(ctx)), nil)
	}
	if len(reasons) == 0 {
		reasons = messages(lint.NearMisses(r.Script, r.evaluate(ctx), r.hearing.control.FalseRewrites), nil)
	}
	for _, seen := range r.hearing.sightings {
		if seen.Unsure {
			reasons = append(reasons, fmt.Sprintf("the symptom %s showed for an instant, and the control may have passed through that unseen; give it a hold", seen.Symptom))
		}
		if seen.Outlasted {
			reasons = append(reasons, fmt.Sprintf("the symptom %s outlasted its hold and went after %s, and the control passes through it too; give it a longer hold", seen.Symptom, brief(seen.Longest)))
		}
		findings.Notes = append(findings.Notes, fmt.Sprintf("the symptom %s was seen for %s on the way", seen.Symptom, brief(seen.Longest)))
	}
	if len(reasons) > 0 {
		return outcome.Undecided(errors.New("the healthy condition was true, but that proves nothing: " + strings.Join(reasons, "; ")))
	}
	err := r.outwaitTimers(ctx)
	r.result.Evidence += " (" + strings.Join(append(findings.Notes, r.watched()), "; ") + ")"
	return err
}

// watched says how long a symptom had in which to show.
func (r *run) watched() string {
	since := cmp.Or(r.observer.LastAction, r.hearing.began)
	return fmt.Sprintf("watched for %.1fs from the start of the last step", r.hearing.looked.Sub(since).Seconds())
}

func (r *run) evaluate(ctx context.Context) lint.Evaluate {
	return func(source string) (bool, error) { return r.observer.Evaluator.Bool(ctx, source) }
}

func (r *run) checkDraft() error {
	if r.Script.Draft == nil || r.IsControl {
		return nil
	}
	if err := r.Script.Draft.Withhold(r.result.Symptom, r.result.Evidence); err != nil {
		return outcome.Undecided(err)
	}
	return nil
}
