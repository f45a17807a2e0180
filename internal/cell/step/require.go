package step

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/judge"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

type requireFormat struct {
	That   yamlfile.Text `yaml:"that" doc:"The precondition in words."`
	CEL    yamlfile.Text `yaml:"cel" doc:"The same as a condition."`
	Within yamlfile.Text `yaml:"within" doc:"How long to wait, 1m by default."`
}

func buildRequire(b *scenario.Builder, format requireFormat) scenario.Step {
	if format.That.Value == "" || format.CEL.Value == "" {
		b.Failf("require needs that (the precondition in words) and cel (the same as an expression)")
	}
	wanted := scenario.Requirement{That: format.That.Value, CEL: format.CEL.Value, Within: b.Within(format.Within), Place: b.CheckCEL(format.CEL, condition.Boolean)}
	// The condition counts as sent, since to wait or not between two steps can be the trigger of a race.
	return scenario.Step{Summary: "require: " + wanted.That, Require: &wanted, Action: action{wanted.CEL, requirement(wanted).take}}
}

type requirement scenario.Requirement

// longWait is a wait for a precondition that went past its own limit.
type longWait struct {
	requirement
	// lastFalse is how far into the wait the precondition was last seen to be false.
	lastFalse time.Duration
}

// CheckWaits fails for a precondition that held only because the cell went on waiting while its control ran.
func (c *Cell) CheckWaits(pace time.Duration) error {
	for _, wait := range c.longWaits {
		if limit := judge.Patience(wait.Within, pace); wait.lastFalse >= limit {
			return outcome.Undecided(fmt.Errorf("%s, at %s", wait.failure(limit), wait.Place))
		}
	}
	return nil
}

// take waits for the condition. It gives up only once the control has ended, since a slow control lengthens the limit.
func (r requirement) take(ctx context.Context, c *Cell, _ scenario.Step) error {
	c.Plain.Comment("Wait until " + r.That + ".")
	var lastFalse time.Duration
	for began := time.Now(); ; {
		if err := c.Observer.Refresh(ctx); err != nil {
			return err
		}
		holds, cause := c.Observer.Evaluator.Bool(ctx, r.CEL)
		pace, known := c.Pace()
		limit := judge.Patience(r.Within, pace)
		until := began.Add(limit)
		switch {
		case holds:
			if lastFalse > 0 && lastFalse >= r.Within {
				c.longWaits = append(c.longWaits, longWait{r, lastFalse})
			}
			return nil
		case errors.Is(cause, timeline.ErrNoAuditLog):
			return outcome.Skipped(fmt.Errorf("cannot tell whether %s: %w", r.That, cause))
		case errors.Is(cause, condition.ErrTooCostly):
			return outcome.Undecided(r.Place.Errorf("%w", cause))
		case time.Now().Before(until):
		case !known:
			until = time.Now().Add(observe.PollTime)
		default:
			return r.giveUp(ctx, c, limit, cause)
		}
		lastFalse = time.Since(began)
		if err := c.Observer.AwaitChange(ctx, until); err != nil {
			return err
		}
	}
}

func (r requirement) failure(limit time.Duration) string {
	return fmt.Sprintf("a precondition did not hold within %s: %s", limit.Round(time.Second), r.That)
}

func (r requirement) giveUp(ctx context.Context, c *Cell, limit time.Duration, cause error) error {
	reason := r.failure(limit)
	if cause != nil {
		reason += " (" + cause.Error() + ")"
	}
	return outcome.Undecided(fmt.Errorf("%s, at %s%s", reason, r.Place, c.Observer.Explain(ctx, "the precondition", r.CEL)))
}
