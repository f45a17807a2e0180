package faults_test

import (
	"context"
	"crypto/rand"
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

var _ = ginkgo.Describe("kind", ginkgo.Label("kind"), func() {
	ginkgo.BeforeEach(func() {
		if *engine == "" {
			ginkgo.Skip("it needs -engine")
		}
		ginkgo.GinkgoT().Setenv("KUBEREPRO_COPIES", "off")
	})

	ginkgo.It("removes a cluster that is interrupted while it is created", func(ctx ginkgo.SpecContext) {
		nodesBefore, volumesBefore := countNodes(ctx), countListed(ctx, "volume", "ls", "--quiet")
		results := interruptAtNodes(ctx, 1)
		gomega.Expect(results.ExitCode()).To(gomega.Equal(reports.ExitInterrupted))
		gomega.Expect(countNodes(ctx)).To(gomega.Equal(nodesBefore))
		gomega.Expect(countListed(ctx, "volume", "ls", "--quiet")).To(gomega.Equal(volumesBefore))
	})

	ginkgo.It("starts several clusters at once before their network exists", func(ctx ginkgo.SpecContext) {
		network := "kuberepro-" + strings.ToLower(rand.Text()[:8])
		ginkgo.GinkgoT().Setenv("KIND_EXPERIMENTAL_"+strings.ToUpper(*engine)+"_NETWORK", network)
		ginkgo.DeferCleanup(func() error {
			return exec.CommandContext(context.Background(), *engine, "network", "rm", network).Run()
		})
		// The plan has no other cell to take the place of one that fails.
		interruptAtNodes(ctx, 4)
	})
})

func countListed(ctx context.Context, args ...string) int {
	listing, err := exec.CommandContext(ctx, *engine, args...).Output()
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	return len(strings.Fields(string(listing)))
}

func countNodes(ctx context.Context) int {
	return countListed(ctx, "ps", "--all", "--quiet", "--filter=name=kuberepro-")
}

// interruptAtNodes starts that many of a scenario's four cells at once, and interrupts them when each has its node.
func interruptAtNodes(ctx context.Context, cells int) reports.Results {
	plan, err := harness.NewPlan(ctx, harness.Selection{Scenarios: []string{"terraform-restart-policy"}, Profile: "packages", Backend: "kind"})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	runner, err := harness.NewRunner(plan, harness.Options{Out: ginkgo.GinkgoT().TempDir(), Parallel: cells})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	ginkgo.DeferCleanup(runner.Close)

	wanted := countNodes(ctx) + cells
	running, interrupt := context.WithCancel(ctx)
	ended := make(chan error, 1)
	go func() { ended <- runner.Run(running) }()
	failure := gomega.InterceptGomegaFailure(func() {
		gomega.Eventually(ctx, countNodes).WithTimeout(5 * time.Minute).WithPolling(300 * time.Millisecond).Should(gomega.BeNumerically(">=", wanted))
	})
	interrupt()
	gomega.Expect(<-ended).To(gomega.Succeed())
	gomega.Expect(failure).NotTo(gomega.HaveOccurred())
	return runner.Results()
}
