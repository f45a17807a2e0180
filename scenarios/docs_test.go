package scenarios_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/reports"
)

func TestTheExampleInTheManualReproducesItsBug(t *testing.T) {
	manual, err := os.ReadFile("../docs/scenarios.md")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for _, block := range regexp.MustCompile("(?s)```yaml\n# my-bug/(\\S+)\n(.*?)```").FindAllSubmatch(manual, -1) {
		if err := os.WriteFile(filepath.Join(dir, string(block[1])), block[2], 0o644); err != nil {
			t.Fatal(err)
		}
	}
	plan, err := harness.NewPlan(t.Context(), harness.Selection{Scenarios: []string{dir}, Profile: "packages"})
	if err != nil {
		t.Fatal(err)
	}
	if testing.Short() {
		t.Skip("the example loads; running it starts real clusters")
	}
	runner, err := harness.NewRunner(plan, harness.Options{Out: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = runner.Close() }()
	if err := runner.Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	if results := runner.Results(); results.Cells[1].Outcome != reports.Reproduced || results.ExitCode() != reports.ExitOK {
		t.Error(results.Terminal(100))
	}
}
