// Package artifacts obtains the programs under test from their sources, and keeps them in the user's cache.
package artifacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/checkout"
	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/artifacts/source/conda"
	"github.com/kuberepro/kuberepro/internal/artifacts/source/gomod"
	"github.com/kuberepro/kuberepro/internal/artifacts/source/upstream"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/once"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Entry is one version of one program in the cache.
type Entry = cache.Entry

// Imported is the source of entries that the user brought in.
const Imported = cache.Imported

const defaultSources = "conda,upstream,gomod"

// Store is the cache and the sources behind it.
type Store struct {
	cache.Cache
	sources   []source.Source
	downloads upstream.Source
	platform  cache.Platform
	// inNode is set if the programs run in a node, and not on this machine.
	inNode bool
	// offered holds the sources' answers to Offers.
	offered *once.Map[struct{}]
	// compiling lets one program be compiled at a time.
	compiling *semaphore.Weighted
	// catalog holds the programs that this view of the store obtains, and declaration is as in cache.Key.
	catalog     program.Catalog
	declaration string
	copies      copies.Records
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
	s := &Store{Cache: cache.Cache(dir), platform: cache.Host(), catalog: program.BuiltIn(), offered: &once.Map[struct{}]{}, compiling: semaphore.NewWeighted(1)}
	switch use := getenv("KUBEREPRO_COPIES"); use {
	case "", "on", "off":
		s.copies = copies.Records{Dir: filepath.Join(dir, "copies"), Off: use == "off"}
	default:
		return nil, fmt.Errorf("KUBEREPRO_COPIES is %q; write on or off", use)
	}
	s.downloads = upstream.New(getenv)
	available := map[string]source.Source{"conda": conda.New(filepath.Join(dir, "conda")), "upstream": s.downloads, "gomod": gomod.Source{}}
	for name := range strings.FieldsSeq(strings.ReplaceAll(cmp.Or(strings.TrimSpace(getenv("KUBEREPRO_SOURCES")), defaultSources), ",", " ")) {
		if available[name] == nil {
			return nil, fmt.Errorf("KUBEREPRO_SOURCES: %w", suggest.Unknown("source", name, strings.Split(defaultSources, ",")))
		}
		s.sources = append(s.sources, available[name])
	}
	if s.MayDownload() {
		for _, definition := range s.catalog {
			err = cmp.Or(err, s.downloads.CheckMirrors(definition))
		}
	}
	return s, err
}

// Copies returns the records of this cache's copies of clusters.
func (s *Store) Copies() *copies.Records { return &s.copies }

// For returns a view of the store that obtains one program, which need not be built in.
func (s *Store) For(definition *program.Definition) *Store {
	view := *s
	view.catalog, view.declaration = program.Catalog{definition.Name: definition}, definition.SourceHash()
	return &view
}

// ForLinux returns a view of the store that holds and obtains what runs in a node of this architecture.
func (s *Store) ForLinux(arch string) *Store {
	view := *s
	view.platform, view.inNode = cache.Platform{OS: "linux", Arch: arch}, true
	return &view
}

// MayDownload reports whether the official downloads are among the sources.
func (s *Store) MayDownload() bool {
	return slices.ContainsFunc(s.sources, func(from source.Source) bool { return from.Name() == "upstream" })
}

func (s *Store) key(program, release string) cache.Key {
	return cache.Key{Platform: s.platform, Name: program, Version: release, Declaration: s.declaration}
}

func (s *Store) checkKnown(program string) error {
	if s.catalog[program] == nil {
		return suggest.Unknown("program", program, s.catalog.Names())
	}
	return nil
}

func (s *Store) stored(program string) []version.Version {
	all := s.key(program, "")
	return version.ParseReleases(append(files.Glob(s.Path(cache.Imports, all), "*"), files.Glob(s.Path(cache.Fetched, all), "*")...))
}

// Has reports whether a version is here already.
func (s *Store) Has(program string, release version.Version) bool {
	return slices.Contains(s.stored(program), release)
}

// IsImported reports whether the user has brought in a build under this version.
func (s *Store) IsImported(program string, release version.Version) bool {
	return files.Exists(s.Path(cache.Imports, s.key(program, release.String())))
}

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

func (s *Store) job(request Request) source.Job {
	return source.Job{Program: s.catalog[request.Program], Version: request.Version, Platform: s.platform, InNode: s.inNode, Pinned: request.Pinned, Report: request.Report}
}

