package kind

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
)

// This file keeps the engine's volumes that hold copies.

const (
	volumePrefix = "kuberepro-copy-"
	// copyLabel holds the description of a copy, in hex, since Podman splits a label at commas.
	copyLabel = "kuberepro.copy"
	// maxMegabytes bounds all copies in an engine, whichever cache they belong to.
	maxMegabytes = 10_000
)

type volume struct {
	name string
	copies.Copy
}

// volumes lists the copies, the newest first. One without a description was made by the engine in place of a missing one.
func (e engine) volumes(ctx context.Context) (all []volume, _ error) {
	listing, err := e.run(ctx, "volume", "ls", "--quiet", "--filter=name="+volumePrefix)
	for name := range strings.FieldsSeq(listing) {
		// Another run may have removed it by now.
		if label, gone := e.run(ctx, "volume", "inspect", `--format={{index .Labels "`+copyLabel+`"}}`, name); gone == nil && strings.HasPrefix(name, volumePrefix) {
			found := volume{name: name}
			_ = json.NewDecoder(hex.NewDecoder(strings.NewReader(label))).Decode(&found.Copy)
			all = append(all, found)
		}
	}
	slices.SortFunc(all, func(a, b volume) int { return b.Made.Compare(a.Made) })
	return all, err
}

// displacedBy picks the volumes that a new copy replaces, those that are outdated, and the oldest for which it leaves no room.
func displacedBy(fresh copies.Copy, newestFirst []volume) (displaced []volume) {
	total := fresh.Megabytes
	for _, old := range newestFirst {
		if old.ID == fresh.ID && old.Owner == fresh.Owner || fresh.Made.Sub(old.Made) > copies.MaxAge || total+old.Megabytes > maxMegabytes {
			displaced = append(displaced, old)
		} else {
			total += old.Megabytes
		}
	}
	return displaced
}

// addVolume makes room for a copy, and returns the name of an empty volume for it.
func (e engine) addVolume(ctx context.Context, fresh copies.Copy) (string, error) {
	fresh.Made = time.Now()
	all, err := e.volumes(ctx)
	if err != nil {
		return "", err
	}
	for _, old := range displacedBy(fresh, all) {
		_, _ = e.run(ctx, "volume", "rm", old.name) // One that a cluster uses stays until the next time.
	}
	label, _ := json.Marshal(fresh) // It holds only plain values.
	return e.run(ctx, "volume", "create", "--label="+copyLabel+"="+hex.EncodeToString(label), volumePrefix+fresh.ID+"-"+strings.ToLower(rand.Text()[:8]))
}

// Copies implements copies.Backend.
func (b *backend) Copies(ctx context.Context, owner string, removeBefore time.Time) (kept, removed []copies.Copy, _ error) {
	engine, err := b.engine()
	if err != nil {
		return nil, nil, err
	}
	all, err := engine.volumes(ctx)
	for _, found := range all {
		switch {
		case found.Owner != owner:
		case found.Made.Before(removeBefore):
			_, failure := engine.run(ctx, "volume", "rm", found.name)
			if err = errors.Join(err, failure); failure == nil {
				removed = append(removed, found.Copy)
			}
		default:
			kept = append(kept, found.Copy)
		}
	}
	return kept, removed, err
}
