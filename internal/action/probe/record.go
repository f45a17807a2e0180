package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/dustin/go-humanize/english"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
)

// What a probe writes into its folder.
const (
	recordFile        = "probe.json"
	reportFile        = "probe.md"
	findingsFolder    = "findings"
	unconfirmedFolder = "unconfirmed"
	runsFolder        = "runs"
	bundlesFolder     = "bundles"
)

const formatVersion = 1

// record is probe.json.
type record struct {
	FormatVersion int `json:"formatVersion"`
	// Inputs changes with the samples, the programs and the flags. Search does too, but is the same for every Shard.
	Inputs string `json:"inputs"`
	Search string `json:"search,omitempty"`
	Shard  string `json:"shard,omitempty"`
	// Samples are kept so that their secrets can be hidden in a merged report.
	Samples  []*unstructured.Unstructured `json:"samples,omitempty"`
	Versions map[string]string            `json:"versions"`
	StandIns []string                     `json:"standIns"`
	// Remarks say what was odd in the healthy runs.
	Remarks  []string  `json:"remarks,omitempty"`
	Findings []finding `json:"findings"`
	Tried    []outcome `json:"tried"`
	// Left are the trials that are still to run. Begun is set once they have been listed.
	Left  []trial `json:"left"`
	Begun bool    `json:"begun"`
}

// The states of a finding.
const (
	confirmed   = "confirmed"
	accepted    = "accepted"
	unconfirmed = "unconfirmed"
)

type finding struct {
	Name   string   `json:"name"`
	Title  string   `json:"title"`
	State  string   `json:"state"`
	Why    string   `json:"why,omitempty"`
	Causes []string `json:"causes"`
	// Site is the line of the operator's source at which it panics.
	Site string `json:"site,omitempty"`
	// Again is the trial of a candidate that is still to be confirmed.
	Again *trial `json:"again,omitempty"`
}

// outcome is how a trial ended. With none of the last three, it showed nothing wrong.
type outcome struct {
	Family     string `json:"family"`
	Trial      string `json:"trial"`
	Alarm      string `json:"alarm,omitempty"`
	SkipReason string `json:"excuse,omitempty"`
	Failure    string `json:"failure,omitempty"`
}

// checkCoverage is an error if an alarm is still open, or no trial could show anything, so that neither passes for a clean result.
func (r record) checkCoverage() error {
	open := filter(r.Findings, func(f finding) bool { return f.Again != nil })
	switch {
	case len(open) > 0:
		return fmt.Errorf("the probe ended with %s neither confirmed nor refuted; go on with --resume", english.Plural(len(open), "alarm", ""))
	case slices.ContainsFunc(r.Tried, func(o outcome) bool { return o.SkipReason == "" && o.Failure == "" }):
		return nil
	case len(r.Left) > 0:
		return errors.New("the probe ended before any trial could show anything; give a larger --budget")
	case len(r.Tried) > 0:
		return errors.New("every trial was turned down or failed; " + recordFile + " says why")
	}
	return nil
}

func readRecord(file string) (r record, _ error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return r, err
	}
	// The name of a finding is also that of a folder.
	isPath := func(f finding) bool { return !filepath.IsLocal(f.Name) || f.Name != filepath.Base(f.Name) }
	if json.Unmarshal(content, &r) != nil || r.FormatVersion != formatVersion || slices.ContainsFunc(r.Findings, isPath) {
		return r, fmt.Errorf("%s is damaged, or from a newer kuberepro", file)
	}
	return r, nil
}

func (j *Job) path(names ...string) string {
	return filepath.Join(append([]string{j.Out}, names...)...)
}

// begin reads the record of an earlier probe with the same inputs under --resume, and otherwise moves it aside.
func (j *Job) begin() error {
	earlier, err := readRecord(j.path(recordFile))
	switch {
	case !j.Resume || errors.Is(err, fs.ErrNotExist):
		return j.setAside()
	case err != nil:
		return fmt.Errorf("%w; drop --resume", err)
	case earlier.Inputs != j.record.Inputs:
		return fmt.Errorf("%s is from other samples, programs or flags; give the same, or drop --resume", j.path(recordFile))
	}
	earlier.Findings = slices.DeleteFunc(earlier.Findings, func(f finding) bool {
		if f.Again != nil {
			f.Again.Rank = -1
			earlier.Left = append(earlier.Left, *f.Again)
		}
		return f.Again != nil
	})
	for i, f := range earlier.Findings {
		if f.State == confirmed && j.isAccepted(f.Name) {
			earlier.Findings[i].State = accepted
		}
	}
	j.record = earlier
	return nil
}

func (j *Job) isAccepted(name string) bool {
	_, err := os.Stat(filepath.Join(j.Accepted, name))
	return j.Accepted != "" && err == nil
}

// setAside moves away what an earlier probe has left, which the user may have edited.
func (j *Job) setAside() error {
	earlier, err := outdir.MoveAside(j.Out, recordFile, reportFile, findingsFolder, unconfirmedFolder, runsFolder, bundlesFolder)
	if earlier != "" {
		j.Progress("What an earlier probe left is now in " + earlier + ".")
	}
	return err
}

// put adds a finding, in place of one with its name.
func (r *record) put(f finding) {
	r.Findings = append(slices.DeleteFunc(r.Findings, func(other finding) bool { return other.Name == f.Name }), f)
}

func (j *Job) note(f finding) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.record.put(f)
}

func (j *Job) save() error {
	j.mu.Lock()
	defer j.mu.Unlock()
	encoded, _ := json.Marshal(j.record) // It is made from JSON values.
	return atomicfile.WritePrivate(j.path(recordFile), encoded)
}
