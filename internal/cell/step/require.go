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
	That   yamlfile.Text `yaml:"that"`
	CEL    yamlfile.Text `yaml:"cel"`
	Within yamlfile.Text `yaml:"within"`
}

// requireVerb waits for a precondition.
func requireVerb() scenario.Verb {
	return scenario.NewVerb("require", func(b scenario.StepBuilder, format requireFormat) (scenario.Step, error) {
		if format.That.Value == "" || format.CEL.Value == "" {
			return scenario.Step{}, b.Place.Errorf("require needs that (the precondition in words) and cel (the same as an expression)")
		}
		within, err := b.Within(format.Within)
		if err != nil {
			return scenario.Step{}, err
		}
		wanted := scenario.Requirement{That: format.That.Value, CEL: format.CEL.Value, Within: within, Place: b.At(format.CEL)}
		return scenario.Step{Summary: "require: " + wanted.That, Require: &wanted, Action: requirement(wanted)}, b.CheckCEL(format.CEL, condition.Boolean)
	})
}

type requirement scenario.Requirement

// Sends gives the condition, since to wait or not between two steps can be the trigger of a race.
func (r requirement) Sends() any { return r.CEL }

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

// take gives up no sooner than the control has ended, whose pace stretches the wait.
func (r requirement) take(ctx context.Context, c *Cell, _ scenario.Step) error {
	c.Plain.Comment("Wait until " + r.That + ".")
	var lastFalse time.Duration
	for began := time.Now(); ; {
		if err := c.Observer.Refresh(ctx); err != nil {
			return err
		}
		holds, obstacle := c.Observer.Evaluator.Bool(ctx, r.CEL)
		pace, known := c.Pace()
		limit := judge.Patience(r.Within, pace)
		until := began.Add(limit)
		switch {
		case holds:
			if lastFalse > 0 && lastFalse >= r.Within {
				c.longWaits = append(c.longWaits, longWait{r, lastFalse})
			}
			return nil
		case errors.Is(obstacle, timeline.ErrNoAuditLog):
			return outcome.Skipped(fmt.Errorf("cannot tell whether %s: %w", r.That, obstacle))
		case errors.Is(obstacle, condition.ErrTooCostly):
			return outcome.Undecided(r.Place.Errorf("%w", obstacle))
		case time.Now().Before(until):
		case !known:
			until = time.Now().Add(observe.PollTime)
		default:
			return r.giveUp(ctx, c, limit, obstacle)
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

func (r requirement) giveUp(ctx context.Context, c *Cell, limit time.Duration, obstacle error) error {
	reason := r.failure(limit)
	if obstacle != nil {
		reason += " (" + obstacle.Error() + ")"
	}
	return outcome.Undecided(fmt.Errorf("%s, at %s%s%s", reason, r.Place, c.Observer.Evaluator.Complaints(ctx, r.CEL), c.Observer.LastRefusal()))
}
