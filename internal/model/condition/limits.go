package condition

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/interpreter"
)

const (
	// costLimit bounds an expression's memory. The built-in scenarios cost under a thousand.
	costLimit = 10_000_000
	// timeLimit is needed as well, since counting the cost of a long loop is itself slow.
	timeLimit = 3 * time.Second
)

// ErrTooCostly marks an expression that was stopped.
var ErrTooCostly = errors.New("is too costly")

// stopwatch ends an expression that has computed for too long. Waiting for the cluster does not count.
type stopwatch struct {
	timer *time.Timer
	end   time.Time
}

func (s *stopwatch) pause() (resume func()) {
	s.timer.Stop()
	left := time.Until(s.end)
	return func() {
		s.end = time.Now().Add(left)
		s.timer.Reset(left)
	}
}

func (e *Evaluator) run(ctx context.Context, source string) (ref.Val, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	e.clock = stopwatch{time.AfterFunc(timeLimit, func() { stop(ErrTooCostly) }), time.Now().Add(timeLimit)}
	defer e.clock.timer.Stop()
	result, _, err := e.programs[source].ContextEval(ctx, e.variables)
	cancelled, _ := errors.AsType[interpreter.EvalCancelledError](err)
	if err != nil && (cancelled.Cause == interpreter.CostLimitExceeded || errors.Is(context.Cause(ctx), ErrTooCostly)) {
		return nil, fmt.Errorf("%q %w: an expression may compute for %s and cost %d CEL units; use fewer or shorter loops", folded(source), ErrTooCostly, timeLimit, costLimit)
	}
	return result, err
}
