package harness

import (
	"context"
	"time"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/action/artifacts"
	"github.com/kuberepro/kuberepro/internal/action/doctor"
	"github.com/kuberepro/kuberepro/internal/action/replay"
	"github.com/kuberepro/kuberepro/internal/action/shrink"
	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/supply"
	"github.com/kuberepro/kuberepro/reports"
)

// What is in this file serves one command each. It keeps working, and gains nothing new.

// Build names the files of a program that the user built.
type Build struct {
	// Binary is the executable, or a folder that holds all of the program's executables.
	Binary string
	// Charts are Helm chart folders or archives, or folders in which to look for them.
	Charts []string
	// CRDs is a file or folder of CRDs. The default is the crds folder of a chart in a source tree.
	CRDs string
	// Image is an archive of the program's image, in place of Binary.
	Image string
	// Scenario is the folder of the scenario that declares the axis, if that is not built in.
	Scenario string
}

// ImportArtifact copies a build into the cache as "AXIS=VERSION". It wins over every source until it is removed.
//
// Deprecated: Run `kuberepro artifacts import`.
func ImportArtifact(ctx context.Context, name string, build Build) (reports.Artifact, error) {
	return artifacts.Import(ctx, name, build.Scenario, supply.Build{Binary: build.Binary, Charts: build.Charts, CRDs: build.CRDs, Image: build.Image})
}

// RemoveArtifact takes "AXIS=VERSION" out of the cache: its import if there is one, and otherwise its download.
//
// Deprecated: Run `kuberepro artifacts remove`.
func RemoveArtifact(ctx context.Context, name string) error { return artifacts.Remove(ctx, name) }

// Artifacts lists the cache. It returns the entries that it can read even when others give an error.
//
// Deprecated: Run `kuberepro artifacts list`.
func Artifacts() ([]reports.Artifact, error) { return artifacts.List() }

// PruneArtifacts removes the downloads that no run has used for this long, and returns them. Imports stay.
//
// Deprecated: Run `kuberepro artifacts prune`.
func PruneArtifacts(ctx context.Context, unusedFor time.Duration) ([]reports.Artifact, error) {
	return artifacts.Prune(ctx, unusedFor)
}

// Export does what Pull does, and then writes it all to one file. If anything is lacking it writes nothing.
//
// Deprecated: Run `kuberepro artifacts export`.
func (p *Plan) Export(ctx context.Context, file string, progress func(Event)) error {
	return run.Export(ctx, p.plan, file, forward(progress))
}

// ImportExport fills the cache, and the container engine, from a file that Plan.Export wrote.
//
// Deprecated: Run `kuberepro artifacts import`.
func ImportExport(ctx context.Context, file string) ([]reports.Artifact, error) {
	return artifacts.Restore(ctx, file)
}

// Releases lists the releases of an axis that the sources offer or the cache holds, oldest first.
//
// Deprecated: Run `kuberepro bisect`.
func (p *Plan) Releases(ctx context.Context, axis string) ([]string, error) {
	return p.plan.Releases(ctx, axis)
}

// Schema returns the JSON Schema of scenario.yaml.
//
// Deprecated: Run `kuberepro schema`.
func Schema() ([]byte, error) { return library.Schema() }

// Examination holds the findings on one subject: the machine, or a backend.
type Examination struct {
	Subject string
	// Needed is set when a run of the selection depends on the subject.
	Needed   bool
	Findings []clusters.Finding
}

// Examine checks what runs need. It looks at the selection's backend, or if that names none at every one.
//
// Deprecated: Run `kuberepro doctor`.
func Examine(ctx context.Context, selection Selection) (all []Examination, _ error) {
	examinations, err := doctor.Examine(ctx, plan.Selection(selection))
	for _, examination := range examinations {
		all = append(all, Examination(examination))
	}
	return all, err
}

// Replay is a plan that runs the cells of earlier results again.
type Replay struct {
	*Plan
	// Of maps the ID of each earlier cell that is replayed to the IDs of the cells that take its place.
	Of map[string][]string
	// Risks says what would run that is not built into kuberepro, and can run code.
	Risks []string
}

// NewReplay plans every cell that ran in the results in dir. Of the selection it takes With and Backend.
//
// Deprecated: Run `kuberepro replay`.
func NewReplay(ctx context.Context, dir string, selection Selection) (*Replay, error) {
	var risks []string
	again, err := replay.New(ctx, dir, plan.Selection(selection), &trust.Gate{Yes: true, Show: func(list string) { risks = append(risks, list) }})
	if err != nil {
		return nil, err
	}
	return &Replay{&Plan{plan: again.Plan}, again.Of, risks}, nil
}

// Shrunk is what Plan.Shrink came to.
type Shrunk struct {
	// Symptom is the one that every cut has kept. It is empty if no folder was written.
	Symptom string
	// LinesBefore and LinesAfter count the variant's manifests.
	LinesBefore, LinesAfter int
	// Untried is the number of cuts for which there was no time.
	Untried int
}

// Shrink cuts down the manifests of a plan's one variant for as long as budget, into the new folder dir.
//
// Deprecated: Run `kuberepro shrink`.
func (p *Plan) Shrink(ctx context.Context, dir string, budget time.Duration, progress func(Event)) (Shrunk, error) {
	result, err := shrink.Into(ctx, p.plan, dir, budget, forward(progress))
	return Shrunk(result), err
}
