package step

import (
	"context"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/judge"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// settleLimit is how long the controllers may take to see the step before.
const settleLimit = time.Minute

type settleFormat struct {
	After  yamlfile.Text `yaml:"after"`
	MayLag bool          `yaml:"mayLag"`
}

// settleVerb waits until the cluster has answered the steps so far.
func settleVerb() scenario.Verb {
	return scenario.NewVerb("settle", func(b scenario.StepBuilder, format settleFormat) (step scenario.Step, err error) {
		var pause time.Duration
		if format.After.Line != 0 {
			pause, err = b.Within(format.After)
		}
		wanted := &scenario.Requirement{That: "the cluster has come to rest", CEL: "true", Place: b.Place}
		return scenario.Step{Summary: "settle", Require: wanted, Action: settling{pause, format.MayLag}}, err
	})
}

type settling struct {
	After  time.Duration
	MayLag bool
}

func (s settling) Sends() any { return s }

// take goes on with a cluster that never comes to rest, once its controllers have seen the last change.
func (s settling) take(ctx context.Context, c *Cell, step scenario.Step) error {
	c.Plain.Comment("Wait until " + step.Require.That + ".")
	for from := time.Now().Add(s.After); ; {
		if err := c.Observer.Refresh(ctx); err != nil {
			return err
		}
		if waited := time.Since(from); waited >= 0 {
			awaited := c.Observer.Awaited(ctx, waited < judge.AnswerTime)
			if awaited == "" || s.MayLag && waited > judge.AnswerTime {
				return nil
			}
			if waited > settleLimit {
				return outcome.Undecided(step.Place.Errorf("the cluster has not answered the step before within %s: %s", settleLimit, awaited))
			}
		}
		if err := c.Observer.AwaitChange(ctx, time.Now().Add(observe.QuietTime/2)); err != nil {
			return err
		}
	}
}
