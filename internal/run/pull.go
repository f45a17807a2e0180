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
	from := &supplier{Environment: p.Environment, progress: progress}
	go from.deliver(ctx, p.Cells, arrivals)
	lacking, unknown := map[string]bool{}, map[string]bool{}
	for tasks := range arrivals {
		for _, t := range tasks {
			if t.supplies.err == nil {
				images, err := from.fetchImages(ctx, t.planned)
				t.supplies.others, t.supplies.err = slices.Concat(t.supplies.others, images), err
				if from.imagesUnknown(t.planned) {
					unknown[t.planned.Scenario] = true
				}
			}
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
	if len(unknown) > 0 {
		status := "only a run on kind shows which ones an operator or a chart chooses; to have those too, first run " + strings.Join(slices.Sorted(maps.Keys(unknown)), " ")
		from.tell(Event{Task: "images", Status: status, Done: true})
	}
	if len(lacking) > 0 {
		return nil, errors.New(strings.Join(slices.Sorted(maps.Keys(lacking)), "\n"))
	}
	return all, nil
}
