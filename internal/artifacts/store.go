// Package artifacts obtains the programs under test and keeps them in the user's cache.
package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/semaphore"

	"github.com/kuberepro/kuberepro/internal/artifacts/checkout"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
	"github.com/kuberepro/kuberepro/internal/sys/once"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Imported is the source of entries that the user brought in.
const Imported = "imported"

// The store's areas. Each holds PLATFORM/PROGRAM/VERSION.
const (
	importedArea = "imported"
	fetchedArea  = "fetched"
	refusedArea  = "refused"
	workArea     = "work"
)

// Store is the cache and the sources behind it. Several processes may share its folder.
type Store struct {
	dir      string
	sources  []source
	platform Platform
	// asked holds what the sources have said that they offer, and turn lets one program be compiled at a time.
	asked *once.Map[struct{}]
	turn  *semaphore.Weighted
	// catalog holds the programs that this view obtains. A view for one that is not built in has the hash of its sources.
	catalog     program.Catalog
	declaration string
}

// Open configures a store from the KUBEREPRO_ variables. It touches no file.
func Open(getenv func(string) string) (*Store, error) {
	dir := getenv("KUBEREPRO_CACHE")
	if dir == "" {
		userCache, err := os.UserCacheDir()
		if err != nil {
			return nil, fmt.Errorf("%w; set KUBEREPRO_CACHE to a folder", err)
		}
		dir = filepath.Join(userCache, "kuberepro")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	sources, err := chooseSources(getenv, dir)
	return &Store{dir: dir, sources: sources, platform: hostPlatform(), catalog: program.BuiltIn(), asked: &once.Map[struct{}]{}, turn: semaphore.NewWeighted(1)}, err
}

func (s *Store) path(area, program, release string) string {
	if s.declaration != "" && area != importedArea {
		program += declarationMark + s.declaration
	}
	return filepath.Join(s.dir, area, s.platform.String(), program, release)
}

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
	if s.catalog[program] == nil {
		return Chosen{}, suggest.Unknown("program", program, s.catalog.Names())
	}
	candidates := slices.DeleteFunc(s.stored(program), func(release version.Version) bool {
		// What was built from a checkout is no release.
		return exists(filepath.Join(s.path(fetchedArea, program, release.String()), inputsName))
	})
	unavailable := &UnavailableError{Program: program, Version: label}
	for _, from := range s.sources {
		releases, err := from.releases(ctx, s.platform, s.catalog[program], series)
		switch {
		case ctx.Err() != nil:
			return Chosen{}, context.Cause(ctx)
		case err == nil && series == version.Version{}:
			err = gone{errors.New("lists no such release")}
		case err == nil:
			err = notListed(series, releases)
		}
		unavailable.add(from, err)
		candidates = append(candidates, slices.DeleteFunc(releases, func(release version.Version) bool {
			return s.refusal(from, program, release) != nil
		})...)
	}
	slices.SortFunc(candidates, version.Compare)
	if picked := pick(slices.Compact(candidates)); len(picked) > 0 {
		return Chosen{picked, unavailable.unheard}, nil
	}
	return Chosen{}, unavailable
}

func (s *Store) stored(program string) []version.Version {
	var names []string
	for _, area := range []string{importedArea, fetchedArea} {
		folders, _ := os.ReadDir(s.path(area, program, "")) // A missing folder is an empty one.
		for _, folder := range folders {
			names = append(names, folder.Name())
		}
	}
	return version.ParseReleases(names)
}

// MayDownload reports whether the official downloads are among the sources.
func (s *Store) MayDownload() bool {
	return slices.ContainsFunc(s.sources, func(from source) bool { return from.name() == upstream{}.name() })
}

// IsImported reports whether the user has brought in a build under this version.
func (s *Store) IsImported(program string, release version.Version) bool {
	return exists(s.path(importedArea, program, release.String()))
}

// Has reports whether a version is here already.
func (s *Store) Has(program string, release version.Version) bool {
	return slices.Contains(s.stored(program), release)
}

// Dir is the cache's folder.
func (s *Store) Dir() string { return s.dir }

// Derived returns the cache of what is worked out from the entries.
func (s *Store) Derived() *memo.Cache { return memo.Open(filepath.Join(s.dir, "derived")) }

// Request names one exact version.
type Request struct {
	Program string
	Version version.Version
	// Pinned is set when a profile names this version.
	Pinned bool
	// Checkout is set for a version that is built from one.
	Checkout *checkout.Checkout
	// Report receives a few words whenever the work moves on.
	Report func(status string)
}

