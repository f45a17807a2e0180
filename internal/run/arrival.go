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

// waitingCell is a cell, and the needs of it and its control that were not cached at the start.
type waitingCell struct {
	*plan.Cell
	downloads []*download
}

// download is a program to obtain. Cells that need the same one share it.
type download struct {
	plan.Need
	// takes is an estimate, which is zero once the program has been obtained or has failed.
	takes time.Duration
}

func (w waitingCell) wait() (total time.Duration) {
	for _, d := range w.downloads {
		total += d.takes
	}
	return total
}

// deliver sends each cell once its programs are there, and no variant before its control.
// It always obtains next the programs of the cell with the shortest wait.
func (s *supplier) deliver(ctx context.Context, cells []*plan.Cell, arrivals chan<- []*task) {
	defer close(arrivals)
	queue, downloads := s.findDownloads(cells)
	queue = s.sendReady(ctx, queue, arrivals)
	s.announceBuilds(ctx, downloads)
	for len(queue) > 0 && ctx.Err() == nil {
		var needs []plan.Need
		for _, d := range slices.MinFunc(queue, func(a, b waitingCell) int { return cmp.Compare(a.wait(), b.wait()) }).downloads {
			needs = append(needs, d.Need)
			d.takes = 0
		}
		s.obtainAll(ctx, needs)
		queue = s.sendReady(ctx, queue, arrivals)
	}
}

// findDownloads returns the cells with what each must wait for, and all of those downloads by their keys.
func (s *supplier) findDownloads(cells []*plan.Cell) (queue []waitingCell, all map[string]*download) {
	all = map[string]*download{}
	for _, planned := range cells {
		next := waitingCell{Cell: planned}
		for _, n := range slices.Concat(planned.Needs, cmp.Or(planned.ControlCell, planned).Needs) {
			key := n.Key()
			if all[key] == nil {
				all[key] = &download{Need: n}
				if n.AsImage || n.Checkout != nil || n.Unresolved == nil && len(s.cached(n)) == 0 {
					all[key].takes = downloadTime
				}
			}
			if !slices.Contains(next.downloads, all[key]) {
				next.downloads = append(next.downloads, all[key])
			}
		}
		queue = append(queue, next)
	}
	return queue, all
}

// sendReady sends the cells that wait for nothing, and returns the others.
func (s *supplier) sendReady(ctx context.Context, queue []waitingCell, arrivals chan<- []*task) (rest []waitingCell) {
	var ready []*task
	for _, w := range queue {
		if w.wait() > 0 {
			rest = append(rest, w)
		} else if ctx.Err() == nil {
			ready = append(ready, &task{planned: w.Cell, supplies: s.supply(ctx, w.Cell)})
		}
	}
	if ctx.Err() == nil {
		arrivals <- ready
	}
	return rest
}

// announceBuilds adds the time to compile to each download that needs it, and tells the user.
func (s *supplier) announceBuilds(ctx context.Context, downloads map[string]*download) {
	var compiled []*download
	var total time.Duration
	for _, key := range slices.Sorted(maps.Keys(downloads)) {
		d := downloads[key]
		if d.takes == 0 || d.AsImage || d.Checkout != nil {
			continue
		}
		if takes := s.StoreFor(d.Program).CompileTime(ctx, request(d.Need, d.Acceptable[0])); takes > 0 {
			d.takes += takes
			total += takes
			compiled = append(compiled, d)
		}
	}
	var names []string
	for _, d := range slices.SortedStableFunc(slices.Values(compiled), func(a, b *download) int { return cmp.Compare(a.takes, b.takes) }) {
		names = append(names, fmt.Sprintf("%s (%s)", d, roughly(d.takes-downloadTime)))
	}
	if names != nil {
		status := fmt.Sprintf("%s. That is about %s in all, and less if Go has cached their packages", strings.Join(names, ", "), roughly(total))
		s.tell(Event{Task: "To compile, once", Status: status, Done: true})
	}
}

func roughly(takes time.Duration) string {
	return fmt.Sprintf("%d min", max(1, takes.Round(time.Minute)/time.Minute))
}
