package artifacts

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/artifacts/source/gomod"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Resolve turns a series into its newest release among those on offer or already here.
func (s *Store) Resolve(ctx context.Context, program string, wanted version.Version) (version.Version, error) {
	if wanted.Exact() {
		return wanted, nil
	}
	newest, err := s.Choose(ctx, program, wanted, wanted.String(), wanted.Pick)
	if err != nil {
		return wanted, err
	}
	return newest.Releases[0], nil
}

// Chosen holds releases, oldest first.
type Chosen struct {
	Releases []version.Version
	// Unheard holds the failures of sources that might have listed others.
	Unheard []string
}

// Choose lets pick choose among the sorted releases that are on offer or already here. With the zero series it gets them all.
// If it chooses none, the error calls what was wanted by the label.
func (s *Store) Choose(ctx context.Context, program string, series version.Version, label string, pick func([]version.Version) []version.Version) (Chosen, error) {
	if err := s.checkKnown(program); err != nil {
		return Chosen{}, err
	}
	candidates := slices.DeleteFunc(s.stored(program), func(release version.Version) bool {
		// What was built from a checkout is no release.
		return Entry{Dir: s.Path(cache.Fetched, s.key(program, release.String()))}.Inputs() != ""
	})
	unavailable := &UnavailableError{Program: program, Version: label}
	for _, from := range s.sources {
		releases, err := from.Releases(ctx, s.job(Request{Program: program, Version: series}))
		switch {
		case ctx.Err() != nil:
			return Chosen{}, context.Cause(ctx)
		case err == nil && series == version.Version{}:
			err = source.Gone(errors.New("lists no such release"))
		case err == nil:
			err = source.NotListed(series, releases)
		}
		unavailable.add(from.Name(), err)
		candidates = append(candidates, slices.DeleteFunc(releases, func(release version.Version) bool {
			return s.Refusal(s.key(program, release.String()), from.Name()) != nil
		})...)
	}
	slices.SortFunc(candidates, version.Compare)
	if picked := pick(slices.Compact(candidates)); len(picked) > 0 {
		return Chosen{picked, unavailable.unanswered}, nil
	}
	return Chosen{}, unavailable
}

// Offers returns nil if a version is here already or a source has its files, and otherwise what each source said.
// A source that compiles counts only if mayCompile is set.
func (s *Store) Offers(ctx context.Context, request Request, mayCompile bool) error {
	if s.Has(request.Program, request.Version) {
		return nil
	}
	unavailable := &UnavailableError{Program: request.Program, Version: request.Version.String()}
	for _, from := range s.sources {
		var err error = source.Unused("would have to compile it")
		if mayCompile || !compiles(from) {
			err = s.ask(ctx, from, request)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil {
			return nil
		}
		unavailable.add(from.Name(), err)
	}
	return unavailable
}

func compiles(from source.Source) bool { return from == gomod.Source{} }

// ask puts each question to a source once in a run.
func (s *Store) ask(ctx context.Context, from source.Source, request Request) error {
	key := s.key(request.Program, request.Version.String())
	if err := s.Refusal(key, from.Name()); err != nil {
		return source.Gone(err)
	}
	_, err := s.offered.Do(ctx, fmt.Sprintln(from.Name(), key, request.Pinned), func() (struct{}, error) { return struct{}{}, from.Offers(ctx, s.job(request)) })
	return err
}

// maxNeighbours bounds the search among releases that an index lists and that have been deleted.
const maxNeighbours = 12

// Nearest returns the release nearest to wanted that is acceptable and whose files can be had.
func (s *Store) Nearest(ctx context.Context, program string, wanted version.Version, mayCompile bool, acceptable func(version.Version) bool) (version.Version, bool) {
	listed, _ := s.Choose(ctx, program, version.Version{}, "*", slices.Clone) // Without any there is no nearest.
	releases := slices.DeleteFunc(wanted.Neighbours(listed.Releases), func(release version.Version) bool { return !acceptable(release) })
	for _, release := range releases[:min(len(releases), maxNeighbours)] {
		err := s.Offers(ctx, Request{Program: program, Version: release}, mayCompile)
		if err == nil {
			return release, true
		}
		if !IsGone(err) {
			break
		}
	}
	return version.Version{}, false
}

// CompileTime estimates how long this machine compiles a version when Go's cache is empty.
// It is zero for one that is here already, will be downloaded, or cannot be had.
func (s *Store) CompileTime(ctx context.Context, request Request) time.Duration {
	work := s.catalog[request.Program].Module.CompileTime
	if work == 0 || !slices.ContainsFunc(s.sources, compiles) || s.Has(request.Program, request.Version) {
		return 0
	}
	first := slices.IndexFunc(s.sources, func(from source.Source) bool { return s.ask(ctx, from, request) == nil })
	if first < 0 || !compiles(s.sources[first]) {
		return 0
	}
	// More processors than this wait for each other's packages.
	return work / time.Duration(min(runtime.GOMAXPROCS(0), 8))
}
