package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/lint/inspect"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/reports"
)

// shownFindings is how many mistakes one reason names.
const shownFindings = 3

// judgeAndValidate judges the cell, and then lints the scenario against what the cell saw.
// A verdict stands only if the scenario could have given the other one.
func (r *run) judgeAndValidate(ctx context.Context) error {
	err := r.judge(ctx)
	clear(r.observer.Polled) // What follows reads the results on which the judge decided.
	if err == nil {
		err = r.checkPulls(ctx)
	}
	if err != nil && !outcome.IsUndecided(err) {
		return err
	}
	if r.result.Is(reports.Reproduced) && r.Control != nil && r.OnJudged == nil {
		return r.checkDraft()
	}
	seen := &lintEvidence{run: r, ctx: ctx, withSchemas: !r.IsControl || r.OnJudged != nil, kinds: map[string]*inspect.Kind{}}
	state := r.observer.Environment(ctx)
	report, failure := lint.Find(r.Script, seen, state, r.evaluation.control.Objects)
	if failure == nil && r.OnJudged != nil {
		failure = r.OnJudged(Judged{State: r.snapshot(ctx), Evidence: seen, Script: r.Script})
	}
	switch {
	case failure != nil:
		return failure
	case err != nil:
		// The mistake is the likely cause.
		return outcome.Undecided(errors.New(inFirstLine(err.Error(), messages(r.TriggerProblems, report.Findings)...)))
	case r.IsControl:
		return r.saveSummary(ctx, seen.Objects())
	case r.result.Is(reports.Reproduced):
		return r.validateReproduced(report)
	}
	return r.validateAbsent(ctx, report)
}

// inFirstLine adds clauses to the first line of a reason, which is all that some reports show.
func inFirstLine(reason string, clauses ...string) string {
	first, rest, _ := strings.Cut(reason, "\n")
	return strings.TrimSpace(strings.Join(append([]string{first}, clauses...), "; ") + "\n" + rest)
}

func messages(errs []error, findings []lint.Finding) (texts []string) {
	for _, err := range errs {
		texts = append(texts, err.Error())
	}
	for _, found := range findings {
		if !found.Repeats || len(texts) == 0 {
			texts = append(texts, found.Err.Error())
		}
	}
	return texts[:min(len(texts), shownFindings)]
}

// validateReproduced rejects a symptom that has a certain mistake, if there is no control to show that it can be false.
// It also rejects a symptom that a draft has not confirmed.
func (r *run) validateReproduced(report lint.Report) error {
	mistakes := slices.DeleteFunc(report.Findings, func(found lint.Finding) bool { return !found.Certain || found.Condition != r.result.Symptom })
	if len(mistakes) > 0 && r.Control == nil {
		return outcome.Undecided(fmt.Errorf("the symptom %s was true, but that may come from a mistake: %s", r.result.Symptom, strings.Join(messages(nil, mistakes), "; ")))
	}
	return r.checkDraft()
}

// validateAbsent makes a healthy cell inconclusive if a mistake, a transient symptom or a pending timer may have hidden the bug.
func (r *run) validateAbsent(ctx context.Context, report lint.Report) error {
	if err := r.checkDraft(); err != nil {
		return err
	}
	reasons := messages(r.TriggerProblems, report.Findings)
	if len(reasons) == 0 {
		reasons = messages(report.Unevaluable(r.Script, r.evaluation.failures, r.evaluate(ctx)), nil)
	}
	if len(reasons) == 0 {
		reasons = messages(lint.NearMisses(r.Script, r.evaluate(ctx), r.evaluation.control.FalseRewrites), nil)
	}
	for _, seen := range r.evaluation.matches {
		if seen.Unsure {
			reasons = append(reasons, fmt.Sprintf("the symptom %s showed for an instant, and the control may have passed through that unseen; give it a hold", seen.Symptom))
		}
		if seen.Outlasted {
			reasons = append(reasons, fmt.Sprintf("the symptom %s outlasted its hold and went after %s, and the control passes through it too; give it a longer hold", seen.Symptom, brief(seen.Longest)))
		}
		report.Notes = append(report.Notes, fmt.Sprintf("the symptom %s was seen for %s on the way", seen.Symptom, brief(seen.Longest)))
	}
	if len(reasons) > 0 {
		return outcome.Undecided(errors.New("the healthy condition was true, but that proves nothing: " + strings.Join(reasons, "; ")))
	}
	err := r.awaitTimers(ctx)
	r.result.Evidence += " (" + strings.Join(append(report.Notes, r.watched()), "; ") + ")"
	return err
}

// watched says how long a symptom had in which to show.
func (r *run) watched() string {
	since := cmp.Or(r.observer.LastAction, r.evaluation.began)
	return fmt.Sprintf("watched for %.1fs from the start of the last step", r.evaluation.sampled.Sub(since).Seconds())
}

func (r *run) evaluate(ctx context.Context) lint.Evaluate {
	return func(source string) (bool, error) { return r.observer.Evaluator.Bool(ctx, source) }
}

// checkDraft withholds a verdict that a draft's author has yet to confirm.
func (r *run) checkDraft() error {
	if r.Script.Draft == nil || r.IsControl {
		return nil
	}
	if err := r.Script.Draft.Withhold(r.result.Symptom, r.result.Evidence); err != nil {
		return outcome.Undecided(err)
	}
	return nil
}
