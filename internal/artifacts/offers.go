package artifacts

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/version"
)

// gone marks a source's answer that it does not have a release, as opposed to its failure to answer.
type gone struct{ error }

func (g gone) Unwrap() error { return g.error }

// IsGone reports whether a source has answered that it does not have what was asked for, and none has failed to answer.
func IsGone(err error) bool {
	if unavailable, is := errors.AsType[*UnavailableError](err); is {
		return unavailable.denied && len(unavailable.unheard) == 0
	}
	_, is := errors.AsType[gone](err)
	return is
}

// Offers returns nil if a version is here already or a source has its files, and otherwise what each source said.
// A source that compiles counts only if mayCompile is set.
func (s *Store) Offers(ctx context.Context, request Request, mayCompile bool) error {
	if s.Has(request.Program, request.Version) {
		return nil
	}
	unavailable := &UnavailableError{Program: request.Program, Version: request.Version.String()}
	for _, from := range s.sources {
		var err error = idle("would have to compile it")
		if mayCompile || !compiles(from) {
			err = s.ask(ctx, from, request)
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil {
			return nil
		}
		unavailable.add(from, err)
	}
	return unavailable
}

func compiles(from source) bool { return from.name() == gomod{}.name() }

// ask puts each question to a source once in a run.
func (s *Store) ask(ctx context.Context, from source, request Request) error {
	if err := s.refusal(from, request.Program, request.Version); err != nil {
		return gone{err}
	}
	question := fmt.Sprintln(from.name(), s.platform, s.declaration, request.Program, request.Version, request.Pinned)
	_, err := s.asked.Do(ctx, question, func() (struct{}, error) {
		return struct{}{}, from.offers(ctx, job{program: s.catalog[request.Program], version: request.Version, platform: s.platform, pinned: request.Pinned})
	})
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
	first := slices.IndexFunc(s.sources, func(from source) bool { return s.ask(ctx, from, request) == nil })
	if first < 0 || !compiles(s.sources[first]) {
		return 0
	}
	// More processors than this wait for each other's packages.
	return work / time.Duration(min(runtime.GOMAXPROCS(0), 8))
}
