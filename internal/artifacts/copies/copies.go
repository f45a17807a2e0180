// Package copies decides when a copy of a cluster is made, used, or made again. A backend keeps the copies themselves.
package copies

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
)

// MaxAge is how long a copy is used. It bounds the age of the objects that a cell finds in its cluster.
const MaxAge = 24 * time.Hour

// Copy describes a copy that a backend holds.
type Copy struct {
	// ID is the same for all copies of one set-up, and Owner for all copies of one cache.
	ID, Owner string
	// Programs names the releases in it.
	Programs  string
	Megabytes int
	Made      time.Time
}

// Backend is a backend that can start clusters from copies.
type Backend interface {
	// MakeCopy starts a cluster on which no new pod runs, lets fill create objects there, and saves it in place of any
	// copy with the same ID and owner. It returns what StartCopy needs.
	MakeCopy(ctx context.Context, spec clusters.Spec, name Copy, fill func(context.Context, clusters.Cluster) error) (saved []byte, err error)
	// StartCopy is like Start. It fails if the copy is missing or damaged.
	StartCopy(ctx context.Context, spec clusters.Spec, saved []byte) (clusters.Cluster, error)
	// Copies lists an owner's copies, and first removes those that were made before a moment.
	Copies(ctx context.Context, owner string, removeBefore time.Time) (kept, removed []Copy, err error)
}

// Records is the folder of a cache that says which copies it has. Several processes may share it.
type Records struct {
	Dir string
	// Off is set if every cluster is to be a new one.
	Off bool
}

// Wanted describes a set-up.
type Wanted struct {
	// Key covers all that goes into the copy, and Programs names the releases for the user.
	Key      memo.Key
	Programs string
	// Fill creates the objects, and returns notes on them. Current reports whether such notes still hold.
	Fill    func(context.Context, clusters.Cluster) (notes []byte, err error)
	Current func(notes []byte) bool
	Report  func(phase string)
}

// ID is the name of the copy in results and lists.
func (w Wanted) ID() string { return fmt.Sprintf("%.6x", w.Key[:]) }

type record struct {
	Made         time.Time
	Saved, Notes []byte
	// Failure says why the set-up has no copy. After the second in a row, it is not tried again until a copy would be outdated.
	Failure string
	// Retry is set if the attempt before this one had failed.
	Retry bool
}

func (r *Records) owner() string {
	key := memo.KeyOf("the owner of copies", []byte(r.Dir))
	return fmt.Sprintf("%.4x", key[:])
}

// Start starts a cluster from a copy, and returns the notes on it. A copy that is missing, outdated or damaged is made first.
func (r *Records) Start(ctx context.Context, backend Backend, spec clusters.Spec, wanted Wanted) (cluster clusters.Cluster, notes []byte, err error) {
	var failed record
	for range 3 { // That covers an old copy, one that another cell has just made, and one's own.
		var found record
		var own bool
		if found, own, err = r.obtain(ctx, backend, spec, wanted, failed); err != nil {
			return nil, nil, err
		}
		wanted.Report("starting the cluster from the copy " + wanted.ID())
		if cluster, err = backend.StartCopy(ctx, spec, found.Saved); err == nil || ctx.Err() != nil {
			return cluster, found.Notes, err
		}
		if failed = found; own {
			break
		}
	}
	r.put(wanted, record{Made: time.Now(), Failure: err.Error(), Retry: failed.Retry})
	return nil, nil, err
}

// obtain returns the record of a current copy other than the one that has failed, and whether it had to make that.
func (r *Records) obtain(ctx context.Context, backend Backend, spec clusters.Spec, wanted Wanted, failed record) (found record, made bool, err error) {
	unlock, err := cache.LockFile(ctx, filepath.Join(r.Dir, wanted.ID()+".lock"), func(string) { wanted.Report("waiting for the copy " + wanted.ID()) })
	if err != nil {
		return found, false, err
	}
	defer unlock()
	var retry bool
	stored, _ := memo.Open(r.Dir).Get(wanted.Key)
	if gob.NewDecoder(bytes.NewReader(stored)).Decode(&found) == nil && time.Since(found.Made).Abs() < MaxAge && !found.Made.Equal(failed.Made) {
		if retry = found.Failure != ""; retry && found.Retry {
			return found, false, errors.New(found.Failure)
		}
		if !retry && wanted.Current(found.Notes) {
			return found, false, nil
		}
	}
	wanted.Report("making the copy " + wanted.ID())
	found = record{Made: time.Now(), Retry: retry}
	found.Saved, err = backend.MakeCopy(ctx, spec, Copy{ID: wanted.ID(), Owner: r.owner(), Programs: wanted.Programs}, func(ctx context.Context, cluster clusters.Cluster) (err error) {
		found.Notes, err = wanted.Fill(ctx, cluster)
		return err
	})
	if err != nil {
		found.Failure = err.Error()
	}
	if ctx.Err() == nil {
		r.put(wanted, found)
	}
	return found, true, err
}

func (r *Records) put(wanted Wanted, latest record) {
	var encoded bytes.Buffer
	_ = gob.NewEncoder(&encoded).Encode(latest) // It holds only plain values.
	memo.Open(r.Dir).Put(wanted.Key, encoded.Bytes())
}

// List lists the copies. It asks the backend only if this cache has made any.
func (r *Records) List(ctx context.Context, backend Backend) (kept []Copy, err error) {
	if _, never := os.Stat(r.Dir); never == nil {
		kept, _, err = backend.Copies(ctx, r.owner(), time.Time{})
	}
	return kept, err
}

// Prune removes the copies that are outdated or were made before a moment, and forgets the failures of that age.
func (r *Records) Prune(ctx context.Context, backend Backend, before time.Time) (removed []Copy, err error) {
	if outdated := time.Now().Add(-MaxAge); before.Before(outdated) {
		before = outdated
	}
	if _, never := os.Stat(r.Dir); never == nil {
		_, removed, err = backend.Copies(ctx, r.owner(), before)
	}
	return removed, errors.Join(err, memo.Open(r.Dir).Prune(before))
}
