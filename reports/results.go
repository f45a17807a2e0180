// Package reports holds the results of a run, and makes the reports from them.
package reports

import (
	"slices"
	"time"
)

// SchemaVersion is the version of results.json that this package writes.
const SchemaVersion = 1

// ControlVariant is the variant of a cell that is a control.
const ControlVariant = "control"

// Outcome is what a cell observed.
type Outcome string

// Reproduced and Absent are verdicts. The other outcomes say why there is none.
const (
	Reproduced   Outcome = "reproduced"
	Absent       Outcome = "absent"
	Inconclusive Outcome = "inconclusive"
	Error        Outcome = "error"
	Unavailable  Outcome = "unavailable"
	Skipped      Outcome = "skipped"
)

// Passed and Failed are how a command ended that `kuberepro exec` ran. They say nothing about a bug.
const (
	Passed Outcome = "passed"
	Failed Outcome = "failed"
)

// Status compares a verdict with the scenario's table of known behaviour.
type Status string

// The statuses.
const (
	Pass Status = "pass"
	Fail Status = "fail"
	// New is a verdict on versions that the table does not cover.
	New Status = "new"
	// None is the status of controls and of cells without a verdict.
	None Status = "none"
)

// Results is results.json.
type Results struct {
	SchemaVersion int       `json:"schemaVersion"`
	Profile       string    `json:"profile"`
	Started       time.Time `json:"started"`
	Seconds       float64   `json:"seconds"`
	// Planned is the number of cells that the run will hold when it is over.
	Planned int `json:"planned"`
	// Shard is I/N for a part of a plan.
	Shard       string `json:"shard,omitempty"`
	Interrupted bool   `json:"interrupted,omitempty"`
	Cells       []Cell `json:"cells"`
	// Requirements is set by conform, and includes those that were not selected.
	Requirements []Requirement `json:"requirements,omitempty"`
	// Pending lists the cells of the whole plan that have not ended, or that belong to other shards.
	Pending []Planned `json:"pending,omitempty"`
	// Kuberepro lists the versions of kuberepro that ran the cells, with commas between them. It is empty when none is known.
	Kuberepro string `json:"kuberepro,omitempty"`
}

// Cell is one scenario and variant on one choice of versions and one backend.
type Cell struct {
	// ID is the same in every run, and names the cell's folder under cells/.
	ID       string            `json:"id"`
	Scenario string            `json:"scenario"`
	Variant  string            `json:"variant"`
	Backend  string            `json:"backend"`
	Versions map[string]string `json:"versions"`
	// Title and Upstream say which bug the scenario is. Workaround is set for a variant that tries one.
	Title      string   `json:"title,omitempty"`
	Upstream   []string `json:"upstream,omitempty"`
	Workaround string   `json:"workaround,omitempty"`
	// Nodes and FeatureGates are those that the run asked for, beyond what the scenario does.
	Nodes        int             `json:"nodes,omitempty"`
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
	// Attempt counts from 1.
	Attempt int `json:"attempt"`
	// Position is the cell's place in the whole plan, from 1, and Shard the part of the plan that it belongs to.
	Position int    `json:"position,omitempty"`
	Shard    string `json:"shard,omitempty"`
	// RunStarted is set in merged results, to when the cell's own shard started.
	RunStarted time.Time `json:"runStarted,omitzero"`
	// Missing marks a cell of merged results for which no shard gave any. Its outcome is Error.
	Missing bool `json:"missing,omitempty"`
	// Control is the ID of the cell's control. It is empty for a control, and when the scenario has none.
	Control string `json:"control,omitempty"`

	Outcome Outcome `json:"outcome"`
	Symptom string  `json:"symptom,omitempty"`
	// Expected is empty when the table of known behaviour has no line for the cell.
	Expected Outcome `json:"expected"`
	// Known is that table for the variant, such as "absent on kubeblocks >=0.9.3". The first line that matches holds.
	Known  []string `json:"known,omitempty"`
	Status Status   `json:"status"`
	Reason string   `json:"reason"`
	// Optional is set on an unavailable cell that does not change the exit code.
	Optional bool `json:"optional,omitempty"`

	// StandIns name everything in the cell that was not the real, unmodified thing.
	StandIns []string `json:"standIns"`
	// Assumptions list what the simulated node did not play, and NotRun says in sentences what did not really run.
	Assumptions []Assumption `json:"assumptions,omitempty"`
	NotRun      []string     `json:"notRun,omitempty"`
	// RealNode says why the cell needs a real node. On the backend kind, that is why --backend auto moved it there.
	RealNode string `json:"realNode,omitempty"`
	// Required is set when the cell was expected to be healthy as a requirement, and not from what is known.
	Required bool `json:"required,omitempty"`
	// Patched is set when the scenario changed a program, so that the verdict is not about the release as published.
	Patched bool `json:"patched,omitempty"`
	// Reported holds the versions that the running programs gave for themselves.
	Reported       map[string]string `json:"reported,omitempty"`
	Artifacts      []Artifact        `json:"artifacts,omitempty"`
	ScenarioDigest string            `json:"scenarioDigest"`

	Seconds float64 `json:"seconds"`
	// PaceSeconds is the time from the first step until the deciding condition appeared.
	PaceSeconds float64 `json:"paceSeconds,omitempty"`

	// Kuberepro is the version of kuberepro that ran the cell. It is empty, or "unknown", if that one did not record it.
	Kuberepro string `json:"kuberepro,omitempty"`
}

