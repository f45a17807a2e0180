package e2eprovider

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/embedded"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

func obtain(ctx context.Context, kubernetes string) (clusters.Spec, error) {
	spec, info := clusters.Spec{Versions: map[string]string{}, Binaries: map[string]string{}}, embedded.New().Info()
	if info.Unsupported != "" {
		return spec, errors.New(info.Unsupported)
	}
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		return spec, err
	}
	packages, err := profile.Load(profile.Packages, func(string) error { return nil })
	if err != nil {
		return spec, err
	}
	info.Programs[program.Kubernetes] = []string{cmp.Or(kubernetes, packages.Versions[program.Kubernetes][0].Label())}
	for name, acceptable := range info.Programs {
		entry, err := first(ctx, store, name, acceptable)
		if err != nil {
			return spec, err
		}
		spec.Versions[name] = entry.Version
		maps.Copy(spec.Binaries, entry.Binaries())
	}
	return spec, nil
}

func first(ctx context.Context, store *artifacts.Store, name string, acceptable []string) (entry artifacts.Entry, failures error) {
	for _, text := range acceptable {
		release, err := version.Parse(text)
		if err == nil {
			release, err = store.Resolve(ctx, name, release)
		}
		if err == nil {
			entry, err = store.Get(ctx, artifacts.Request{Program: name, Version: release, Report: func(string) {}})
		}
		if err == nil {
			return entry, nil
		}
		failures = errors.Join(failures, err)
	}
	return entry, failures
}
