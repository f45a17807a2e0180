package lint

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// maxRewrites bounds the expressions that are evaluated after a decision.
const maxRewrites = 200

// Evaluate runs a condition on the cell's last sample.
type Evaluate func(source string) (bool, error)

// likelyMistake is a kind of mistake that leaves a condition valid, and false where the bug is there.
type likelyMistake struct {
	pattern *regexp.Regexp
	// instead gives what a match may have been meant to say.
	instead func(written string, script *scenario.Script) []string
	// about, if set, must match the symptom too.
	about *regexp.Regexp
	// spelling is set where both forms are the same value. Any other rewrite counts only if it is false in the control.
	spelling bool
	// shared is set where the written form is often right. It is then reported only if healthy rests on it too.
	shared bool
	// cause, if set, stands in the message for the other form, which may be a secret.
	cause string
}

// rewrite is a symptom with one likely mistake corrected.
type rewrite struct {
	likelyMistake
	cond     scenario.Condition
	from, to string
}

func (r rewrite) id() string { return r.cond.Name + ": " + r.from + " to " + r.to }

func (r rewrite) with(replacement string) string {
	return r.pattern.ReplaceAllStringFunc(r.cond.CEL, func(match string) string {
		if match == r.from {
			return replacement
		}
		return match
	})
}

// rewrites leaves out the forms that some condition has, since its author then tells the two apart.
func rewrites(script *scenario.Script) (all []rewrite) {
	conditions := script.Conditions()
	for _, cond := range script.Judge.Symptoms {
		for _, c := range likelyMistakes() {
			if c.about != nil && !c.about.MatchString(cond.CEL) {
				continue
			}
			inHealthy := c.pattern.FindAllString(script.Judge.Healthy.CEL, -1)
			for _, from := range slices.Compact(slices.Sorted(slices.Values(c.pattern.FindAllString(cond.CEL, -1)))) {
				for _, to := range c.instead(from, script) {
					if to != from && !mentions(conditions, to) && (!c.shared || slices.Contains(inHealthy, from)) {
						all = append(all, rewrite{c, cond, from, to})
					}
				}
			}
		}
	}
	return all[:min(len(all), maxRewrites)]
}

// mentions does not tell the two kinds of quotes apart, or an optional field from a plain one.
func mentions(conditions, form string) bool {
	plain := strings.NewReplacer(`"`, "'", ".?", ".")
	return strings.Contains(plain.Replace(conditions), plain.Replace(form))
}

// FalseRewrites names the rewritten symptoms that are false in a control.
func FalseRewrites(script *scenario.Script, evaluate Evaluate) (ids []string) {
	for _, r := range rewrites(script) {
		if r.spelling {
			continue
		}
		if holds, err := evaluate(r.with(r.to)); !holds && err == nil {
			ids = append(ids, r.id())
		}
	}
	return ids
}

// NearMisses finds the symptoms that are false as they are written, and true with one likely mistake corrected.
// It also finds the commands that failed in a way of which no condition speaks.
func NearMisses(script *scenario.Script, evaluate Evaluate, falseInControl []string) (problems []error) {
	holds := func(source string) bool {
		is, _ := evaluate(source)
		return is
	}
	for _, r := range rewrites(script) {
		switch {
		case !r.spelling && !slices.Contains(falseInControl, r.id()):
		case !holds(r.with(r.to)):
		case r.spelling && holds(r.with("'kuberepro: no such value'")):
			// It is true of anything but the written value.
		default:
			problems = append(problems, r.cond.Place.Errorf("the symptom %s %s; write that if it is what you mean, and if it is what a healthy cluster has, say so in healthy", r.cond.Name, r.finding()))
		}
	}
	return append(problems, unexpectedFailures(script, evaluate)...)
}

func (r rewrite) finding() string {
	switch {
	case r.cause != "":
		return "would be true " + r.cause
	case r.spelling:
		return fmt.Sprintf("would be true with %s for %s", r.to, r.from)
	}
	return fmt.Sprintf("would be true here, and not in the control, with %s for %s", r.to, r.from)
}
