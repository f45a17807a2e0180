package outdir

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/reports"
)

const (
	// ChangesFile lists what changed since an earlier run.
	ChangesFile = "changes.md"
	// ControlFile is what a control leaves for its variants.
	ControlFile = "control.json"
	// MarkerFile tells a folder of reports, which can be made again, from that of a run, which cannot.
	MarkerFile = "made-by-report"

	// top stands for the folder itself, where the ID of a cell is expected. No ID starts with a dot.
	top             = "."
	resultsFile     = "results.json"
	junitFile       = "junit.xml"
	matrixFile      = "matrix.md"
	pageFile        = "index.html"
	conformanceFile = "conformance.json"
	badgeFile       = "badge.svg"
	cellsFolder     = "cells"
	previousFolder  = "previous"
	keptFolder      = "kept"
	// stagePrefix starts the name of the folder that Replace fills.
	stagePrefix = ".kuberepro-new-"

	detailFile = "detail.json"
	bundleFile = "bundle.zip"
	logsFolder = "logs"
)

// topFiles are the files beside cells/. results.json is moved last, since it shows whose the others are.
var topFiles = []string{pageFile, junitFile, matrixFile, conformanceFile, badgeFile, ChangesFile, MarkerFile, resultsFile}

// evidenceNames is all that kuberepro writes in the folder of a cell. Any other name there is the user's.
var evidenceNames = []string{logsFolder, "objects", "scenario", "plain", "timeline.jsonl", "mesh.yaml", "secrets.json", "state.json", ControlFile, bundleFile, detailFile}

// IsEvidence reports whether a path from a cell's folder is one that kuberepro writes. What Terraform leaves when it is run there by hand is not.
func IsEvidence(name string) bool {
	first, _, _ := strings.Cut(name, "/")
	return slices.Contains(evidenceNames, first) && !terraformState.MatchString(name)
}

var terraformState = regexp.MustCompile(`/\.terraform/|\.tfstate(\.[\w.]+)?$`)

// Reports names the files that are made from results.
func Reports(results reports.Results) []string {
	names := []string{resultsFile, junitFile, matrixFile, pageFile}
	if len(results.Requirements) > 0 {
		names = append(names, conformanceFile, badgeFile)
	}
	return names
}

// plainFiles lists the files of a cell, or of top, that have names which kuberepro uses. It follows no link.
func plainFiles(dir, part string) (names []string) {
	if part == top {
		return slices.DeleteFunc(slices.Clone(topFiles), func(name string) bool { return !isPlainFile(filepath.Join(dir, name)) })
	}
	cell := pathIn(dir, part, "")
	if !isPlainFolder(filepath.Dir(cell)) || !isPlainFolder(cell) {
		return nil
	}
	// What cannot be read is not listed, and so is left alone.
	_ = fs.WalkDir(os.DirFS(cell), ".", func(name string, item fs.DirEntry, _ error) error {
		first, _, _ := strings.Cut(name, "/")
		if item != nil && item.Type().IsRegular() && slices.Contains(evidenceNames, first) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// parts lists the folders of cells, and then top.
func parts(dir string) (names []string) {
	entries, _ := os.ReadDir(filepath.Join(dir, cellsFolder)) // There may be no cell.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return append(names, top)
}
