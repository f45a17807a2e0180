// Package matrix_test runs the matrix as one Ginkgo spec for each cell.
package matrix_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/reports"
)

var (
	allCells = flag.Bool("cells", false, "run every cell that the label filter selects, and not just one quick one")
	profile  = flag.String("profile", "packages", "the profile of versions")
	with     = flag.String("with", "", `axes that replace the profile's, such as "kubernetes=1.33 terraform=1.9"`)
	backend  = flag.String("backend", "", "where clusters come from")
	out      = flag.String("out", "", "the folder for results (default: a temporary one)")
)

// quickCell keeps this way in under test without running the whole matrix a second time.
const quickCell = "scenario:terraform-restart-policy && provider-kubernetes:2.27.0"

func TestMatrix(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	plan, err := harness.NewPlan(t.Context(), harness.Selection{Profile: *profile, With: strings.Fields(*with), Backend: *backend})
	if err != nil {
		t.Fatal(err)
	}
	options := harness.Options{Out: *out}
	if options.Out == "" {
		options.Out = t.TempDir()
	}
	runner, err := harness.NewRunner(plan, options)
	if err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := runner.Close(); err != nil {
			t.Error(err)
		}
	}()
	for _, cell := range plan.Cells() {
		describeCell(runner, cell)
	}

	suite, reporter := ginkgo.GinkgoConfiguration()
	if suite.FailOnEmpty = true; !*allCells && suite.LabelFilter == "" && len(suite.FocusStrings) == 0 {
		suite.LabelFilter = quickCell
	}
	gomega.RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(t, "matrix", suite, reporter)
}

func describeCell(runner *harness.Runner, planned reports.Cell) {
	labels := ginkgo.Label("scenario:"+planned.Scenario, "variant:"+planned.Variant, "backend:"+planned.Backend)
	for axis, release := range planned.Versions {
		labels = append(labels, axis+":"+release)
	}
	slices.Sort(labels)

	ginkgo.It(planned.ID, labels, func(ctx ginkgo.SpecContext) {
		gomega.Expect(runner.Run(ctx, planned.ID)).To(gomega.Succeed())
		cells := runner.Results().Cells
		at := slices.IndexFunc(cells, func(c reports.Cell) bool { return c.ID == planned.ID })
		gomega.Expect(at).NotTo(gomega.Equal(-1), "the cell did not run")
		cell := cells[at]
		if cell.Outcome == reports.Skipped || cell.Optional {
			ginkgo.Skip(cell.Reason)
		}
		ginkgo.AddReportEntry(cell.Summary(), cell.Reason)
		gomega.Expect(cell.Outcome).To(gomega.BeElementOf(reports.Reproduced, reports.Absent), cell.Reason)
		gomega.Expect(cell.Status).NotTo(gomega.Equal(reports.Fail), "known to be %s, but: %s", cell.Expected, cell.Reason)
	})
}