// Get returns a verified entry: an imported one, else a cached one, else one from the first source that has it.
func (s *Store) Get(ctx context.Context, request Request) (Entry, error) {
	program, release := request.Program, request.Version.String()
	if s.catalog[program] == nil {
		return Entry{}, suggest.Unknown("program", program, s.catalog.Names())
	}
	unlock, err := s.lock(ctx, program, release, request.Report)
	if err != nil {
		return Entry{}, err
	}
	defer unlock()

	if request.Checkout != nil {
		return s.buildCheckout(ctx, request)
	}
	if dir := s.path(importedArea, program, release); exists(dir) {
		entry, err := verifiedEntry(dir)
		if err != nil {
			// Falling back to a source would test another build than the one the user asked about.
			return Entry{}, fmt.Errorf("the imported %s %s is damaged: %w; import it again", program, release, err)
		}
		return entry, nil
	}
	entry, err := verifiedEntry(s.path(fetchedArea, program, release))
	if err == nil || errors.Is(err, errNewerFormat) {
		entry.markUsed()
		return entry, err
	}
	unavailable := &UnavailableError{Program: program, Version: release}
	if exists(entry.Dir) {
		request.Report("the cached copy is damaged")
		unavailable.Attempts = []string{"cache: " + err.Error()}
	}
	for _, from := range s.sources {
		entry, err := s.fetch(ctx, from, request)
		if ctx.Err() != nil {
			return Entry{}, context.Cause(ctx)
		}
		if err == nil {
			return entry, nil
		}
		unavailable.add(from, err)
	}
	return Entry{}, unavailable
}

func verifiedEntry(dir string) (Entry, error) {
	entry, err := readEntry(dir)
	if err != nil {
		return entry, err
	}
	return entry, entry.verify()
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

func (s *Store) fetch(ctx context.Context, from source, request Request) (Entry, error) {
	if err := s.refusal(from, request.Program, request.Version); err != nil {
		return Entry{}, err
	}
	if compiles(from) {
		if err := s.turn.Acquire(ctx, 1); err != nil {
			return Entry{}, err
		}
		defer s.turn.Release(1)
	}
	entry := Entry{Name: request.Program, Version: request.Version.String(), Source: from.name(), Declaration: s.declaration}
	entry, err := s.build(fetchedArea, entry, func(entry *Entry, scratch string) (err error) {
		var checks []string
		entry.Origin, err = from.fetch(ctx, job{
			program: s.catalog[request.Program], version: request.Version, platform: s.platform, pinned: request.Pinned, dir: entry.Dir, scratch: scratch,
			report:  func(status string) { request.Report(from.name() + ": " + status) },
			checked: func(how string) { checks = append(checks, how) },
		})
		entry.Checked = strings.Join(checks, "; ")
		return err
	})
	if errors.Is(err, errRefused) {
		record := s.refusalPath(from, request.Program, request.Version)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(record), 0o755), atomicfile.Write(record, []byte(err.Error())))
	}
	return entry, err
}

// build fills a folder out of sight and then moves it to its area. The caller holds the entry's lock.
func (s *Store) build(area string, entry Entry, fill func(entry *Entry, scratch string) error) (Entry, error) {
	work := s.path(workArea, entry.Name, entry.Version)
	scratch, final := filepath.Join(work, "scratch"), s.path(area, entry.Name, entry.Version)
	entry.Dir = filepath.Join(work, "entry")
	if err := errors.Join(checkOwn(workArea, work), checkOwn(area, final)); err != nil {
		return entry, err
	}
	defer interrupt.RemoveOnAbandon(work)()
	// What a killed run left in the work folder goes first.
	if err := errors.Join(os.RemoveAll(work), os.MkdirAll(scratch, 0o755), os.MkdirAll(entry.Dir, 0o755)); err != nil {
		return entry, err
	}
	defer func() { _ = os.RemoveAll(work) }()

	if err := fill(&entry, scratch); err != nil {
		return entry, err
	}
	if err := entry.seal(); err != nil {
		return entry, err
	}
	defer interrupt.Hold()()
	err := errors.Join(os.MkdirAll(filepath.Dir(final), 0o755), os.RemoveAll(final), os.Rename(entry.Dir, final))
	entry.Dir = final
	return entry, err
}

func (s *Store) refusalPath(from source, program string, release version.Version) string {
	return filepath.Join(s.path(refusedArea, program, release.String()), from.name())
}

func (s *Store) refusal(from source, program string, release version.Version) error {
	answer, err := os.ReadFile(s.refusalPath(from, program, release))
	if err != nil {
		return nil //nolint:nilerr // No record means no refusal.
	}
	return fmt.Errorf("%s (not asked again until `kuberepro artifacts remove %s=%s`)", answer, program, release)
}

func (s *Store) lock(ctx context.Context, program, release string, report func(string)) (unlock func(), err error) {
	return lockFile(ctx, s.path(workArea, program, release+".lock"), report)
}

func lockFile(ctx context.Context, path string, report func(string)) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("the cache is not writable: %w; set KUBEREPRO_CACHE to another folder", err)
	}
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		report("waiting for its turn")
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	return func() { _ = lock.Close() }, err
}

// declarationMark parts an axis from the hash of its declaration, in the name of a folder.
const declarationMark = "@"

var declaredFolder = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*(@[0-9a-f]{12})?$`)

// For returns a view of the store that obtains a program. The downloads of one that is not built in are filed under
// a hash of its sources, so that two scenarios which mean different programs by one name never share any.
func (s *Store) For(definition *program.Definition) *Store {
	view := *s
	view.catalog = program.Catalog{definition.Name: definition}
	view.declaration = definition.SourceHash()
	return &view
}
