// Package detail defines detail.json: all that a cell's page shows beyond results.json.
package detail

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const (
	// FileName is the file in a cell's folder.
	FileName      = "detail.json"
	formatVersion = 1
)

// Detail explains one cell.
type Detail struct {
	FormatVersion int `json:"formatVersion"`
	// Title and Requirement are the scenario's.
	Title       string `json:"title,omitempty"`
	Requirement string `json:"requirement,omitempty"`
	// Seen is the cell's reason without the finding that was appended to it. It is empty if there is none.
	Seen     string    `json:"seen,omitempty"`
	Findings []Finding `json:"findings,omitempty"`
	// MostRecreations and MostNoopWrites are what the CEL functions of those names gave at the end.
	MostRecreations int    `json:"mostRecreations,omitempty"`
	MostNoopWrites  int    `json:"mostNoopWrites,omitempty"`
	Lanes           []Lane `json:"lanes,omitempty"`
	// Objects is the number of lanes before any was left out for room. It is zero where that was not recorded.
	Objects int `json:"objects,omitempty"`
	// Steps are what the harness did.
	Steps []Mark `json:"steps,omitempty"`
	Logs  []Log  `json:"logs,omitempty"`
}

// The rules that code looks for.
const (
	RecreationLoop = "recreation loop"
	WriteLoop      = "write loop"
)

// Finding is a pattern that one of the rules of package explain found in the timeline.
type Finding struct {
	Rule        string       `json:"rule"`
	Sentence    string       `json:"sentence"`
	Differences []Difference `json:"differences,omitempty"`
}

// Difference is one field in two states, each as JSON. An empty state means that the field is not there.
type Difference struct {
	Path   string `json:"path"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// By is who or what made the difference.
	By string `json:"by,omitempty"`
}

// Lane is what happened to one object.
type Lane struct {
	Object string `json:"object"`
	Marks  []Mark `json:"marks"`
	// Omitted counts the marks that were left out for room.
	Omitted int `json:"omitted,omitempty"`
	// Counts cover those marks too.
	Counts []Count `json:"counts,omitempty"`
	// Examined is set if a condition looked at the object, and Routine for the likes of heartbeats and endpoints.
	Examined bool `json:"examined,omitempty"`
	Routine  bool `json:"routine,omitempty"`
}

// Count is how often one actor did one thing to an object.
type Count struct {
	What  string `json:"what"`
	Actor string `json:"actor,omitempty"`
	Times int    `json:"times"`
}

// Mark is one event, in seconds from the first step.
type Mark struct {
	At float64 `json:"at"`
	// What is create, change, status, no-op, delete, conflict or refused; or the words of a step.
	What  string `json:"what"`
	Actor string `json:"actor,omitempty"`
}

// Log is the end of a log file.
type Log struct {
	Name string `json:"name"`
	Tail string `json:"tail"`
	// Lines is the length of the whole file, and AfterVerdict how many of its last lines are dated after the verdict.
	Lines        int `json:"lines,omitempty"`
	AfterVerdict int `json:"afterVerdict,omitempty"`
}

// Write saves the detail in a cell's folder.
func (d Detail) Write(dir string) error {
	d.FormatVersion = formatVersion
	encoded, err := json.Marshal(d)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, FileName), append(encoded, '\n'), 0o644)
}

// Read returns nil for a cell that has no detail.
func Read(dir string) (*Detail, error) {
	path := filepath.Join(dir, FileName)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var d Detail
	err = json.Unmarshal(content, &d)
	if d.FormatVersion > formatVersion {
		return nil, fmt.Errorf("%s was written by a newer kuberepro; upgrade this one", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w; delete it to go on without it", path, err)
	}
	return &d, nil
}

// Texts returns every text that came from a cluster or a scenario, so that it can be redacted.
func (d *Detail) Texts() []*string {
	texts := []*string{&d.Title, &d.Requirement, &d.Seen}
	for i := range d.Findings {
		texts = append(texts, &d.Findings[i].Sentence)
		for j := range d.Findings[i].Differences {
			difference := &d.Findings[i].Differences[j]
			texts = append(texts, &difference.Path, &difference.Before, &difference.After, &difference.By)
		}
	}
	for i := range d.Lanes {
		texts = append(texts, &d.Lanes[i].Object)
		for j := range d.Lanes[i].Marks {
			texts = append(texts, &d.Lanes[i].Marks[j].Actor)
		}
		for j := range d.Lanes[i].Counts {
			texts = append(texts, &d.Lanes[i].Counts[j].Actor)
		}
	}
	for i := range d.Steps {
		texts = append(texts, &d.Steps[i].What)
	}
	for i := range d.Logs {
		texts = append(texts, &d.Logs[i].Name, &d.Logs[i].Tail)
	}
	return texts
}
