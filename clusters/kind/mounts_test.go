package kind

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	kindcluster "sigs.k8s.io/kind/pkg/cluster"

	"github.com/kuberepro/kuberepro/clusters"
)

// colima is an engine with no containers, which sees only the folder $SHARED and says nothing of the rest.
const colima = `#!/bin/sh
[ "$1" != load ] || cat >/dev/null
for word; do
  case $word in --volume="$SHARED"/*)
    file=${word#--volume=}
    echo written >"${file%:*}"
  esac
done
`

func backendOnColima(t *testing.T) (b *backend, home string) {
	home = t.TempDir()
	programs := t.TempDir()
	if err := os.WriteFile(filepath.Join(programs, "docker"), []byte(colima), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", programs+":"+os.Getenv("PATH"))
	t.Setenv("HOME", home)
	t.Setenv("SHARED", home)
	t.Setenv(mountVariable, "")
	return &backend{
		engine:  func() (engine, error) { return engine{"docker", kindcluster.ProviderWithDocker(), "amd64"}, nil },
		standIn: func() ([]byte, error) { return []byte("program"), nil },
	}, home
}

func preparedCluster(t *testing.T, b *backend) *cluster {
	engine, _ := b.engine()
	c := &cluster{
		spec: clusters.Spec{Dir: t.TempDir(), LogDir: t.TempDir()}, name: newName(),
		engine: engine, provider: kindcluster.NewProvider(engine.option),
	}
	if err := c.prepareMounts(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.stopCopying() })
	return c
}

func TestANodeMountsOnlyFromTheHomeFolderAndLeavesNothingThere(t *testing.T) {
	g := gomega.NewWithT(t)
	b, home := backendOnColima(t)
	c := preparedCluster(t, b)
	g.Expect(c.config().Nodes[0].ExtraMounts).To(gomega.HaveEach(
		gomega.HaveField("HostPath", gomega.And(gomega.HavePrefix(home+"/"), gomega.BeARegularFile()))))

	kept := func() ([]byte, error) { return os.ReadFile(filepath.Join(c.spec.LogDir, "audit.log")) }
	g.Expect(os.WriteFile(c.Access().AuditLog, []byte("first\n"), 0o600)).To(gomega.Succeed())
	g.Eventually(kept, "20s").Should(gomega.BeEquivalentTo("first\n"))

	log, err := os.OpenFile(c.Access().AuditLog, os.O_WRONLY|os.O_APPEND, 0)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(log.WriteString("last\n")).To(gomega.Equal(5))
	g.Expect(log.Close()).To(gomega.Succeed())
	g.Expect(c.Stop(context.Background())).To(gomega.Succeed())
	g.Expect(kept()).To(gomega.BeEquivalentTo("first\nlast\n"))
	g.Expect(os.ReadDir(home)).To(gomega.BeEmpty())
}

func TestTheMountsOfADeadRunAreRemoved(t *testing.T) {
	g := gomega.NewWithT(t)
	b, home := backendOnColima(t)
	c := preparedCluster(t, b)
	g.Expect(os.ReadDir(home)).To(gomega.HaveLen(1))
	g.Expect(b.RemoveLeftover(t.Context(), c.spec.Dir)).To(gomega.Equal(c.name))
	g.Expect(os.ReadDir(home)).To(gomega.BeEmpty())
}

func TestWithoutAHomeFolderThePrivateOneIsMounted(t *testing.T) {
	b, home := backendOnColima(t)
	for _, missing := range []string{"", filepath.Join(home, "missing")} {
		t.Setenv("HOME", missing)
		c := preparedCluster(t, b)
		if log := c.Access().AuditLog; !strings.HasPrefix(log, c.spec.Dir) {
			t.Errorf("with HOME=%s the log is %s", missing, log)
		}
	}
}

func TestDoctorTriesTheMount(t *testing.T) {
	g := gomega.NewWithT(t)
	b, home := backendOnColima(t)
	finding := func(state string, fails bool) gomega.OmegaMatcher {
		return gomega.ContainElement(gomega.Satisfy(func(f clusters.Finding) bool {
			return f.Need == "mounts" && strings.Contains(f.State, state) && (f.Fix != "") == fails && !f.Optional
		}))
	}
	g.Expect(b.Examine(t.Context())).To(finding("can write under "+home, false))

	elsewhere := t.TempDir()
	t.Setenv("SHARED", elsewhere)
	g.Expect(b.Examine(t.Context())).To(finding("does not reach this machine", true))
	t.Setenv(mountVariable, elsewhere)
	g.Expect(b.Examine(t.Context())).To(finding("can write under "+elsewhere, false))
	t.Setenv(mountVariable, filepath.Join(elsewhere, "missing"))
	g.Expect(b.Examine(t.Context())).To(finding(mountVariable+": mkdir", true))

	g.Expect(os.ReadDir(home)).To(gomega.BeEmpty())
	g.Expect(os.ReadDir(elsewhere)).To(gomega.BeEmpty())
}
