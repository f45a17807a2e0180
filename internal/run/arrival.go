package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/plan"
)

// downloadTime stands for any download, when cells are ordered by how long their programs take.
const downloadTime = 20 * time.Second

// lack is a program that is not here yet.
type lack struct {
	plan.Need
	// takes is a guess, which is zero once the program has been obtained or has failed.
	takes time.Duration
}

// queued is a cell whose programs may still be lacking.
type queued struct {
	*plan.Cell
	lacks []*lack
}

func (q queued) wait() (total time.Duration) {
	for _, l := range q.lacks {
		total += l.takes
	}
	return total
}

// deliver passes on cells as their programs arrive, and always obtains next what the quickest cell lacks.
// No variant arrives before its control.
func (s *supplier) deliver(ctx context.Context, wanted []*plan.Cell, arrivals chan<- []*task) {
	defer close(arrivals)
	queue, lacks := s.enqueue(wanted)
	queue = s.passReady(ctx, queue, arrivals)
	s.announceBuilds(ctx, lacks)
	for len(queue) > 0 && ctx.Err() == nil {
		quickest := slices.MinFunc(queue, func(a, b queued) int { return cmp.Compare(a.wait(), b.wait()) })
		var needs []plan.Need
		for _, l := range quickest.lacks {
			needs = append(needs, l.Need)
			l.takes = 0
		}
		s.obtainAll(ctx, needs)
		queue = s.passReady(ctx, queue, arrivals)
	}
}

// enqueue also returns what any of the cells lacks, each once.
func (s *supplier) enqueue(cells []*plan.Cell) (queue []queued, lacks []*lack) {
	known := map[string]*lack{}
	for _, planned := range cells {
		needs := planned.Needs
		if planned.ControlCell != nil {
			needs = slices.Concat(needs, planned.ControlCell.Needs)
		}
		next := queued{Cell: planned}
		for _, n := range needs {
			l := known[n.Key()]
			if l == nil {
				l = &lack{Need: n}
				known[n.Key()] = l
				if n.AsImage || n.Checkout != nil || n.Unresolved == nil && len(s.cached(n)) == 0 {
					l.takes = downloadTime
					lacks = append(lacks, l)
				}
			}
			if !slices.Contains(next.lacks, l) {
				next.lacks = append(next.lacks, l)
			}
		}
		queue = append(queue, next)
	}
	return queue, lacks
}

// passReady sends the cells that wait for nothing, and returns the others.
func (s *supplier) passReady(ctx context.Context, queue []queued, arrivals chan<- []*task) (rest []queued) {
	var ready []*task
	for _, q := range queue {
		if q.wait() > 0 {
			rest = append(rest, q)
		} else if ctx.Err() == nil {
			ready = append(ready, &task{planned: q.Cell, supplies: s.supply(ctx, q.Cell)})
		}
	}
	if ctx.Err() == nil {
		arrivals <- ready
	}
	return rest
}

// announceBuilds finds out which programs will be compiled, and says so.
func (s *supplier) announceBuilds(ctx context.Context, lacks []*lack) {
	compiled := map[string]time.Duration{}
	var total time.Duration
	for _, l := range lacks {
		if l.AsImage || l.Checkout != nil {
			continue
		}
		if takes := s.StoreFor(l.Program).CompileTime(ctx, request(l.Need, l.Acceptable[0])); takes > 0 {
			l.takes += takes
			compiled[l.String()] = takes
			total += takes
		}
	}
	if len(compiled) == 0 {
		return
	}
	names := slices.SortedStableFunc(slices.Values(slices.Sorted(maps.Keys(compiled))), func(a, b string) int { return cmp.Compare(compiled[a], compiled[b]) })
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%s)", name, roughly(compiled[name]))
	}
	status := fmt.Sprintf("%s. That is about %s in all, and less if Go has cached their packages", strings.Join(names, ", "), roughly(total))
	s.tell(Event{Task: "To compile, once", Status: status, Done: true})
}

func roughly(takes time.Duration) string {
	return fmt.Sprintf("%d min", max(1, takes.Round(time.Minute)/time.Minute))
}
