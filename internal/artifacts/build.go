package artifacts

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/checkout"
	"github.com/kuberepro/kuberepro/internal/artifacts/source/gomod"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// BuildError says why a checkout does not build, in the compiler's own words.
type BuildError struct {
	Program, Version string
	Err              error
}

func (e *BuildError) Error() string {
	return fmt.Sprintf("%s %s does not build:\n%s", e.Program, e.Version, e.Err)
}

var errUnchanged = errors.New("the checkout has not changed")

// progressLines are those in which Go names a package or a download that it begins.
var progressLines = regexp.MustCompile(`(?m)^([\w./~-]+|go: downloading .*)\n`)

// buildCheckout compiles only if a file that goes into the program, or what it installs, has changed.
func (s *Store) buildCheckout(ctx context.Context, key cache.Key, request Request) (Entry, error) {
	earlier, damaged := cache.ReadVerified(s.Path(cache.Fetched, key))
	var buildErr error
	entry, err := s.Fill(key, cache.FromCheckout, func(entry *Entry, scratch string) error {
		entry.Origin = request.Checkout.Origin()
		job := s.job(request)
		job.Dir, job.Scratch = entry.Dir, scratch
		buildErr = request.Checkout.Use(ctx, func(dir string) error {
			compile, err := gomod.PrepareCheckout(ctx, job, dir)
			if err != nil {
				return err
			}
			if damaged == nil && earlier.Inputs() == entry.Inputs() {
				return errUnchanged
			}
			if err := s.compiling.Acquire(ctx, 1); err != nil {
				return err
			}
			defer s.compiling.Release(1)
			return compile()
		})
		return buildErr
	})
	switch {
	case ctx.Err() != nil:
		return Entry{}, context.Cause(ctx)
	case errors.Is(err, errUnchanged):
		earlier.MarkUsed()
		return earlier, nil
	case buildErr != nil:
		if failure, is := errors.AsType[*process.Failure](err); is {
			err = errors.New(strings.TrimSpace(progressLines.ReplaceAllString(failure.Stderr, "")))
		}
		return Entry{}, &BuildError{key.Name, key.Version, err}
	}
	return entry, err
}

// WorkOut writes the definition of an operator, from the layout of its checkout.
func WorkOut(ctx context.Context, name string, from *checkout.Checkout) ([]byte, error) {
	return from.Define(ctx, name)
}
