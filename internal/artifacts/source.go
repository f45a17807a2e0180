package artifacts

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

const defaultSources = "conda,upstream,gomod"

// source is a place from which programs come.
type source interface {
	name() string
	// releases lists the versions on offer that may lie in the series.
	releases(ctx context.Context, platform Platform, definition *program.Definition, series version.Version) ([]version.Version, error)
	// offers returns nil if fetch should find the files. It writes nothing, so the job has no folders.
	offers(ctx context.Context, job job) error
	// fetch lays a program out in job.dir and says where it came from.
	fetch(ctx context.Context, job job) (origin string, err error)
}

// job asks a source for one exact version.
type job struct {
	program  *program.Definition
	version  version.Version
	platform Platform
	// pinned is set when a profile names this version, so that it may be asked for although it is not listed.
	pinned bool
	// dir becomes the entry, and scratch is thrown away.
	dir, scratch string
	report       func(status string)
	// workspace is the go.work with which a checkout is built, or "".
	workspace string
	// checked records how a download was checked.
	checked func(how string)
}

// fill puts the job's release and platform into a path of its definition.
func (j job) fill(path string) string {
	return strings.NewReplacer("{version}", j.version.String(), "{os}", j.platform.OS, "{arch}", j.platform.Arch).Replace(path)
}

var (
	errNotCarried = idle("does not carry this program")
	// errRefused marks a registry's "no", which is remembered so that no later run asks again.
	errRefused = errors.New("refused")
)

// idle is why a source has no part in a program, or on this machine. It is no failure.
type idle string

func (i idle) Error() string { return string(i) }

func chooseSources(getenv func(string) string, cacheDir string) ([]source, error) {
	available := map[string]source{
		"conda":    newConda(cacheDir),
		"upstream": newUpstream(getenv),
		"gomod":    gomod{},
	}
	choice := getenv("KUBEREPRO_SOURCES")
	if strings.TrimSpace(choice) == "" {
		choice = defaultSources
	}
	var chosen []source
	for name := range strings.FieldsSeq(strings.ReplaceAll(choice, ",", " ")) {
		found, known := available[name]
		if !known {
			return nil, fmt.Errorf("KUBEREPRO_SOURCES: %w", suggest.Unknown("source", name, strings.Split(defaultSources, ",")))
		}
		if _, downloads := found.(upstream); downloads {
			for _, definition := range program.BuiltIn() {
				if err := checkMirrors(getenv, definition); err != nil {
					return nil, err
				}
			}
		}
		chosen = append(chosen, found)
	}
	return chosen, nil
}

// notListed names the neighbours of a version that a source lacks. The releases are sorted.
func notListed(wanted version.Version, releases []version.Version) error {
	next := 0
	for next < len(releases) && version.Compare(releases[next], wanted) < 0 {
		next++
	}
	var near []string
	for _, release := range releases[max(0, next-1):min(len(releases), next+1)] {
		near = append(near, release.String())
	}
	if len(near) == 0 {
		return gone{fmt.Errorf("lists no %s", wanted)}
	}
	return gone{fmt.Errorf("lists no %s (nearest: %s)", wanted, strings.Join(near, ", "))}
}

// UnavailableError says why each source could not supply a version.
type UnavailableError struct {
	Program, Version string
	Attempts         []string

	// denied is set when a source answered that it lacks the version, and unheard holds the attempts that got no answer.
	denied  bool
	unheard []string
}

func (e *UnavailableError) Error() string {
	return fmt.Sprintf("%s %s is unavailable: %s", e.Program, e.Version, strings.Join(e.Attempts, "; "))
}

func (e *UnavailableError) add(from source, err error) {
	attempt := from.name() + ": " + strings.Join(strings.Fields(err.Error()), " ")
	e.Attempts = append(e.Attempts, attempt)
	if IsGone(err) {
		e.denied = true
	} else if _, isIdle := errors.AsType[idle](err); !isIdle {
		e.unheard = append(e.unheard, attempt)
	}
}
