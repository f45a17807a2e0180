package faults_test

import (
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/internal/action/inventory"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/reports"
)

var _ = ginkgo.It("a full disk gives no verdict", func(ctx ginkgo.SpecContext) {
	out := ginkgo.GinkgoT().TempDir()
	if exec.CommandContext(ctx, "mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", out).Run() != nil {
		ginkgo.Skip("it needs the right to mount a small disk")
	}
	ginkgo.DeferCleanup(func(ctx ginkgo.SpecContext) error { return exec.CommandContext(ctx, "umount", "--lazy", out).Run() })
	expectError(strike(ctx, quietSelection(""), out, "judging", func(string) error {
		if err := os.WriteFile(filepath.Join(out, "filler"), make([]byte, 8<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			return errors.Join(err, errors.New("the disk did not fill"))
		}
		return nil
	}), "no space left on device")
})

var _ = ginkgo.It("a port that is taken gives no verdict", func(ctx ginkgo.SpecContext) {
	selection, out, temporary := quietSelection(""), ginkgo.GinkgoT().TempDir(), ginkgo.GinkgoT().TempDir()
	ginkgo.GinkgoT().Setenv("TMPDIR", temporary)
	// The port is chosen before etcd starts, and bound after.
	taken := make(chan net.Listener, 1)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			files, _ := filepath.Glob(temporary + "/*/admin.kubeconfig")
			if config, err := clientcmd.LoadFromFile(strings.Join(files, "")); err == nil && len(config.Clusters) > 0 {
				listener, _ := new(net.ListenConfig).Listen(ctx, "tcp", strings.TrimPrefix(config.Clusters["kuberepro"].Server, "https://"))
				taken <- listener
				return
			}
		}
	}()
	cell := strike(ctx, selection, out, "starting the cluster", func(string) error { return nil })
	if listener := <-taken; listener == nil {
		ginkgo.Skip("the API server got there first")
	} else {
		ginkgo.DeferCleanup(listener.Close)
	}
	expectError(cell, "address already in use")
})

// ownCache shares the downloads of the user's cache, and nothing else.
func ownCache() string {
	shared, _ := os.UserCacheDir()
	shared, own := cmp.Or(os.Getenv("KUBEREPRO_CACHE"), filepath.Join(shared, "kuberepro")), ginkgo.GinkgoT().TempDir()
	gomega.Expect(os.Symlink(filepath.Join(shared, "fetched"), filepath.Join(own, "fetched"))).To(gomega.Succeed())
	ginkgo.GinkgoT().Setenv("KUBEREPRO_CACHE", own)
	return own
}

var _ = ginkgo.Describe("a program that is not whole", func() {
	var cache string
	selection := harness.Selection{Scenarios: []string{"terraform-restart-policy"}, Profile: "packages", With: []string{"provider-kubernetes=3.0.1"}}

	ginkgo.BeforeEach(func(ctx ginkgo.SpecContext) {
		plan, err := harness.NewPlan(ctx, selection)
		gomega.Expect(errors.Join(err, plan.Pull(ctx, nil))).To(gomega.Succeed())
		cache = ownCache()
	})

	ginkgo.It("is not run from a corrupt cache entry", func(ctx ginkgo.SpecContext) {
		gomega.Expect(inventory.Import(ctx, "provider-kubernetes=3.0.1", "", artifacts.Build{Binary: "/bin/true"})).Error().NotTo(gomega.HaveOccurred())
		files, _ := filepath.Glob(cache + "/imported/*/*/*/bin/*")
		gomega.Expect(os.Truncate(files[0], 100)).To(gomega.Succeed())
		expectError(run(ctx, selection, harness.Options{}).Cells[1], "is damaged.*digest")
	})

	ginkgo.It("is not run from a download that was cut off", func(ctx ginkgo.SpecContext) {
		mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "1000")
			_, _ = io.WriteString(w, "the start")
		}))
		ginkgo.DeferCleanup(mirror.Close)
		ginkgo.GinkgoT().Setenv("KUBEREPRO_SOURCES", "upstream")
		for _, project := range []string{"HASHICORP", "KUBERNETES", "ETCD"} {
			ginkgo.GinkgoT().Setenv("KUBEREPRO_MIRROR_"+project, mirror.URL)
		}
		later := selection
		later.With = []string{"provider-kubernetes=3.99.0"}
		cell := run(ctx, later, harness.Options{}).Cells[1]
		gomega.Expect(cell.Outcome).To(gomega.Equal(reports.Unavailable))
		gomega.Expect(cell.Reason).To(gomega.ContainSubstring("the download was cut off"))
	})
})
