package compat_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/testkit/released"
)

func TestReleasedControlServesItsVariants(t *testing.T) {
	released.Each(t, func(t *testing.T, release released.Release) {
		for _, file := range release.Stored(t, "run/cells/*/control.json") {
			if control := (&cell.Control{Dir: filepath.Dir(file)}); !control.Usable() {
				t.Errorf("%s cannot be read", file)
			}
		}
	})
}

func TestReleasedListOfFilesTellsEditedReports(t *testing.T) {
	released.Each(t, func(t *testing.T, release released.Release) {
		release.Stored(t, "unavailable/.kuberepro-files.jsonl")
		g := gomega.NewWithT(t)
		dir := release.Copy(t, "unavailable")
		folder, err := outdir.Open(dir)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		defer func() { _ = folder.Close() }()
		g.Expect(folder.Check("matrix.md")).To(gomega.Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, "matrix.md"), []byte("my notes"), 0o644)).To(gomega.Succeed())
		g.Expect(folder.Check("matrix.md")).To(gomega.MatchError(gomega.ContainSubstring("changed since kuberepro wrote it")))
	})
}

func TestReleasedLockNamesItsHolder(t *testing.T) {
	released.Each(t, func(t *testing.T, release released.Release) {
		stored := released.Read(t, release.Stored(t, "lock.json")[0])
		g := gomega.NewWithT(t)
		dir := t.TempDir()
		lock, err := outdir.TryLock(dir)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		defer func() { _ = lock.Close() }()
		g.Expect(os.WriteFile(filepath.Join(dir, ".kuberepro-lock.json"), stored, 0o644)).To(gomega.Succeed())
		g.Expect(outdir.TryLock(dir)).Error().To(gomega.MatchError(gomega.MatchRegexp("run`, process \\d+ on sample")))
	})
}
