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
	After  yamlfile.Text `yaml:"after" doc:"A pause before it."`
	MayLag bool          `yaml:"mayLag" doc:"True for an operator that does not report each generation that it has seen."`
}

func buildSettle(b *scenario.Builder, format settleFormat) scenario.Step {
	s := settling{MayLag: format.MayLag}
	if format.After.Line != 0 {
		s.After = b.Within(format.After)
	}
	wanted := &scenario.Requirement{That: "the cluster has come to rest", CEL: "true", Place: b.Place}
	return scenario.Step{Summary: "settle", Require: wanted, Action: action{s, s.take}}
}

type settling struct {
	After  time.Duration
	MayLag bool
}

// take waits for the cluster to come to rest. If it never does, it is enough that its controllers have seen the last change.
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
