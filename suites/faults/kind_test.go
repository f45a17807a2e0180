package faults_test

import (
	"context"
	"flag"
	"os/exec"
	"strings"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/reports"
)

var engine = flag.String("engine", "", "docker or podman: also run the specs that need kind")

var _ = ginkgo.It("an interruption while kind creates a cluster removes it", ginkgo.Label("kind"), func(ctx ginkgo.SpecContext) {
	if *engine == "" {
		ginkgo.Skip("it needs -engine")
	}
	count := func(args ...string) int {
		listing, err := exec.CommandContext(ctx, *engine, args...).Output()
		gomega.Expect(err).NotTo(gomega.HaveOccurred())
		return len(strings.Fields(string(listing)))
	}
	nodes := func() int { return count("ps", "--all", "--quiet", "--filter=name=kuberepro-") }
	nodesBefore, volumesBefore := nodes(), count("volume", "ls", "--quiet")

	plan, err := harness.NewPlan(ctx, harness.Selection{Scenarios: []string{"terraform-restart-policy"}, Profile: "packages", Backend: "kind"})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	runner, err := harness.NewRunner(plan, harness.Options{Out: ginkgo.GinkgoT().TempDir(), Parallel: 1})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	ginkgo.DeferCleanup(runner.Close)

	running, interrupt := context.WithCancel(ctx)
	defer interrupt()
	ended := make(chan error, 1)
	go func() { ended <- runner.Run(running) }()
	gomega.Eventually(ctx, nodes).WithTimeout(5 * time.Minute).WithPolling(300 * time.Millisecond).Should(gomega.BeNumerically(">", nodesBefore))
	interrupt()

	gomega.Expect(<-ended).To(gomega.Succeed())
	gomega.Expect(runner.Results().ExitCode()).To(gomega.Equal(reports.ExitInterrupted))
	gomega.Expect(nodes()).To(gomega.Equal(nodesBefore))
	gomega.Expect(count("volume", "ls", "--quiet")).To(gomega.Equal(volumesBefore))
})
