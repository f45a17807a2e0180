// Package inventory manages the cache of programs.
package inventory

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/kind"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/reports"
)

// Remove takes "AXIS=VERSION" or an image out of the cache: its import if there is one, and otherwise its download.
func Remove(ctx context.Context, name string) error {
	if strings.ContainsAny(name, ":/") {
		store, err := artifacts.Open(os.Getenv)
		if err != nil {
			return err
		}
		return store.RemoveImage(ctx, strings.NewReplacer("=sha256:", "@sha256:", "=", ":").Replace(name))
	}
	store, axis, release, err := locate(name)
	if err != nil {
		return err
	}
	return store.Remove(ctx, axis, release)
}

// List lists the cache. It returns the entries that it can read even when others give an error.
func List(ctx context.Context) ([]reports.Artifact, error) {
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		return nil, err
	}
	entries, err := store.List()
	held, unlisted := store.Copies().List(ctx, copying())
	return append(describe(entries), describeCopies(held)...), errors.Join(err, unlisted)
}

// Prune removes the downloads that no run has used for this long, and the copies of clusters that are as old or outdated.
// It returns them. Imports stay.
func Prune(ctx context.Context, unusedFor time.Duration) ([]reports.Artifact, error) {
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		return nil, err
	}
	entries, err := store.Prune(ctx, time.Now().Add(-unusedFor))
	removed, unpruned := store.Copies().Prune(ctx, copying(), time.Now().Add(-unusedFor))
	return append(describe(entries), describeCopies(removed)...), errors.Join(err, unpruned)
}

func copying() copies.Backend { return kind.New().(copies.Backend) }

func describeCopies(held []copies.Copy) (described []reports.Artifact) {
	for _, one := range held {
		described = append(described, reports.Artifact{Name: "copy", Version: one.ID, Source: "kind", Origin: fmt.Sprintf("%s, %d MB", one.Programs, one.Megabytes)})
	}
	return described
}

func describe(entries []artifacts.Entry) (described []reports.Artifact) {
	for _, entry := range entries {
		described = append(described, entry.Artifact())
	}
	return described
}

func locate(name string) (store *artifacts.Store, axis string, release version.Version, err error) {
	axis, text, hasVersion := strings.Cut(name, "=")
	if !hasVersion {
		return nil, "", release, fmt.Errorf("%q names no version; write AXIS=VERSION, such as terraform=1.6.0-myfix", name)
	}
	release, err = version.Parse(text)
	if err != nil {
		return nil, "", release, err
	}
	store, err = artifacts.Open(os.Getenv)
	return store, axis, release, err
}

// Restore fills the cache, and the container engine, from a file that an export wrote.
func Restore(ctx context.Context, file string) ([]reports.Artifact, error) {
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		return nil, err
	}
	entries, err := store.Restore(ctx, file, func(archive io.Reader) error {
		for _, backend := range (plan.Selection{}).Backends() {
			if engine, is := backend.(clusters.EngineBackend); is {
				return engine.LoadNodeImage(ctx, archive)
			}
		}
		return errors.New("no backend takes node images")
	})
	return describe(entries), err
}

// Import copies a build into the cache as "AXIS=VERSION". It wins over every source until it is removed.
// The scenario defines the axis, and may be "" for one that is built in or that a built-in scenario defines.
func Import(ctx context.Context, name, scenario string, build artifacts.Build) (reports.Artifact, error) {
	store, axis, release, err := locate(name)
	if err != nil {
		return reports.Artifact{}, err
	}
	definition, err := define(axis, scenario)
	if err != nil {
		return reports.Artifact{}, err
	}
	if definition != nil {
		store = store.For(definition)
	}
	entry, err := store.Import(ctx, axis, release, build)
	return entry.Artifact(), err
}

// define returns nil if the axis is unknown.
func define(axis, scenario string) (*program.Definition, error) {
	var names []string
	if scenario != "" {
		names = append(names, scenario)
	} else if builtIn := program.BuiltIn()[axis]; builtIn != nil {
		return builtIn, nil
	}
	loaded, err := library.Load(names)
	for _, s := range loaded {
		if definition := s.Programs[axis]; definition != nil {
			return definition, nil
		}
	}
	return nil, err
}

// ImportImage puts the image in an archive in place of the image with this name, until it is removed.
func ImportImage(ctx context.Context, name, archive string) (reports.Artifact, error) {
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		return reports.Artifact{}, err
	}
	entry, err := store.ImportImage(ctx, name, archive)
	return entry.Artifact(), err
}
