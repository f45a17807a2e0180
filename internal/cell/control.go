package cell

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/assume"
	"github.com/kuberepro/kuberepro/internal/model/lint"
)

const (
	traceFile    = "control.json"
	traceVersion = 1
)

// trace is what a healthy control leaves for its variants.
type trace struct {
	FormatVersion int `json:"formatVersion"`
	// Steps are the places in the scenario's file of those that it took, from 0.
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

func (r *run) saveTrace(ctx context.Context, objects []lint.Object) error {
	left := trace{FormatVersion: traceVersion, Objects: objects, Timers: timersOf(r.Script), FalseRewrites: lint.FalseRewrites(r.Script, r.evaluate(ctx))}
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
	return os.WriteFile(filepath.Join(r.EvidenceDir, traceFile), encoded, 0o644)
}

// trace gives the zero value for no control, and for one of a search, which has no folder.
func (c *Control) trace() (trace, error) {
	if c == nil || c.Dir == "" {
		return trace{}, nil
	}
	var left trace
	path := filepath.Join(c.Dir, traceFile)
	encoded, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(encoded, &left) != nil || left.FormatVersion != traceVersion {
		return trace{}, fmt.Errorf("%s is missing or damaged; run again with --resume, which repeats the control", path)
	}
	return left, nil
}

// Usable reports whether a control that has ended left what its variants are judged against.
func (c *Control) Usable() bool {
	_, err := c.trace()
	return err == nil
}

// Control is how a variant learns of its control, which may still be running.
type Control struct {
	// Dir holds its evidence.
	Dir string
	// Pace is how long it took to become healthy, which is known once it has ended.
	Pace func() (pace time.Duration, known bool)
}

func (c *Control) pace() (time.Duration, bool) {
	if c == nil {
		return 0, true
	}
	return c.Pace()
}
