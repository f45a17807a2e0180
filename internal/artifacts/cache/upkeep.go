package cache

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
)

// List returns the entries that can be read, imported ones first.
func (c Cache) List() (entries []Entry, damaged error) {
	for _, area := range []Area{Imports, Fetched} {
		keys := c.keys(area)
		slices.SortStableFunc(keys, func(a, b Key) int {
			first, noVersion := version.Parse(a.Version)
			second, neither := version.Parse(b.Version)
			if a.Name != b.Name || noVersion != nil || neither != nil {
				return cmp.Compare(a.Name, b.Name)
			}
			return version.Compare(first, second)
		})
		for _, key := range keys {
			entry, err := Read(c.Path(area, key))
			if damaged = errors.Join(damaged, err); err == nil {
				entries = append(entries, entry)
			}
		}
	}
	return entries, damaged
}

// Delete removes a version on every platform: its import if there is one, and otherwise its download and any refusal.
func (c Cache) Delete(ctx context.Context, name, release string) (found bool, err error) {
	for _, area := range []Area{Imports, Fetched, refusals} {
		for _, key := range c.keys(area) {
			if key.Name == name && key.Version == release {
				found, err = true, errors.Join(err, c.discard(ctx, area, key))
			}
		}
		if found && area == Imports {
			break
		}
	}
	return found, err
}

// Prune removes the downloads that no run has used since a moment, and what killed runs left half made.
// Imports cannot be fetched again, and refusals must not be forgotten, so both stay.
func (c Cache) Prune(ctx context.Context, unusedSince time.Time) (pruned []Entry, err error) {
	for _, key := range c.keys(work) {
		if checkOwn(work, c.Path(work, key)) == nil {
			err = errors.Join(err, c.discard(ctx, work, key))
		}
	}
	for _, key := range c.keys(Fetched) {
		entry, unread := Read(c.Path(Fetched, key))
		if unread != nil || entry.usedSince(unusedSince) || checkOwn(Fetched, entry.Dir) != nil {
			continue
		}
		if err := c.discard(ctx, Fetched, key); err != nil {
			return pruned, err
		}
		pruned = append(pruned, entry)
	}
	return pruned, errors.Join(err, c.Derived().Prune(unusedSince))
}

func (c Cache) discard(ctx context.Context, area Area, key Key) error {
	if err := checkOwn(area, c.Path(area, key)); err != nil {
		return err
	}
	unlock, err := c.Lock(ctx, key, nil)
	if err != nil {
		return err
	}
	defer unlock()
	defer interrupt.Hold()()
	return os.RemoveAll(c.Path(area, key))
}

var (
	entryContents = []string{recordName, inputsName, "bin", "charts", "crds", "image.tar", "oci", "manifests.yaml"}
	// areaContents is all that kuberepro writes in the folder of a version.
	areaContents = map[Area][]string{Imports: entryContents, Fetched: entryContents, work: {"entry", "scratch"}, refusals: {"conda", "gomod", "upstream"}}
)

// checkOwn fails if deleting the folder of a version would also delete a file of the user's.
func checkOwn(area Area, dir string) error {
	const refusal = "%s would be deleted, and kuberepro did not write it; move it away"
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf(refusal, dir)
	}
	items, _ := os.ReadDir(dir) // A missing folder holds nothing.
	for _, item := range items {
		// The hidden files are those of a file manager, or a refusal that was half written.
		hidden := item.Name() == ".DS_Store" || area == refusals && item.Name()[0] == '.'
		if !hidden && !slices.Contains(areaContents[area], item.Name()) {
			return fmt.Errorf(refusal, filepath.Join(dir, item.Name()))
		}
	}
	return nil
}

// MarkUsed records a use of the entry, as the time of its record.
func (e Entry) MarkUsed() {
	_ = os.Chtimes(filepath.Join(e.Dir, recordName), time.Time{}, time.Now()) // At worst it is pruned early.
}

func (e Entry) usedSince(moment time.Time) bool {
	info, err := os.Stat(filepath.Join(e.Dir, recordName))
	return err != nil || info.ModTime().After(moment)
}
