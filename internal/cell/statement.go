package cell

import (
	"context"
	"fmt"
	"strings"

	"github.com/kuberepro/kuberepro/internal/cell/judge"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// statement is the evidence for a true sign: its own sentence, or a general one with the values that made it true.
type statement struct {
	sentence string
	facts    condition.Facts
}

func (h *hearing) say(ctx context.Context, sign scenario.Sign) statement {
	switch {
	case sign.Say != "":
	case keyOf(sign) == keyOf(h.script.Judge.Healthy):
		return statement{"the healthy behaviour was seen", h.explainer.Why(ctx, sign.CEL)}
	default:
		return statement{"the symptom " + sign.Name + " was seen", h.explainer.Why(ctx, sign.CEL)}
	}
	sentence, err := h.observer.Evaluator.Text(ctx, sign.Say)
	if err != nil {
		sentence += " (? stands for: " + err.Error() + ")" // A gap in the wording does not undo the verdict.
	}
	return statement{sentence: strings.Join(strings.Fields(sentence), " ")}
}

func (r *run) evidenceOf(ctx context.Context, judging *judge.Judge, decision judge.Decision, now look) string {
	h := &r.hearing
	for _, seen := range judging.Sightings() {
		if decision.Passed && seen.Symptom == decision.Sign.Name {
			return fmt.Sprintf("%s (it went again after %s, and the control never showed it)", r.word(ctx, h.said[keyOf(decision.Sign)]), brief(seen.Longest))
		}
	}
	said, worded := now.said[keyOf(decision.Sign)]
	if !worded {
		said = h.say(ctx, decision.Sign)
	}
	return r.word(ctx, said)
}

// word redacts the values at once, since it shortens them, and a part of a secret would not be found later.
func (r *run) word(ctx context.Context, said statement) string {
	if len(said.facts) == 0 {
		return said.sentence
	}
	r.collectSecrets(ctx)
	r.secrets.mu.Lock()
	defer r.secrets.mu.Unlock()
	known := r.secrets.known
	known.LearnScenario(r.ScenarioFiles)
	// One fact may name a password that another shows bare.
	said.facts.Sentence(func(text string) string {
		known.Learn("", []byte(text))
		return text
	})
	return said.sentence + ": " + said.facts.Sentence(known.CleanValue)
}

// complaints quotes the objects that the signs read, which often know why nothing happens.
func (h *hearing) complaints(ctx context.Context) string {
	var sources []string
	for _, sign := range h.signs() {
		sources = append(sources, sign.CEL)
	}
	return h.observer.Evaluator.Complaints(ctx, sources...)
}
