package run

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/sys/once"
)

// supplier obtains each program once in a run. It is safe for concurrent use.
type supplier struct {
	plan.Environment
	progress func(Event)
	results  once.Map[supplied]
	// progressMu lets progress receive one event at a time.
	progressMu sync.Mutex
}

type supplied struct {
	entry     artifacts.Entry
	nodeImage clusters.NodeImage
	// parts are the programs in a node image that was made here, by which another machine finds that image.
	parts []artifacts.Entry
	err   error
}

func (s *supplier) tell(event Event) {
	s.progressMu.Lock()
	defer s.progressMu.Unlock()
	s.progress(event)
}

// existingSource is the source of a program that the user's cluster runs.
const existingSource = "existing"

func request(need plan.Need, release version.Version) artifacts.Request {
	return artifacts.Request{Program: need.Program.Name, Version: release, Pinned: need.Pinned, Checkout: need.Checkout}
}

func (s *supplier) get(ctx context.Context, need plan.Need, release version.Version) supplied {
	need.Label = release.String()
	return s.once(ctx, need.Key(), need.String(), func(report func(string)) (result supplied) {
		wanted := request(need, release)
		wanted.Report = report
		result.entry, result.err = s.StoreFor(need.Program).Get(ctx, wanted)
		return result
	})
}

// once remembers the result for a key, and shows it as a task only if there is any work to report.
func (s *supplier) once(ctx context.Context, key, task string, obtain func(report func(string)) supplied) supplied {
	result, _ := s.results.Do(ctx, key, func() (supplied, error) {
		worked := false
		result := obtain(func(status string) {
			worked = true
			s.tell(Event{Task: task, Status: status})
		})
		if broken, is := errors.AsType[*artifacts.BuildError](result.err); is {
			s.tell(Event{Task: task, Status: "does not build:\n" + broken.Err.Error(), Done: true})
		} else if worked && result.err != nil {
			s.tell(Event{Task: task, Status: "not obtained", Done: true})
		} else if worked {
			s.tell(Event{Task: task, Status: "obtained from " + result.entry.Source, Done: true})
		}
		return result, result.err
	})
	return result
}

// nodeImage describes the image as the cell's Kubernetes, so that results name it.
func (s *supplier) nodeImage(ctx context.Context, need plan.Need) supplied {
	name, release := need.Program.Name, need.Acceptable[0]
	return s.once(ctx, need.Key(), need.String(), func(report func(string)) supplied {
		var parts []artifacts.Entry
		imported := s.StoreFor(need.Program).IsImported(name, release)
		image, err := s.Backend.(clusters.ImageBackend).NodeImage(ctx, clusters.ImageRequest{
			Kubernetes: release.String(), MayPull: s.Store.MayDownload() && !imported, Imported: imported, Report: report,
			Obtain: func(part string, versions ...string) (map[string]string, error) {
				got := s.obtain(ctx, plan.AnyOf(program.BuiltIn()[part], versions...))
				parts = append(parts, got.entry)
				return got.entry.Binaries(), got.err
			},
		})
		if err != nil {
			return supplied{err: &artifacts.UnavailableError{Program: name, Version: release.String(), Attempts: []string{strings.Join(strings.Fields(err.Error()), " ")}}}
		}
		entry := artifacts.Entry{Name: name, Version: release.String(), Source: "local-image", Origin: image.Name, Digest: image.Digest}
		if image.Official {
			entry.Source = "upstream"
		} else if imported {
			entry.Source = artifacts.Imported
		}
		return supplied{entry: entry, nodeImage: image, parts: parts}
	})
}

// cached lists the acceptable versions that are here already.
func (s *supplier) cached(need plan.Need) []version.Version {
	store := s.StoreFor(need.Program)
	return slices.DeleteFunc(slices.Clone(need.Acceptable), func(release version.Version) bool { return !store.Has(need.Program.Name, release) })
}

// obtain takes the first acceptable version that is cached, or else the first that can be had.
func (s *supplier) obtain(ctx context.Context, need plan.Need) supplied {
	switch {
	case need.Unresolved != nil:
		return supplied{err: need.Unresolved}
	case need.AsImage:
		return s.nodeImage(ctx, need)
	case len(need.Acceptable) == 1:
		return s.get(ctx, need, need.Acceptable[0])
	}
	cached := s.cached(need)
	others := slices.DeleteFunc(slices.Clone(need.Acceptable), func(release version.Version) bool { return slices.Contains(cached, release) })
	var failures []error
	for _, release := range append(cached, others...) {
		got := s.get(ctx, need, release)
		if got.err == nil {
			return got
		}
		failures = append(failures, got.err)
	}
	return supplied{err: errors.Join(failures...)}
}

// obtainAll works on all the needs at once. The store compiles one program at a time.
func (s *supplier) obtainAll(ctx context.Context, needs []plan.Need) []supplied {
	results := make([]supplied, len(needs))
	var obtaining sync.WaitGroup
	for i, need := range needs {
		obtaining.Go(func() { results[i] = s.obtain(ctx, need) })
	}
	obtaining.Wait()
	return results
}
