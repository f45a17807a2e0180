package cell

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/model/assume"
	"github.com/kuberepro/kuberepro/internal/model/lint"
)

const summaryVersion = 1

// summary is control.json: what a healthy control saw, for its variants to be compared with.
type summary struct {
	FormatVersion int `json:"formatVersion"`
	// Steps holds the index of each step that it took.
	Steps []int `json:"steps"`
	// Symptoms are those that were true at some sample.
	Symptoms []string      `json:"symptoms"`
	Objects  []lint.Object `json:"objects"`
	// FalseRewrites names the rewritten symptoms that were false at the last sample.
	FalseRewrites []string `json:"falseRewrites,omitempty"`
	Timers        []timer  `json:"timers,omitempty"`
	// Containers are those of which the node did not play everything.
	Containers []assume.Container `json:"containers,omitempty"`
	// Unpulled is set if the user's cluster failed to pull one of its placeholder images.
	Unpulled bool `json:"unpulled,omitempty"`
}

func (r *run) saveSummary(ctx context.Context, objects []lint.Object) error {
	left := summary{FormatVersion: summaryVersion, Objects: objects, Timers: timersOf(r.Script), FalseRewrites: lint.FalseRewrites(r.Script, r.evaluate(ctx))}
	for _, step := range r.Script.Steps {
		left.Steps = append(left.Steps, step.Index)
	}
	for _, seen := range r.evaluation.matches {
		left.Symptoms = append(left.Symptoms, seen.Symptom)
	}
	var err error
	if left.Containers, _, err = r.assumedContainers(ctx); err != nil {
		return err
	}
	if r.existing() {
		image, _ := r.unpulledImage(ctx) // If that cannot be told, every variant is checked.
		left.Unpulled = image != ""
	}
	encoded, _ := json.Marshal(left) // It holds only texts and numbers.
	return os.WriteFile(filepath.Join(r.EvidenceDir, outdir.ControlFile), encoded, 0o644)
}

// summary reads control.json. It gives the zero value for no control, and for that of a trial, which has no folder.
func (c *Control) summary() (summary, error) {
	if c == nil || c.Dir == "" {
		return summary{}, nil
	}
	var left summary
	path := filepath.Join(c.Dir, outdir.ControlFile)
	encoded, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(encoded, &left) != nil || left.FormatVersion != summaryVersion {
		return summary{}, fmt.Errorf("%s is missing or damaged; run again with --resume, which repeats the control", path)
	}
	return left, nil
}

// Usable reports whether a control that has ended left what its variants are judged against.
func (c *Control) Usable() bool {
	_, err := c.summary()
	return err == nil
}

// Control is how a variant learns of its control, which may still be running.
type Control struct {
	// Dir holds its evidence.
	Dir string
	// Pace is how long it took to become healthy, which is known once it has been judged.
	Pace func() (pace time.Duration, known bool)
}

func (c *Control) pace() (time.Duration, bool) {
	if c == nil {
		return 0, true
	}
	return c.Pace()
}
