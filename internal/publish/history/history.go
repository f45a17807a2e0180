// Package history keeps the outcomes of runs in one append-only file, and says what has changed from one to the next.
package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/kuberepro/kuberepro/internal/sys/pairs"
	"github.com/kuberepro/kuberepro/internal/sys/rate"
	"github.com/kuberepro/kuberepro/reports"
)

const formatVersion = 1

// lineStart begins every line. It tells a line that was cut off from a file of another kind.
var lineStart = []byte(`{"formatVersion":`)

// Run is one line of the file.
type Run struct {
	FormatVersion int `json:"formatVersion"`
	// ID is the same whenever the same results are added.
	ID      string    `json:"id"`
	Started time.Time `json:"started"`
	// Incomplete is set when cells were missing. Shards holds when each of the others started.
	Incomplete bool    `json:"incomplete,omitempty"`
	Shards     []int64 `json:"shards,omitempty"`
	Cells      []Tally `json:"cells"`
}

// Tally sums up the attempts at one cell.
type Tally struct {
	Scenario string `json:"scenario"`
	Variant  string `json:"variant"`
	// On holds the backend, each version and any other setting, such as "kubernetes 1.32.3".
	On []string `json:"on"`
	// Inputs is a digest of the scenario and the programs. A flip with other inputs is no flake.
	Inputs      string `json:"inputs,omitempty"`
	Reproduced  int    `json:"reproduced,omitempty"`
	Absent      int    `json:"absent,omitempty"`
	Unavailable int    `json:"unavailable,omitempty"`
	// Undecided counts the attempts that were inconclusive, errors or missing.
	Undecided int `json:"undecided,omitempty"`
	// OnKind is set if an attempt needed a real node, and ran on kind.
	OnKind bool `json:"onKind,omitempty"`
}

// Key is the same for a cell in every run.
func (t Tally) Key() string { return t.Scenario + "/" + t.Variant + " on " + strings.Join(t.On, ", ") }

// Place returns a tally that only identifies a cell: its scenario, variant and settings.
func Place(cell reports.Cell) Tally {
	t := Tally{Scenario: cell.Scenario, Variant: cell.Variant, On: []string{"backend " + cell.PlannedBackend()}}
	t.On = slices.Concat(t.On, pairs.Format("%s %s", cell.Versions), pairs.Format("%s %t", cell.FeatureGates))
	if cell.Nodes > 1 {
		t.On = append(t.On, fmt.Sprint("nodes ", cell.Nodes))
	}
	return t
}

func (t Tally) String() string {
	var parts []string
	switch verdicts := t.Reproduced + t.Absent; {
	case verdicts > 1:
		parts = []string{rate.Text(t.Reproduced, t.Absent)}
	case t.Reproduced == 1:
		parts = []string{"reproduced"}
	case t.Absent == 1:
		parts = []string{"absent"}
	}
	if t.Unavailable > 0 {
		parts = append(parts, "unavailable")
	}
	if t.Undecided > 0 {
		parts = append(parts, fmt.Sprint(t.Undecided, " with no verdict"))
	}
	if t.OnKind {
		parts = append(parts, "on kind")
	}
	return strings.Join(parts, ", ")
}

// Of sums up results. Controls and skipped cells say nothing about a bug, and are left out.
func Of(results reports.Results) Run {
	run, index := Run{FormatVersion: formatVersion, Started: results.Started, Cells: []Tally{}}, map[string]int{}
	run.Incomplete = results.Incomplete()
	identity := sha256.New()
	for _, cell := range results.Cells {
		_, _ = fmt.Fprintln(identity, results.Started.Unix(), cell.ID, cell.Outcome, cell.Seconds)
		if shard := cell.RunStarted.Unix(); !cell.RunStarted.IsZero() && !slices.Contains(run.Shards, shard) {
			run.Shards = append(run.Shards, shard)
		}
		if cell.IsControl() || cell.Outcome == reports.Skipped {
			continue
		}
		place := Place(cell)
		at, seen := index[place.Key()]
		if !seen {
			at, index[place.Key()], run.Cells = len(run.Cells), len(run.Cells), append(run.Cells, place)
		}
		run.Cells[at].add(cell)
	}
	run.ID = fmt.Sprintf("%.8x", identity.Sum(nil))
	return run
}

func (t *Tally) add(cell reports.Cell) {
	t.OnKind = t.OnKind || cell.Moved()
	switch cell.Outcome {
	case reports.Reproduced:
		t.Reproduced++
	case reports.Absent:
		t.Absent++
	case reports.Unavailable:
		t.Unavailable++
	default:
		t.Undecided++
	}
	if cell.HasVerdict() {
		inputs := cell.ScenarioDigest
		for _, artifact := range cell.Artifacts {
			// A node image that is made on the machine gets a new digest each time.
			if artifact.Source != "local-image" {
				inputs += artifact.Digest
			}
		}
		t.Inputs = fmt.Sprintf("%.6x", sha256.Sum256([]byte(inputs)))
	}
}

// supersedes reports whether r is the same run as an earlier one, perhaps merged again after a missing shard came in.
func (r Run) supersedes(earlier Run) bool {
	return r.ID == earlier.ID || earlier.Incomplete && slices.ContainsFunc(earlier.Shards, func(shard int64) bool { return slices.Contains(r.Shards, shard) })
}

// Read returns the runs, oldest first, and the number of lines that an interrupted write cut off.
func Read(file string) (runs []Run, torn int, err error) {
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, 0, err
	}
	for number, line := range bytes.Split(content, []byte("\n")) {
		// A crash can also leave zeros where the line was to go.
		line = bytes.Trim(line, "\x00\r \ufeff")
		if len(line) == 0 {
			continue
		}
		var run Run
		err := json.Unmarshal(line, &run)
		switch {
		case run.FormatVersion > formatVersion:
			return nil, 0, fmt.Errorf("%s:%d has format %d, and this kuberepro reads up to %d; upgrade it", file, number+1, run.FormatVersion, formatVersion)
		case err == nil && run.FormatVersion > 0 && run.ID != "":
			runs = append(runs, run)
		case err != nil && (bytes.HasPrefix(line, lineStart) || bytes.HasPrefix(lineStart, line)):
			torn++
		default:
			return nil, 0, fmt.Errorf("%s:%d is not a line of a kuberepro history; name another file, or delete that line", file, number+1)
		}
	}
	for i := len(runs) - 1; i > 0; i-- {
		if runs[i].supersedes(runs[i-1]) {
			runs = slices.Delete(runs, i-1, i)
		}
	}
	slices.SortStableFunc(runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	return runs, torn, nil
}

// Append adds a run unless the file has it already. It never rewrites what is there.
func Append(file string, run Run) error {
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	lock := flock.New(file, flock.SetPermissions(0o644))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer func() { _ = lock.Close() }()
	runs, _, err := Read(file)
	if err != nil || slices.ContainsFunc(runs, func(other Run) bool { return other.ID == run.ID }) {
		return err
	}
	line, err := json.Marshal(run)
	if err != nil {
		return err
	}
	if content, _ := os.ReadFile(file); len(content) > 0 && !bytes.HasSuffix(content, []byte("\n")) {
		line = append([]byte("\n"), line...)
	}
	to, err := os.OpenFile(file, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = to.Write(append(line, '\n'))
	return errors.Join(err, to.Sync(), to.Close())
}
