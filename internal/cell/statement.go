package cell

import (
	"context"
	"fmt"
	"strings"

	"github.com/kuberepro/kuberepro/internal/cell/judge"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// statement is the evidence for a true condition: its own sentence, or a general one with the values that made it true.
type statement struct {
	sentence string
	facts    condition.Facts
}

func (e *evaluation) describe(ctx context.Context, cond scenario.Condition) statement {
	switch {
	case cond.Say != "":
	case keyOf(cond) == keyOf(e.script.Judge.Healthy):
		return statement{"the healthy behaviour was seen", e.observer.Evaluator.Why(ctx, cond.CEL)}
	default:
		return statement{"the symptom " + cond.Name + " was seen", e.observer.Evaluator.Why(ctx, cond.CEL)}
	}
	sentence, err := e.observer.Evaluator.Text(ctx, cond.Say)
	if err != nil {
		sentence += " (? stands for: " + err.Error() + ")" // A gap in the wording does not undo the verdict.
	}
	return statement{sentence: strings.Join(strings.Fields(sentence), " ")}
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

// redactedText returns a statement as a sentence. It redacts the values before it shortens them, since a part of a secret would not be found later.
func (r *run) redactedText(ctx context.Context, described statement) string {
	if len(described.facts) == 0 {
		return described.sentence
	}
	r.collectSecrets(ctx)
	r.secrets.mu.Lock()
	defer r.secrets.mu.Unlock()
	known := r.secrets.known
	known.LearnScenario(r.ScenarioFiles)
	// One fact may name a password that another shows bare.
	described.facts.Sentence(func(text string) string {
		known.Learn("", []byte(text))
		return text
	})
	return described.sentence + ": " + described.facts.Sentence(known.CleanValue)
}

// complaints quotes the objects that the conditions read, which often know why nothing happens.
func (e *evaluation) complaints(ctx context.Context) string {
	var sources []string
	for _, cond := range e.script.Judge.All() {
		sources = append(sources, cond.CEL)
	}
	return e.observer.Evaluator.Complaints(ctx, sources...)
}
