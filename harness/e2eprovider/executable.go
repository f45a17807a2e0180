package e2eprovider

import (
	"context"
	"os"

	"github.com/kuberepro/kuberepro/internal/artifacts"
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
