package guest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/reports"
)

func TestOutputIsRedactedHoweverItIsSplit(t *testing.T) {
	output := "ok\npassword=wombat77\n-----BEGIN PRIVATE" + " KEY-----\nwombatAAAAAAAAAAAAAAAA\nwombatBBBBBBBBBBBBBBBB\n-----END PRIVATE KEY-----\nlast token=wombat88"
	for size := 1; size <= len(output); size++ {
		var shown strings.Builder
		e := &echo{to: &shown, redact: publish.ScenarioCleaner(nil).Text}
		for at := 0; at < len(output); at += size {
			_, _ = e.Write([]byte(output[at:min(len(output), at+size)]))
		}
		e.flush()
		if got := shown.String(); strings.Contains(got, "wombat") || !strings.HasPrefix(got, "ok\n") || !strings.Contains(got, "last token=redacted-") {
			t.Fatalf("in pieces of %d it became %q", size, got)
		}
	}
}

func TestGoTestRunsAgainInEachCellAndKeepsTheUsersFlags(t *testing.T) {
	g, dir := gomega.NewWithT(t), t.TempDir()
	for name, content := range map[string]string{
		"go.mod":    "module example.invalid/a\n",
		"a_test.go": "//go:build own\n\npackage a\n\nimport \"testing\"\n\nfunc TestA(*testing.T) {}\n",
		"saved":     "GOFLAGS=-tags=own -vet=off\n",
	} {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644)).To(gomega.Succeed())
	}
	t.Setenv("GOENV", filepath.Join(dir, "saved"))
	t.Setenv("GOFLAGS", "")
	env := environment(t.Context(), reports.Cell{}, "")
	for range 2 {
		g.Expect(process.Output(t.Context(), dir, env, "go", "test", "./...")).To(gomega.MatchRegexp(`^ok\s+example.invalid/a\s+[\d.]+s\n$`))
	}
	g.Expect(env).To(gomega.ContainElement("USE_EXISTING_CLUSTER=true"))
}
