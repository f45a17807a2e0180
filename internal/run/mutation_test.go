package run

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/testkit/mutation"
	"github.com/kuberepro/kuberepro/reports"
)

var (
	record      = flag.String("record", "", "record evidence for the mutation suite from the built-in scenarios that match this pattern")
	mutantsOf   = flag.String("mutants-of", "job-suspended-zero", "run mutants of the recorded scenarios that match this pattern")
	mutantCount = flag.Int("mutants", 2, "how many mutants of each scenario run on real clusters")
)

const recordings = "../testkit/mutation/testdata"

// reproducing has a cell of each built-in scenario that is known to reproduce on programs from package registries.
var reproducing = []struct{ scenario, variant, with string }{
	{"cronjob-upgrade-replace", "default", "provider-kubernetes=2.25.1"},
	{"daemonset-no-wait", "default", "provider-kubernetes=2.38.0"},
	{"headless-warning", "default", "kubernetes=1.34.0"},
	{"helm-rollback-kept", "default", "helm=3.17.1"},
	{"istio-pod-recreation", "classic", ""},
	{"job-suspended-zero", "default", ""},
	{"redis-loadbalancer-stall", "fix-reverted", ""},
	{"redis-service-update", "fix-reverted", ""},
	{"serviceaccount-timeout", "default", "provider-kubernetes=2.12.1"},
	{"sidecar-day-two", "classic", ""},
	{"sidecar-named-port", "default", ""},
	{"storageclass-expansion", "default", "provider-kubernetes=2.17.0"},
	{"terraform-restart-policy", "default", "provider-kubernetes=2.27.0"},
	{"terraform-two-apply", "patch-workaround", "provider-kubernetes=2.27.0"},
}

func runCells(t *testing.T, selection plan.Selection, onJudged func(reports.Cell, cell.Judged) error) []reports.Cell {
	t.Helper()
	selection.Profile = "packages"
	runner, err := NewRunner(newPlan(t, selection), Options{Out: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	runner.OnJudged = onJudged
	if err := errors.Join(runner.Run(t.Context()), runner.Close()); err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(runner.Results().Cells, reports.Cell.IsControl)
}

func TestRecordEvidenceForMutants(t *testing.T) {
	if *record == "" {
		t.Skip("it runs with -record")
	}
	for _, known := range reproducing {
		if !regexp.MustCompile(*record).MatchString(known.scenario) {
			continue
		}
		t.Run(known.scenario, func(t *testing.T) {
			t.Parallel()
			recording := mutation.Recording{Scenario: known.scenario, Variant: known.variant}
			var mu sync.Mutex
			selection := plan.Selection{Scenarios: []string{known.scenario}, Variants: []string{known.variant}, With: strings.Fields(known.with)}
			cells := runCells(t, selection, func(of reports.Cell, judged cell.Judged) (err error) {
				mu.Lock()
				defer mu.Unlock()
				if of.IsControl() {
					recording.Control, err = mutation.Take(judged)
				} else {
					recording.Bug, err = mutation.Take(judged)
				}
				return err
			})
			if cells[0].Outcome != reports.Reproduced {
				t.Fatalf("it is %s: %s", cells[0].Outcome, cells[0].Reason)
			}
			recording.Versions = cells[0].Versions
			if err := recording.Write(filepath.Join(recordings, known.scenario+".json.gz")); err != nil {
				t.Fatal(err)
			}
		})
	}
}

func TestNoMutantIsAbsentOnARealCluster(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	for _, known := range reproducing {
		if !regexp.MustCompile(*mutantsOf).MatchString(known.scenario) {
			continue
		}
		t.Run(known.scenario, func(t *testing.T) {
			t.Parallel()
			folders, mutants := writeMutants(t, known.scenario)
			for _, c := range runCells(t, plan.Selection{Scenarios: folders, Variants: []string{known.variant}, With: strings.Fields(known.with)}, nil) {
				t.Logf("%s: %s: %s", mutants[c.Scenario], c.Outcome, c.Reason)
				if c.Outcome != reports.Inconclusive && c.Outcome != reports.Reproduced {
					t.Errorf("%s is %s", mutants[c.Scenario], c.Outcome)
				}
			}
		})
	}
}

// writeMutants draws from the mutants that load, taking turns between mistakes in a manifest and the others.
func writeMutants(t *testing.T, name string) (folders []string, named map[string]mutation.Mutant) {
	recording, readErr := mutation.Read(filepath.Join(recordings, name+".json.gz"))
	original, loadErr := library.BuiltIn(name)
	versions, parseErr := recording.Parsed()
	if err := errors.Join(readErr, loadErr, parseErr); err != nil {
		t.Fatal(err)
	}
	mutants, err := mutation.Mutants(original.Files(), original.Subfolder(recording.Variant, versions))
	if err != nil {
		t.Fatal(err)
	}
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(mutants), func(i, j int) { mutants[i], mutants[j] = mutants[j], mutants[i] })
	named = map[string]mutation.Mutant{}
	for _, mutant := range mutants {
		inFile := mutant.Files[mutant.Where] != nil
		if _, err := mutation.Load(mutant.Files); err != nil || len(folders) == *mutantCount || inFile != (len(folders)%2 == 0) {
			continue
		}
		own := fmt.Sprint("mutant-", len(folders))
		// A shorter wait for a condition that never comes can only turn a verdict into none.
		text := strings.Replace(string(mutant.Files[scenario.FileName]), "name: "+name, "name: "+own, 1)
		mutant.Files[scenario.FileName] = []byte(strings.Replace(text, "- judge:\n        healthy:", "- judge:\n        within: 10s\n        healthy:", 1))
		folder := t.TempDir()
		for file, content := range mutant.Files {
			path := filepath.Join(folder, file)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content, 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		folders, named[own] = append(folders, folder), mutant
	}
	return folders, named
}
