package artifacts

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/testkit/upstreamtest"
)

func TestTheCacheDeletesNoFileOfTheUsers(t *testing.T) {
	g := gomega.NewWithT(t)
	upstreamtest.Today(t)
	store := openStore(t)
	entry, err := get(t, store, "terraform", "1.5.7")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	notes := filepath.Join(entry.Dir, "notes.txt")
	mine := []string{notes, filepath.Join(store.Path("work", store.key("project", "1.0.0")), "main.go"), filepath.Join(store.Dir(), "derived", "v1", "notes.txt")}
	halfMade := filepath.Join(store.Path("work", store.key("terraform", "1.5.7")), "scratch", "download")
	for _, file := range append([]string{halfMade}, mine...) {
		g.Expect(files.Write(file, strings.NewReader("text"))).To(gomega.Succeed())
	}

	g.Expect(store.Prune(t.Context(), time.Now().Add(time.Hour))).To(gomega.BeEmpty())
	g.Expect(halfMade).NotTo(gomega.BeAnExistingFile())
	refusal := gomega.MatchError(gomega.ContainSubstring(notes + " would be deleted"))
	g.Expect(store.Remove(t.Context(), "terraform", version.MustParse("1.5.7"))).To(refusal)
	_, err = get(t, store, "terraform", "1.5.7")
	g.Expect(err).To(refusal)
	for _, file := range mine {
		g.Expect(file).To(gomega.BeARegularFile())
	}

	g.Expect(os.Remove(notes)).To(gomega.Succeed())
	g.Expect(store.Prune(t.Context(), time.Now().Add(time.Hour))).To(gomega.HaveLen(1))
}

func TestAnExportReplacesOnlyAnExport(t *testing.T) {
	g := gomega.NewWithT(t)
	name := filepath.Join(t.TempDir(), "export.zip")
	g.Expect(cache.CheckExportTarget(name)).To(gomega.Succeed())
	file, err := os.Create(name)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(cache.CheckExportTarget(name)).To(gomega.MatchError(gomega.ContainSubstring("not an export")))
	g.Expect(openStore(t).Export(file, nil, nil)).To(gomega.Succeed())
	g.Expect(file.Close()).To(gomega.Succeed())
	g.Expect(cache.CheckExportTarget(name)).To(gomega.Succeed())
}
