package e2eprovider

import (
	"context"
	"errors"
	"os"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Executable returns the path of a program that a test runs itself, such as terraform or provider-kubernetes.
// The version is a release or a series. It comes from the same sources and cache as in any run.
func Executable(ctx context.Context, program, version string) (string, error) {
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		return "", err
	}
	entry, err := first(ctx, store, program, []string{version})
	if err != nil {
		return "", err
	}
	return entry.Binary(), nil
}

// first returns the first of the acceptable releases or series that a source has.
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
