package cell

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
	"github.com/kuberepro/kuberepro/internal/cell/operator"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
	"github.com/kuberepro/kuberepro/internal/sys/stamp"
)

// contents is what a copy of a cluster brings besides Kubernetes.
type contents struct {
	Operators operator.Created
	StandIns  []string
	// Images says for each image that was asked for whether it could be had, since that decides where a stand-in runs.
	Images map[string]bool
}

// startFromCopy tries a copy that has the operators' objects, and then one that has only Kubernetes.
// It returns no cluster if the cell needs a new one.
func (r *run) startFromCopy(ctx context.Context, spec clusters.Spec) (cluster clusters.Cluster, brought contents) {
	backend, can := r.Backend.(copies.Backend)
	if !can || r.Copies == nil || r.Copies.Off || spec.Nodes > 1 {
		return nil, brought
	}
	choices := [][]string{nil}
	if axes := r.Script.Programs.Among(r.Script.Axes, program.Operator); r.worthCopying(axes) {
		choices = [][]string{axes, nil}
	}
	for _, axes := range choices {
		wanted := r.wantedCopy(ctx, axes)
		cluster, notes, err := r.Copies.Start(ctx, backend, spec, wanted)
		if err == nil {
			_ = json.Unmarshal(notes, &brought) // Current has read them, or Fill has written them.
			brought.StandIns = append(brought.StandIns, "a cluster from the copy "+wanted.ID())
			return cluster, brought
		}
		if ctx.Err() != nil {
			break
		}
		r.Report("no copy " + wanted.ID() + ": " + err.Error())
		_ = os.WriteFile(filepath.Join(spec.LogDir, "no-copy-"+wanted.ID()+".log"), []byte(err.Error()+"\n"), 0o600) // The cell does without it.
	}
	return nil, brought
}

// worthCopying reports whether the objects of these operators go into a copy. A checkout changes with each edit.
func (r *run) worthCopying(axes []string) bool {
	return len(axes) > 0 && operator.SideBySide(r.Script) && !slices.ContainsFunc(axes, func(axis string) bool {
		return r.firstPrograms()[axis].Source == cache.FromCheckout || r.Script.Programs[axis].CertManager
	})
}

func (r *run) wantedCopy(ctx context.Context, axes []string) copies.Wanted {
	first := r.firstPrograms()
	programs := []string{program.Kubernetes + "=" + first[program.Kubernetes].Version}
	inputs := []any{stamp.Version(), r.NodeImage, r.Script.Cluster.FeatureGates}
	for _, axis := range axes {
		programs = append(programs, axis+"="+first[axis].Version)
		inputs = append(inputs, first[axis].Artifact(), r.Script.Programs[axis], r.Script.Install[axis])
		if addOns := r.Script.Programs[axis].AddOns; addOns != nil {
			inputs = append(inputs, first[addOns.Name].Digest)
		}
	}
	encoded, _ := json.Marshal(inputs) // They are made from JSON values.
	return copies.Wanted{
		Key: memo.KeyOf("a copy of a cluster", encoded), Programs: strings.Join(programs, ","), Report: func(phase string) { r.Report(phase) },
		Fill: func(ctx context.Context, original clusters.Cluster) ([]byte, error) {
			if axes == nil {
				return json.Marshal(contents{})
			}
			return r.fillOriginal(ctx, original)
		},
		Current: func(notes []byte) bool {
			var brought contents
			err := json.Unmarshal(notes, &brought)
			for image, had := range brought.Images {
				if _, missing := r.Images(ctx, image); had != (missing == nil) {
					return false
				}
			}
			return err == nil
		},
	}
}

// fillOriginal creates the operators' objects on the cluster that is to be copied.
func (r *run) fillOriginal(ctx context.Context, original clusters.Cluster) (notes []byte, err error) {
	folder, err := scratch.New()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, folder.Remove()) }()
	made := contents{Images: map[string]bool{}}
	maker := newRun(r.Spec)
	maker.cluster, maker.dir, maker.logs, maker.fail = original, folder.Path, folder.Path, r.fail
	if r.Images != nil {
		maker.Images = func(ctx context.Context, image string) (artifacts.Entry, error) {
			entry, err := r.Images(ctx, image)
			made.Images[image] = err == nil
			return entry, err
		}
	}
	if err := maker.connect(); err != nil {
		return nil, err
	}
	made.Operators, err = maker.stack.Create(ctx)
	if err := errors.Join(err, maker.stack.Stop(ctx), maker.checkPrograms(ctx)); err != nil {
		return nil, err
	}
	made.StandIns = maker.namedStandIns()
	return json.Marshal(made)
}
