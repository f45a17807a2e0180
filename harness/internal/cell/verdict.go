package cell

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/harness/internal/judge"
	"github.com/kuberepro/kuberepro/harness/internal/scenario"
	"github.com/kuberepro/kuberepro/harness/internal/timeline"
	"github.com/kuberepro/kuberepro/reports"
)

func (r *run) judge(ctx context.Context) error {
	r.announce("judging")
	// Counts from the audit log must cover the steps before they are first read.
	if err := r.recorder.Sync(ctx); err != nil {
		return err
	}
	judging := judge.New(r.Script.Judge, r.pace, r.firstStep, time.Now())
	for {
		// The time is taken first, so that a hold is over only if the sign was read after its end.
		now := time.Now()
		r.unaudited = nil
		if err := r.look(ctx); err != nil {
			return err
		}
		if decision, decided := judging.Observe(now, func(sign scenario.Sign) judge.Reading { return r.read(ctx, sign) }); decided {
			r.accept(ctx, decision)
			return nil
		}
		if judging.Expired(now) && r.unaudited != nil {
			return inapplicable{r.unaudited}
		} else if judging.Expired(now) {
			return undecided{errors.New(judging.Undecided() + r.lastRefusal())}
		}
		if err := r.awaitChange(ctx, judging.NextLook()); err != nil {
			return err
		}
	}
}

func (r *run) read(ctx context.Context, sign scenario.Sign) (reading judge.Reading) {
	r.misnamed = nil
	reading.True, reading.Err = r.evaluator.Bool(ctx, sign.CEL)
	if reading.True && sign.Rising != "" {
		reading.Count, reading.Err = r.evaluator.Int(ctx, sign.Rising)
		reading.True = reading.Err == nil
	}
	if errors.Is(reading.Err, timeline.ErrNoAuditLog) {
		r.unaudited = fmt.Errorf("nothing that was seen rules out %s, but it cannot be confirmed: %w", sign.Name, reading.Err)
		reading.Unreadable = true
	}
	if r.misnamed != nil {
		return judge.Reading{Err: r.misnamed, Unreadable: true}
	}
	return reading
}

func (r *run) accept(ctx context.Context, decision judge.Decision) {
	r.recorder.Step(timeline.Saw + decision.Sign.Name)
	r.result.Pace = decision.Since.Sub(r.firstStep)
	r.result.Outcome, r.result.Reason = reports.Absent, "the healthy behaviour was seen"
	if !decision.Healthy {
		r.result.Outcome, r.result.Symptom = reports.Reproduced, decision.Sign.Name
		r.result.Reason = "the symptom " + decision.Sign.Name + " was seen"
	}
	if decision.Sign.Say != "" {
		sentence, err := r.evaluator.Text(ctx, decision.Sign.Say)
		if err != nil {
			sentence += " (? stands for: " + err.Error() + ")" // A gap in the wording does not undo the verdict.
		}
		r.result.Reason = strings.Join(strings.Fields(sentence), " ")
	}
}
