package harness

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/kuberepro/kuberepro/harness/internal/artifact"
	"github.com/kuberepro/kuberepro/harness/internal/profile"
	"github.com/kuberepro/kuberepro/internal/version"
	"github.com/kuberepro/kuberepro/reports"
)

// supplier obtains each program once in a run. It is not safe for concurrent use:
// some programs are compiled, and two compilers at once gain nothing.
type supplier struct {
	plan     *Plan
	progress func(Event)
	results  map[string]supplied
}

type supplied struct {
	entry artifact.Entry
	err   error
}

// supplies are the programs of one cell, or why it cannot have them all.
type supplies struct {
	entries map[string]artifact.Entry
	err     error
	// optional is set when only optional versions are lacking.
	optional bool
}

func (s *supplier) get(ctx context.Context, c choice) (artifact.Entry, error) {
	if c.unresolved != nil {
		return artifact.Entry{}, c.unresolved
	}
	result, done := s.results[c.String()]
	if !done {
		task, worked := c.String(), false
		result.entry, result.err = s.plan.store.Get(ctx, artifact.Request{
			Program: c.program, Version: c.Version, Pinned: s.plan.pinned[c.String()],
			Report: func(status string) {
				worked = true
				s.progress(Event{Task: task, Status: status})
			},
		})
		if worked && result.err != nil {
			s.progress(Event{Task: task, Status: "not obtained", Done: true})
		} else if worked {
			s.progress(Event{Task: task, Status: "obtained from " + result.entry.Source, Done: true})
		}
		s.results[c.String()] = result
	}
	return result.entry, result.err
}

// getAny takes the first of several acceptable versions that is cached, or else the first that can be had.
func (s *supplier) getAny(ctx context.Context, program string, acceptable []string) (artifact.Entry, error) {
	var cached, others []choice
	for _, text := range acceptable {
		c := choice{program: program, Choice: profile.Choice{Version: version.MustParse(text)}}
		if s.plan.store.Has(program, c.Version) {
			cached = append(cached, c)
		} else {
			others = append(others, c)
		}
	}
	var failures []error
	for _, c := range append(cached, others...) {
		entry, err := s.get(ctx, c)
		if err == nil {
			return entry, nil
		}
		failures = append(failures, err)
	}
	return artifact.Entry{}, errors.Join(failures...)
}

func (s *supplier) supply(ctx context.Context, cell *plannedCell) supplies {
	got := supplies{entries: map[string]artifact.Entry{}, optional: true}
	note := func(entry artifact.Entry, err error, optional bool) {
		if err != nil {
			got.err, got.optional = errors.Join(got.err, err), got.optional && optional
		} else {
			got.entries[entry.Name] = entry
		}
	}
	for _, c := range cell.choices {
		entry, err := s.get(ctx, c)
		note(entry, err, c.Optional)
	}
	for program, acceptable := range s.plan.backend.Info().Programs {
		entry, err := s.getAny(ctx, program, acceptable)
		note(entry, err, false)
	}
	return got
}

func (s supplies) artifacts() []reports.Artifact {
	var artifacts []reports.Artifact
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		artifacts = append(artifacts, describeEntry(s.entries[name]))
	}
	return artifacts
}

func describeEntry(entry artifact.Entry) reports.Artifact {
	return reports.Artifact{Name: entry.Name, Version: entry.Version, Source: entry.Source, Origin: entry.Origin, Digest: entry.Digest}
}
