package run

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/kuberepro/kuberepro/internal/cell"
)

// Standbys keeps clean clusters ready from one run to the next. The zero value has none. It is safe for concurrent use.
type Standbys struct {
	mu      sync.Mutex
	waiting []*cell.Cluster
	// first are the cells with which the last run began.
	first []cell.Spec
	limit int
}

func (s *Standbys) beginRun(parallel int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.first = nil
	s.limit = parallel
}

// take returns a waiting cluster that fits a spec, or nil.
func (s *Standbys) take(spec cell.Spec) *cell.Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.first) < s.limit {
		s.first = append(s.first, spec)
	}
	return s.remove(spec.SetUp())
}

func (s *Standbys) remove(setUp string) *cell.Cluster {
	at := slices.IndexFunc(s.waiting, func(standby *cell.Cluster) bool { return standby.SetUp == setUp })
	if at < 0 {
		return nil
	}
	found := s.waiting[at]
	s.waiting = slices.Delete(s.waiting, at, at+1)
	return found
}

// Refill starts a cluster for each cell with which the last run began, and stops any other.
// Its result waits for them, and counts those that work.
func (s *Standbys) Refill() (await func() int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var wanted []*cell.Cluster
	for _, spec := range s.first {
		standby := s.remove(spec.SetUp())
		if standby == nil {
			spec.Report = func(string) {}
			standby = cell.Start(context.Background(), spec)
		}
		wanted = append(wanted, standby)
	}
	err = s.closeAll()
	s.waiting = slices.Clone(wanted)
	return func() int {
		return len(slices.DeleteFunc(wanted, func(standby *cell.Cluster) bool { return standby.Await() != nil }))
	}, err
}

// Close stops them all.
func (s *Standbys) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closeAll()
}

func (s *Standbys) closeAll() (failures error) {
	for _, standby := range s.waiting {
		failures = errors.Join(failures, standby.Close())
	}
	s.waiting = nil
	return failures
}
