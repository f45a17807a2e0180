package cell

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/kuberepro/kuberepro/internal/cell/judge"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// statement is the evidence for a true condition: its own sentence, or a general one with the values that made it true.
type statement struct {
	sentence string
	facts    condition.Facts
}

// lineBreak matches one in the text of say. Those in the values that fill it are kept.
var lineBreak = regexp.MustCompile(`\s*\n\s*`)

func (e *evaluation) describe(ctx context.Context, cond scenario.Condition) statement {
	switch {
	case cond.Say != "":
	case keyOf(cond) == keyOf(e.script.Judge.Healthy):
		return statement{"the healthy behaviour was seen", e.observer.Evaluator.Why(ctx, cond.CEL)}
	default:
		return statement{"the symptom " + cond.Name + " was seen", e.observer.Evaluator.Why(ctx, cond.CEL)}
	}
	sentence, err := e.observer.Evaluator.Text(ctx, lineBreak.ReplaceAllString(cond.Say, " "))
	if err != nil {
		sentence += " (? stands for: " + err.Error() + ")" // A gap in the wording does not undo the verdict.
	}
	return statement{sentence: condition.OneLine(strings.TrimSpace(sentence))}
}

func (r *run) evidenceOf(ctx context.Context, judging *judge.Judge, decision judge.Decision, now sample) string {
	e := &r.evaluation
	for _, seen := range judging.Matches() {
		if decision.Passed && seen.Symptom == decision.Condition.Name {
			return fmt.Sprintf("%s (it went again after %s, and the control never showed it)", r.redactedText(ctx, e.statements[keyOf(decision.Condition)]), brief(seen.Longest))
		}
	}
	described, kept := now.statements[keyOf(decision.Condition)]
	if !kept {
		described = e.describe(ctx, decision.Condition)
	}
	return r.redactedText(ctx, described)
}

// redactedText returns a statement as a sentence.
func (r *run) redactedText(ctx context.Context, described statement) string {
	if len(described.facts) == 0 {
		return described.sentence
	}
	return described.sentence + ": " + r.redactedFacts(ctx, described.facts)
}

// redactedFacts redacts the values before it shortens them, since a part of a secret would not be found later.
func (r *run) redactedFacts(ctx context.Context, facts condition.Facts) string {
	r.collectSecrets(ctx)
	r.secrets.mu.Lock()
	defer r.secrets.mu.Unlock()
	known := r.secrets.known
	known.LearnScenario(r.ScenarioFiles)
	// One fact may name a password that another shows bare.
	facts.Sentence(func(text string) string {
		known.Learn("", []byte(text))
		return text
	})
	return facts.Sentence(known.CleanValue)
}

// explainWaits makes a wait that fails give the value of each part of its condition, and a likely mistake in it.
func (r *run) explainWaits(context.Context) error {
	r.observer.Explain = func(ctx context.Context, title, source string) string {
		facts := r.observer.Evaluator.Parts(ctx, source)
		if len(facts) == 0 {
			return ""
		}
		line := "\nIn " + title + ", " + r.redactedFacts(ctx, facts)
		if change := lint.WouldHold(r.Script, source, r.evaluate(ctx)); change != "" {
			line += "; it would be true " + change
		}
		return line
	}
	return nil
}

// explainAll explains each of the judge's conditions.
func (e *evaluation) explainAll(ctx context.Context) (lines string) {
	for _, cond := range e.script.Judge.All() {
		lines += e.observer.Explain(ctx, cond.Name, cond.CEL)
	}
	return lines
}
