package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/plan"
)

// Pull obtains every program and image that the plan needs, so that it can then run with no network.
// It returns an error that names each version that is lacking and not optional.
func Pull(ctx context.Context, p *plan.Plan, progress func(Event)) error {
	_, err := pull(ctx, p, orSilent(progress))
	return err
}

func orSilent(progress func(Event)) func(Event) {
	if progress == nil {
		return func(Event) {}
	}
	return progress
}

// pull returns the supplies of every cell.
func pull(ctx context.Context, p *plan.Plan, progress func(Event)) (all []supplies, err error) {
	arrivals := make(chan []*task)
	go (&supplier{Environment: p.Environment, progress: progress}).deliver(ctx, p.Cells, arrivals)
	lacking := map[string]bool{}
	for tasks := range arrivals {
		for _, t := range tasks {
			all = append(all, t.supplies)
			if t.supplies.err == nil || t.supplies.optional {
				continue
			}
			if broken, is := errors.AsType[*artifacts.BuildError](t.supplies.err); is {
				// The compiler's words have been shown already.
				lacking[broken.Program+" "+broken.Version+" does not build"] = true
				continue
			}
			for line := range strings.Lines(t.supplies.err.Error()) {
				lacking[strings.TrimSpace(line)] = true
			}
		}
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if len(lacking) > 0 {
		return nil, errors.New(strings.Join(slices.Sorted(maps.Keys(lacking)), "\n"))
	}
	return all, nil
}