// Requirement is one variant of a scenario, as something that users expect of a stack.
type Requirement struct {
	Group    string `json:"group"`
	Scenario string `json:"scenario"`
	Variant  string `json:"variant"`
	Sentence string `json:"requirement"`
}

// Artifact identifies the files of a program.
type Artifact struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Source is conda, upstream, gomod, imported, checkout, existing, or local-image for a node image that was made on the machine.
	Source string `json:"source"`
	Origin string `json:"origin"`
	Digest string `json:"digest"`
	// Checked says how a download from upstream was checked.
	Checked string `json:"checked,omitempty"`
}

// IsControl reports whether the cell is a control.
func (c Cell) IsControl() bool { return c.Variant == ControlVariant }

// HasVerdict reports whether the cell says that a bug is there, or that it is not.
func (c Cell) HasVerdict() bool {
	return !c.IsControl() && (c.Outcome == Reproduced || c.Outcome == Absent)
}

// Expect records the known behaviour, which may be empty, and sets the status from it.
func (c *Cell) Expect(expected Outcome) {
	c.Expected = expected
	switch {
	case c.Outcome == Passed:
		c.Status = Pass
	case c.Outcome == Failed:
		c.Status = Fail
	case !c.HasVerdict():
		c.Status = None
	case expected == "":
		c.Status = New
	case expected == c.Outcome:
		c.Status = Pass
	default:
		c.Status = Fail
	}
}

// lacksAnswer reports whether the cell should have given an answer and did not. A requirement that was skipped has not been met.
func (c Cell) lacksAnswer() bool {
	return c.Outcome == Inconclusive || c.Outcome == Error || c.Outcome == Unavailable && !c.Optional || c.Outcome == Skipped && c.Required
}

// The exit codes of a run.
const (
	ExitOK          = 0
	ExitFailed      = 1
	ExitUsage       = 2
	ExitUndecided   = 3
	ExitInterrupted = 130
)

// Incomplete reports whether a cell of the plan has no result.
func (r Results) Incomplete() bool {
	return len(r.Cells) < r.Planned || slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Missing })
}

// ExitCode sums up the results.
func (r Results) ExitCode() int {
	switch {
	case r.Interrupted:
		return ExitInterrupted
	case slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.Status == Fail }):
		return ExitFailed
	case r.Shard != "" && r.Planned == 0:
		return ExitOK
	case r.Incomplete() || slices.ContainsFunc(r.Cells, Cell.lacksAnswer) || !slices.ContainsFunc(r.Cells, func(c Cell) bool { return c.HasVerdict() || c.Outcome == Passed }):
		return ExitUndecided
	}
	return ExitOK
}
