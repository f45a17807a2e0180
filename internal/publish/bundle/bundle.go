// Package bundle packs a run into one zip file that can be attached to a public bug report, and opens such files.
package bundle

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/kuberepro/kuberepro/internal/evidence/redact"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
	"github.com/kuberepro/kuberepro/internal/sys/stamp"
	"github.com/kuberepro/kuberepro/internal/sys/unpack"
	"github.com/kuberepro/kuberepro/reports"
)

const (
	formatVersion = 1
	recordName    = "bundle.json"
	// FileInCell is the bundle that a run leaves in the folder of a cell that failed.
	FileInCell = "bundle.zip"
	// SizeLimit is what GitHub accepts on an issue.
	SizeLimit = 25_000_000
)

var unpackLimits = unpack.Limits{Bytes: 1 << 30, Files: 50_000}

// Record is bundle.json.
type Record struct {
	FormatVersion int `json:"formatVersion"`
	// Kuberepro lists the versions that ran the cells, and PackedBy is the one that redacted and packed them.
	Kuberepro string `json:"kuberepro,omitempty"`
	PackedBy  string `json:"packedBy,omitempty"`
	// Redacted is nil when redaction was turned off.
	Redacted map[string]redact.Count `json:"redacted"`
	// Trimmed has a sentence for each thing that was cut to fit.
	Trimmed []string `json:"trimmed,omitempty"`
	// MayNotReplay has a sentence for each way in which redaction may have changed what a scenario does.
	MayNotReplay []string `json:"mayNotReplay,omitempty"`
	// Cautions say where to look before sharing. They stay out of the bundle, where they would point at a secret.
	Cautions []string `json:"-"`

	// summary is that of the options, redacted.
	summary string
}

// Only narrows results to some cells and their controls. Their time is then that of the longest.
func Only(results reports.Results, ids ...string) reports.Results {
	all := len(results.Cells)
	for _, cell := range results.Cells {
		if slices.Contains(ids, cell.ID) {
			ids = append(slices.Clip(ids), cell.Control)
		}
	}
	results.Cells = slices.DeleteFunc(slices.Clone(results.Cells), func(cell reports.Cell) bool { return !slices.Contains(ids, cell.ID) })
	results.Planned, results.Shard, results.Interrupted, results.Pending = len(results.Cells), "", false, nil
	results.Kuberepro = stamp.Of(results.Cells)
	if len(results.Cells) < all {
		results.Seconds = 0
		for _, cell := range results.Cells {
			results.Seconds = max(results.Seconds, cell.Seconds)
		}
	}
	return results
}

// Options says how a bundle is made.
type Options struct {
	Redaction publish.Redaction
	// Limit is the most bytes that the bundle may have. Zero stands for SizeLimit.
	Limit int64
	// Lint, if set, returns the mistakes of the scenario in a folder.
	Lint func(dir string) []string
	// Summary says where the scenario comes from. It goes under the title of ISSUE.md.
	Summary string
	// Seen, if set, is what a live cluster showed. It is packed as seen.yaml.
	Seen []byte
}

// Write makes a bundle. The file appears only once it is whole, and has been searched for the secrets that were found.
func Write(ctx context.Context, file string, run publish.Run, options Options) (Record, error) {
	record := Record{FormatVersion: formatVersion, Kuberepro: stamp.Of(run.Results.Cells), PackedBy: stamp.Version()}
	cleaner, err := run.NewCleaner(options.Redaction, true)
	if err != nil {
		return record, err
	}
	folder, err := scratch.New()
	if err != nil {
		return record, err
	}
	defer func() { _ = folder.Remove() }()
	stage := folder.Path
	staged, err := run.WriteResults(stage, cleaner)
	if err != nil {
		return record, err
	}
	copier := &stager{options, run, staged, cleaner, &record, map[string]bool{}}
	for _, cell := range run.Results.Cells {
		if err := copier.copyCell(ctx, cell); err != nil {
			return record, err
		}
	}
	if options.Seen != nil {
		if err := os.WriteFile(filepath.Join(stage, "seen.yaml"), []byte(cleaner.Text(string(options.Seen))), 0o644); err != nil {
			return record, err
		}
	}
	record.summary = cleaner.Text(options.Summary)
	if !options.Redaction.Off {
		record.Redacted = cleaner.Counts()
	}
	packed, err := pack(ctx, stage, &record, cmp.Or(options.Limit, SizeLimit), func() error {
		encoded, err := json.MarshalIndent(record, "", "  ")
		// The page holds the logs, so it is made from those that fit.
		staged.Trimmed = record.Trimmed
		return errors.Join(err,
			staged.WritePage(stage, publish.AlreadyClean()),
			os.WriteFile(filepath.Join(stage, recordName), append(encoded, '\n'), 0o644),
			os.WriteFile(filepath.Join(stage, "ISSUE.md"), []byte(issue(staged, record, filepath.Base(file))), 0o644))
	})
	if err == nil && !options.Redaction.Off {
		var cautions []string
		cautions, err = findSecrets(ctx, packed, cleaner)
		record.Cautions = append(record.Cautions, cautions...)
	}
	if weak := cleaner.WeakPasswords(); weak > 0 {
		record.Cautions = append(record.Cautions, fmt.Sprintf("passwords that are short, ordinary or also a name (%d) were replaced only where they stand as passwords", weak))
	}
	err = cmp.Or(err, ctx.Err())
	if err != nil {
		return record, err
	}
	return record, atomicfile.Write(file, packed)
}

// Open unpacks a bundle into a new temporary folder, which the caller removes.
func Open(file string) (dir scratch.Folder, results reports.Results, err error) {
	archive, err := unpack.Open(file, unpackLimits)
	if err != nil {
		return dir, results, err
	}
	defer func() { _ = archive.Close() }()
	var record Record
	content, err := fs.ReadFile(archive, recordName)
	if err == nil {
		err = json.Unmarshal(content, &record)
	}
	switch {
	case record.FormatVersion > formatVersion:
		return dir, results, fmt.Errorf("%s has bundle format %d, and this kuberepro reads up to %d; upgrade it", file, record.FormatVersion, formatVersion)
	case err != nil || record.FormatVersion < 1:
		return dir, results, fmt.Errorf("%s is not a bundle: it has no valid %s; make one with `kuberepro bundle`", file, recordName)
	}
	dir, err = scratch.New()
	if err != nil {
		return dir, results, err
	}
	err = archive.Extract(".", dir.Path)
	if err == nil {
		results, err = reports.Read(dir.Path)
	}
	if err != nil {
		return dir, results, errors.Join(fmt.Errorf("%s: %w", file, err), dir.Remove())
	}
	return dir, results, nil
}

// CheckReplaceable refuses a file that exists and is not a bundle.
func CheckReplaceable(file string) error {
	archive, err := unpack.Open(file, unpackLimits)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil {
		_, err = fs.Stat(archive, recordName)
		_ = archive.Close()
	}
	if err != nil {
		return fmt.Errorf("%s would be overwritten, and it is not a bundle; choose another --output", file)
	}
	return nil
}
