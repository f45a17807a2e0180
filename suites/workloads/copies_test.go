package workloads_test

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/reports"
)

var engine = flag.String("engine", "", "the container engine that the binary uses")

func TestARunIsRightAfterACopyWasKilledOrDamaged(t *testing.T) {
	if *binary == "" || *engine == "" {
		t.Skip("it needs -kuberepro and -engine; make test-kind runs it")
	}
	g, ctx, out := gomega.NewWithT(t), context.WithoutCancel(t.Context()), t.TempDir()
	// A cache of its own has the programs, and no copy.
	shared, err := artifacts.Open(os.Getenv)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	programs := filepath.Join(t.TempDir(), "fetched")
	g.Expect(os.Symlink(filepath.Join(shared.Dir(), "fetched"), programs)).To(gomega.Succeed())
	t.Setenv("KUBEREPRO_CACHE", filepath.Dir(programs))
	t.Setenv("KUBEREPRO_PROGRESS", "steps")
	t.Setenv("TMPDIR", t.TempDir())
	command := func(name string, args ...string) string {
		output, err := exec.CommandContext(ctx, name, args...).CombinedOutput()
		g.Expect(err).NotTo(gomega.HaveOccurred(), string(output))
		return string(output)
	}
	before := strings.Fields(command(*engine, "volume", "ls", "--quiet"))
	newVolumes := func(prefix string) []string {
		return slices.DeleteFunc(strings.Fields(command(*engine, "volume", "ls", "--quiet")), func(name string) bool {
			return slices.Contains(before, name) || !strings.HasPrefix(name, prefix)
		})
	}
	run := []string{"run", "../parity/testdata/hardened-pod", "--profile=packages", "--backend=kind", "--out=" + out}
	expectRight := func() reports.Cell {
		g.Expect(command(*binary, run...)).To(gomega.ContainSubstring("making the copy"))
		results, err := reports.Read(out)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(results.Cells[0].Outcome).To(gomega.Equal(reports.Absent))
		g.Expect(results.Cells[0].StandIns).To(gomega.ContainElement(gomega.HavePrefix("a cluster from the copy ")))
		g.Expect(newVolumes("")).To(gomega.HaveLen(1))
		return results.Cells[0]
	}

	killed := exec.CommandContext(ctx, *binary, run...)
	g.Expect(killed.Start()).To(gomega.Succeed())
	g.Eventually(newVolumes).WithArguments("kuberepro-copy-").WithTimeout(5 * time.Minute).WithPolling(200 * time.Millisecond).ShouldNot(gomega.BeEmpty())
	g.Expect(killed.Process.Kill()).To(gomega.Succeed())
	g.Expect(killed.Wait()).To(gomega.MatchError(gomega.ContainSubstring("killed")))
	command(*binary, "clean")
	nodeImage := expectRight().Artifacts[0].Origin

	// Two bytes change in the middle of a program, which may well still start.
	damaged := newVolumes("")[0]
	command(*engine, "run", "--rm", "--network=none", "--volume="+damaged+":/copy", "--entrypoint=sh", nodeImage,
		"-ec", `printf '\377\376' | dd conv=notrunc bs=1 seek=20000000 "of=$(find /copy -type f -name kube-scheduler)"`)
	expectRight()
	g.Expect(newVolumes("")).NotTo(gomega.ContainElement(damaged))

	g.Expect(os.Remove(programs)).To(gomega.Succeed())
	g.Expect(command(*binary, "artifacts", "list")).To(gomega.MatchRegexp(`copy +\w+ +kind +kubernetes=[\d.]+, \d+ MB`))
	g.Expect(command(*binary, "artifacts", "prune", "--days=0")).To(gomega.HavePrefix("Removed copy "))
	g.Expect(newVolumes("")).To(gomega.BeEmpty())
}
