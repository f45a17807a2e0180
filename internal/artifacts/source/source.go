// Package source defines a place from which programs come. Its subfolders hold the three that there are.
package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Source is a place from which programs come.
type Source interface {
	// Name is its word in KUBEREPRO_SOURCES.
	Name() string
	// Releases lists the versions on offer, sorted. The job's version is a series in which they may lie, or zero for all.
	Releases(ctx context.Context, job Job) ([]version.Version, error)
	// Offers returns nil if Fetch should find the files.
	Offers(ctx context.Context, job Job) error
	// Fetch lays a program out in the job's folder, and says where it came from.
	Fetch(ctx context.Context, job Job) (origin string, err error)
}

// Job asks a source about a version of a program.
type Job struct {
	Program  *program.Definition
	Version  version.Version
	Platform cache.Platform
	// InNode is set if the program runs in a node, and not on this machine.
	InNode bool
	// Pinned is set when a profile names this version, so that it may be asked for although it is not listed.
	Pinned bool

	// The rest is set only for Fetch. Dir becomes the entry, and Scratch is thrown away.
	Dir, Scratch string
	Report       func(status string)
	// Checked records how a download was checked.
	Checked func(how string)
}

// Fill puts the job's release and platform into a path of its definition.
func (j Job) Fill(path string) string {
	return strings.NewReplacer("{version}", j.Version.String(), "{os}", j.Platform.OS, "{arch}", j.Platform.Arch).Replace(path)
}

// Unused is why a source has no part in a program, or on this machine. It is no failure.
type Unused string

func (u Unused) Error() string { return string(u) }

// NotCarried is the answer of a source that the program's definition does not name.
const NotCarried = Unused("does not carry this program")

// ErrRefused marks a registry's "no", which is recorded so that no later run asks again.
var ErrRefused = errors.New("refused")

type goneError struct{ error }

func (g goneError) Unwrap() error { return g.error }

// Gone marks a source's answer that it does not have something, as opposed to its failure to answer.
func Gone(answer error) error { return goneError{answer} }

// IsGone reports whether an error was marked by Gone.
func IsGone(err error) bool { return errors.As(err, new(goneError)) }

// Lists returns nil if a source lists the job's version.
func Lists(ctx context.Context, from Source, job Job) error {
	releases, err := from.Releases(ctx, job)
	if err == nil && !slices.Contains(releases, job.Version) {
		return NotListed(job.Version, releases)
	}
	return err
}

// NotListed names the neighbours of a version that a source lacks. The releases are sorted.
func NotListed(wanted version.Version, releases []version.Version) error {
	next, _ := slices.BinarySearchFunc(releases, wanted, version.Compare)
	var near []string
	for _, release := range releases[max(0, next-1):min(len(releases), next+1)] {
		near = append(near, release.String())
	}
	if len(near) == 0 {
		return Gone(fmt.Errorf("lists no %s", wanted))
	}
	return Gone(fmt.Errorf("lists no %s (nearest: %s)", wanted, strings.Join(near, ", ")))
}