// Get returns a verified entry: an imported one, else a cached one, else one from the first source that has it.
func (s *Store) Get(ctx context.Context, request Request) (Entry, error) {
	if err := s.checkKnown(request.Program); err != nil {
		return Entry{}, err
	}
	key := s.key(request.Program, request.Version.String())
	if request.Checkout == nil {
		if entry, found, err := s.peek(key); found {
			return entry, err
		}
	}
	unlock, err := s.Lock(ctx, key, request.Report)
	if err != nil {
		return Entry{}, err
	}
	defer unlock()

	if request.Checkout != nil {
		return s.buildCheckout(ctx, key, request)
	}
	unavailable := &UnavailableError{Program: key.Name, Version: key.Version}
	if entry, found, err := s.lookUp(key, unavailable, request.Report); found {
		return entry, err
	}
	for _, from := range s.sources {
		entry, err := s.fetch(ctx, from, key, s.job(request))
		if ctx.Err() != nil {
			return Entry{}, context.Cause(ctx)
		}
		if err == nil {
			return entry, nil
		}
		unavailable.add(from.Name(), err)
	}
	return Entry{}, unavailable
}

// peek is lookUp for an entry that no run is changing. Runs that only read thus never wait for each other, and report nothing.
func (s *Store) peek(key cache.Key) (entry Entry, found bool, err error) {
	unlock, shared := s.TryShare(key)
	defer unlock()
	if !shared {
		return Entry{}, false, nil
	}
	return s.lookUp(key, &UnavailableError{}, func(string) {})
}

// lookUp finds an import or an earlier download. A damaged download is not found, and is noted in unavailable.
func (s *Store) lookUp(key cache.Key, unavailable *UnavailableError, report func(string)) (entry Entry, found bool, err error) {
	if dir := s.Path(cache.Imports, key); files.Exists(dir) {
		if entry, err = cache.ReadVerified(dir); err != nil {
			// Falling back to a source would test another build than the one the user asked about.
			return Entry{}, true, fmt.Errorf("the imported %s %s is damaged: %w; import it again", key.Name, key.Version, err)
		}
		return entry, true, nil
	}
	entry, err = cache.ReadVerified(s.Path(cache.Fetched, key))
	if err == nil || errors.Is(err, cache.ErrNewerFormat) {
		entry.MarkUsed()
		return entry, true, err
	}
	if files.Exists(entry.Dir) {
		report("the cached copy is damaged")
		unavailable.Attempts = []string{"cache: " + err.Error()}
	}
	return Entry{}, false, nil
}

func (s *Store) fetch(ctx context.Context, from source.Source, key cache.Key, job source.Job) (Entry, error) {
	if err := s.Refusal(key, from.Name()); err != nil {
		return Entry{}, err
	}
	if compiles(from) {
		if err := s.compiling.Acquire(ctx, 1); err != nil {
			return Entry{}, err
		}
		defer s.compiling.Release(1)
	}
	report := job.Report
	entry, err := s.Fill(key, from.Name(), func(entry *Entry, scratch string) (err error) {
		job.Dir, job.Scratch = entry.Dir, scratch
		job.Report = func(status string) { report(from.Name() + ": " + status) }
		job.Checked = func(how string) { entry.Checked = strings.TrimPrefix(entry.Checked+"; "+how, "; ") }
		entry.Origin, err = from.Fetch(ctx, job)
		return err
	})
	if errors.Is(err, source.ErrRefused) {
		err = errors.Join(err, s.RecordRefusal(key, from.Name(), err))
	}
	return entry, err
}

// Remove takes a version out of the cache: its import if there is one, and otherwise its download and any refusal.
func (s *Store) Remove(ctx context.Context, program string, release version.Version) error {
	if found, err := s.Delete(ctx, program, release.String()); found {
		return err
	}
	missing := fmt.Errorf("%s %s is not in the cache; `kuberepro artifacts list` shows what is", program, release)
	if entries, _ := s.List(); slices.ContainsFunc(entries, func(entry Entry) bool { return entry.Name == program }) {
		return cmp.Or(checkExact(program, release), missing)
	}
	return cmp.Or(s.checkKnown(program), checkExact(program, release), missing)
}

// UnavailableError says why each source could not supply a version.
type UnavailableError struct {
	Program, Version string
	Attempts         []string

	// denied is set when a source answered that it lacks the version, and unanswered holds the attempts that got no answer.
	denied     bool
	unanswered []string
}

func (e *UnavailableError) Error() string {
	return fmt.Sprintf("%s %s is unavailable: %s", e.Program, e.Version, strings.Join(e.Attempts, "; "))
}

func (e *UnavailableError) add(from string, err error) {
	attempt := from + ": " + strings.Join(strings.Fields(err.Error()), " ")
	e.Attempts = append(e.Attempts, attempt)
	if source.IsGone(err) {
		e.denied = true
	} else if !errors.As(err, new(source.Unused)) {
		e.unanswered = append(e.unanswered, attempt)
	}
}

// IsGone reports whether a source has answered that it does not have what was asked for, and none has failed to answer.
func IsGone(err error) bool {
	unavailable, is := errors.AsType[*UnavailableError](err)
	return is && unavailable.denied && len(unavailable.unanswered) == 0
}
