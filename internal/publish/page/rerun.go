package page

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/pairs"
	"github.com/kuberepro/kuberepro/reports"
	"github.com/kuberepro/kuberepro/scenarios"
)

// IsCommand reports whether a cell is one of `kuberepro exec`.
func IsCommand(cell reports.Cell) bool {
	return cell.Scenario == "exec" && cell.Variant == scenario.CommandVariant
}

// Rerun is the command that runs a cell again, from the folder of its results. dir is the cell's folder.
func Rerun(cell reports.Cell, dir string) string {
	if strings.HasPrefix(cell.Title, "A rehearsal of ") {
		return rehearseAgain(cell)
	}
	words := []string{"kuberepro", "run", cell.Scenario}
	if _, err := fs.Stat(scenarios.Files(), cell.Scenario); err != nil {
		words[2] = "cells/" + cell.ID + "/scenario"
	}
	if IsCommand(cell) {
		words = []string{"kuberepro", "exec"}
		setup, _ := fs.Glob(os.DirFS(dir), "plain/setup-*") // The pattern is valid.
		for _, file := range setup {
			words = append(words, "--setup=cells/"+cell.ID+"/"+file)
		}
	} else if !cell.IsControl() {
		words = append(words, "--variant="+cell.Variant)
	}
	words = append(words, pairs.Format("--with=%s=%s", cell.Versions)...)
	if cell.Nodes > 0 {
		words = append(words, fmt.Sprint("--nodes=", cell.Nodes))
	}
	words = append(words, pairs.Format("--feature-gate=%s=%t", cell.FeatureGates)...)
	// A reader does not have the reporter's own cluster.
	backend := cmp.Or(map[string]string{"existing": "kind"}[cell.Backend], cell.Backend)
	words = append(words, "--backend="+backend)
	if IsCommand(cell) {
		// Its title is the command line, which is quoted already.
		return shellescape.QuoteCommand(words) + " -- " + cmp.Or(cell.Title, "COMMAND")
	}
	return shellescape.QuoteCommand(words)
}

// rehearseAgain reads the path of a rehearsal from the programs that it ran.
func rehearseAgain(cell reports.Cell) string {
	words := []string{"kuberepro", "rehearse", "cells/" + cell.ID + "/scenario", "--variant=" + cell.Variant, "--unsupported"}
	for _, artifact := range cell.Artifacts {
		if axis, isHop := strings.CutSuffix(artifact.Name, " after an upgrade"); isHop && cell.Versions[axis] != "" {
			words = append(words, "--to="+axis+"="+artifact.Version)
		} else if cell.Versions[axis] != "" {
			words = append(words, "--with="+axis+"="+artifact.Version)
		}
	}
	return shellescape.QuoteCommand(words)
}
