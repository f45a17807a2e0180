package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
)

// filed lists the folders of programs on any area, those of declared axes among them.
func (s *Store) filed() []string {
	folders, _ := fs.Glob(os.DirFS(s.dir), "*/*-*/*") // The pattern is valid.
	for i, folder := range folders {
		folders[i] = path.Base(folder)
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(folders, func(name string) bool { return !declaredFolder.MatchString(name) }))))
}

// List returns the entries, imported ones first.
func (s *Store) List() ([]Entry, error) {
	var entries []Entry
	var damaged []error
	for _, area := range []string{importedArea, fetchedArea} {
		for _, platform := range platforms() {
			for _, program := range s.filed() {
				for _, release := range s.on(platform).stored(program) {
					if dir := s.on(platform).path(area, program, release.String()); exists(dir) {
						entry, err := readEntry(dir)
						damaged = append(damaged, err)
						if err == nil {
							entries = append(entries, entry)
						}
					}
				}
			}
		}
	}
	return entries, errors.Join(damaged...)
}

// Remove forgets a version on every platform: its import if there is one, and otherwise its cached copy and any refusal.
func (s *Store) Remove(ctx context.Context, program string, release version.Version) error {
	folders := slices.DeleteFunc(s.filed(), func(folder string) bool {
		return folder != program && !strings.HasPrefix(folder, program+declarationMark)
	})
	if err := s.checkName(program, release, len(folders) > 0); err != nil {
		return err
	}
	for _, areas := range [][]string{{importedArea}, {fetchedArea, refusedArea}} {
		removed := false
		for _, platform := range platforms() {
			for _, area := range areas {
				for _, folder := range folders {
					if view := s.on(platform); exists(view.path(area, folder, release.String())) {
						if err := view.discard(ctx, area, folder, release.String()); err != nil {
							return err
						}
						removed = true
					}
				}
			}
		}
		if removed {
			return nil
		}
	}
	return fmt.Errorf("%s %s is not in the cache; `kuberepro artifacts list` shows what is", program, release)
}

func (s *Store) discard(ctx context.Context, area, program, release string) error {
	if err := checkOwn(area, s.path(area, program, release)); err != nil {
		return err
	}
	unlock, err := s.lock(ctx, program, release, func(string) {})
	if err != nil {
		return err
	}
	defer unlock()
	defer interrupt.Hold()()
	return os.RemoveAll(s.path(area, program, release))
}

// Prune removes the downloads that no run has used since a moment, and what killed runs left half made.
// Imports cannot be fetched again, and refusals must not be forgotten, so both stay.
func (s *Store) Prune(ctx context.Context, unusedSince time.Time) ([]Entry, error) {
	var pruned []Entry
	for _, platform := range platforms() {
		view := s.on(platform)
		for _, program := range s.filed() {
			halfMade, _ := os.ReadDir(view.path(workArea, program, ""))
			for _, folder := range halfMade {
				if checkOwn(workArea, view.path(workArea, program, folder.Name())) != nil {
					continue
				}
				if err := view.discard(ctx, workArea, program, folder.Name()); err != nil {
					return pruned, err
				}
			}
			for _, release := range view.stored(program) {
				entry, err := readEntry(view.path(fetchedArea, program, release.String()))
				if err != nil || entry.lastUsed().After(unusedSince) || checkOwn(fetchedArea, entry.Dir) != nil {
					continue
				}
				if err := view.discard(ctx, fetchedArea, program, release.String()); err != nil {
					return pruned, err
				}
				pruned = append(pruned, entry)
			}
		}
	}
	return pruned, s.Derived().Prune(unusedSince)
}

// The time of an entry's record is that of its last use.
func (e Entry) markUsed() {
	_ = os.Chtimes(filepath.Join(e.Dir, recordName), time.Time{}, time.Now()) // At worst it is pruned early.
}

func (e Entry) lastUsed() time.Time {
	info, err := os.Stat(filepath.Join(e.Dir, recordName))
	if err != nil {
		return time.Now()
	}
	return info.ModTime()
}
