// Package cache keeps programs and images on disk, as AREA/PLATFORM/NAME/VERSION. Several processes may share its folder.
package cache

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
)

// Area is a top folder of the cache.
type Area string

// The areas hold the user's imports, what the sources gave, the sources' refusals, and entries that are being filled.
const (
	Imports  Area = "imported"
	Fetched  Area = "fetched"
	refusals Area = "refused"
	work     Area = "work"
)

// Cache is the folder of a cache.
type Cache string

// Key identifies an entry within an area.
type Key struct {
	Platform      Platform
	Name, Version string
	// Declaration is the hash of the sources of a program that is not built in. Downloads are filed under it,
	// so that two scenarios which mean different programs by one name share none.
	Declaration string
}

var programFolder = regexp.MustCompile(`^([a-z0-9][a-z0-9-]*)(?:@([0-9a-f]{12}))?$`)

func (k Key) path(area Area) string {
	folder := strings.ReplaceAll(k.Name, "/", "+")
	if k.Declaration != "" && area != Imports {
		folder += "@" + k.Declaration
	}
	return filepath.Join(string(area), k.Platform.String(), folder, k.Version)
}

// parseKey is the reverse of path. It fails for a path that kuberepro does not use on this machine.
func parseKey(path string) (key Key, valid bool) {
	parts := strings.Split(path, "/")
	if len(parts) != 4 {
		return key, false
	}
	match := programFolder.FindStringSubmatch(parts[2])
	at := slices.IndexFunc(Platforms(), func(p Platform) bool { return p.String() == parts[1] })
	_, err := version.Parse(parts[3])
	switch {
	case at >= 0 && match != nil && err == nil:
		return Key{Platform: Platforms()[at], Name: match[1], Declaration: match[2], Version: parts[3]}, true
	case at >= 0 && imageFolder.MatchString(parts[2]) && ValidTag(parts[3]):
		return Key{Platform: Platforms()[at], Name: strings.ReplaceAll(parts[2], "+", "/"), Version: parts[3]}, true
	}
	return key, false
}

// keys lists what an area holds.
func (c Cache) keys(area Area) (keys []Key) {
	for _, path := range files.Glob(string(c), string(area)+"/*/*/*") {
		if key, valid := parseKey(path); valid && files.IsDir(c.Path(area, key)) {
			keys = append(keys, key)
		}
	}
	return keys
}

// Path is the folder of an entry, or without a version the folder of all its versions.
func (c Cache) Path(area Area, key Key) string { return filepath.Join(string(c), key.path(area)) }

// Dir is the cache's folder.
func (c Cache) Dir() string { return string(c) }

// Derived returns the cache of what is computed from the entries.
func (c Cache) Derived() *memo.Cache { return memo.Open(filepath.Join(string(c), "derived")) }

// Lock keeps other runs from filling or deleting an entry. It calls report if it has to wait.
func (c Cache) Lock(ctx context.Context, key Key, report func(string)) (unlock func(), err error) {
	return LockFile(ctx, c.Path(work, key)+".lock", report)
}

// TryShare takes the lock of an entry for reading, which other readers share. It fails at once if the entry is being changed.
func (c Cache) TryShare(key Key) (unlock func(), shared bool) {
	lock := flock.New(c.Path(work, key) + ".lock")
	shared, _ = lock.TryRLock() // Lock reports what is wrong with the folder.
	return func() { _ = lock.Close() }, shared
}

// LockFile takes a lock that all processes see. report may be nil.
func LockFile(ctx context.Context, path string, report func(string)) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("the cache is not writable: %w; set KUBEREPRO_CACHE to another folder", err)
	}
	lock := flock.New(path)
	locked, err := lock.TryLock()
	if err == nil && !locked {
		if report != nil {
			report("waiting for its turn")
		}
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	return func() { _ = lock.Close() }, err
}

// Fill lets fill write an entry in a temporary folder, and then moves it to its area. The caller holds the lock.
func (c Cache) Fill(key Key, source string, fill func(entry *Entry, scratch string) error) (Entry, error) {
	entry, area := Entry{Name: key.Name, Version: key.Version, Source: source}, Imports
	if source != Imported {
		entry.Declaration, area = key.Declaration, Fetched
	}
	temporary, final := c.Path(work, key), c.Path(area, key)
	scratch := filepath.Join(temporary, "scratch")
	entry.Dir = filepath.Join(temporary, "entry")
	if err := errors.Join(checkOwn(work, temporary), checkOwn(area, final)); err != nil {
		return entry, err
	}
	defer interrupt.RemoveOnAbandon(temporary)()
	// What a killed run left there goes first.
	if err := errors.Join(os.RemoveAll(temporary), os.MkdirAll(scratch, 0o755), os.MkdirAll(entry.Dir, 0o755)); err != nil {
		return entry, err
	}
	defer func() { _ = os.RemoveAll(temporary) }()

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

// RecordRefusal keeps a source's refusal, so that no later run asks it again.
func (c Cache) RecordRefusal(key Key, source string, answer error) error {
	dir := c.Path(refusals, key)
	return errors.Join(os.MkdirAll(dir, 0o755), atomicfile.Write(filepath.Join(dir, source), []byte(answer.Error())))
}

// Refusal returns a source's recorded refusal, or nil.
func (c Cache) Refusal(key Key, source string) error {
	answer, err := os.ReadFile(filepath.Join(c.Path(refusals, key), source))
	if err != nil {
		return nil //nolint:nilerr // No record means no refusal.
	}
	return fmt.Errorf("%s (not asked again until `kuberepro artifacts remove %s=%s`)", answer, key.Name, key.Version)
}
