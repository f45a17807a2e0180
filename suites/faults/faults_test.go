// Package faults_test breaks the set-up of the built-in scenarios on real clusters, and checks that no verdict comes of it.
package faults_test

import (
	"cmp"
	"context"
	"testing"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/reports"
)

func TestFaults(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts real clusters")
	}
	gomega.RegisterFailHandler(ginkgo.Fail)
	ginkgo.RunSpecs(t, "faults")
}

func run(ctx context.Context, selection harness.Selection, options harness.Options) reports.Results {
	plan, err := harness.NewPlan(ctx, selection)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	options.Out = cmp.Or(options.Out, ginkgo.GinkgoT().TempDir())
	runner, err := harness.NewRunner(plan, options)
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	ginkgo.DeferCleanup(runner.Close)
	gomega.Expect(runner.Run(ctx)).To(gomega.Succeed())
	return runner.Results()
}
