package harness_test

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/internal/action/inventory"
	"github.com/kuberepro/kuberepro/internal/action/replay"
	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/publish/bundle"
	"github.com/kuberepro/kuberepro/internal/testkit/released"
	"github.com/kuberepro/kuberepro/reports"
)

// useOnlyCache leaves no source that could give a program.
func useOnlyCache(t *testing.T, dir string) {
	t.Setenv("KUBEREPRO_CACHE", dir)
	t.Setenv("KUBEREPRO_SOURCES", "conda")
	t.Setenv("PATH", t.TempDir())
}

func TestReleasedFields(t *testing.T) {
	facts := slices.Concat(released.Fields[timeline.Event]("timeline"), released.Fields[artifacts.Entry]("entry"))
	released.Each(t, func(t *testing.T, release released.Release) { release.StillTrue(t, "fields-harness.txt", facts) })
}

func TestReleasedTimeline(t *testing.T) {
	released.Each(t, func(t *testing.T, release released.Release) {
		g := gomega.NewWithT(t)
		for _, file := range release.Glob(t, "run/cells/*/timeline.jsonl") {
			lines := slices.Collect(bytes.Lines(released.Read(t, file)))[1:]
			events, err := timeline.Read(file)
			g.Expect(err).NotTo(gomega.HaveOccurred())
			g.Expect(events).To(gomega.HaveLen(len(lines)))
			for i, line := range lines {
				released.NothingLost(t, line, events[i])
			}
			steps, _ := timeline.Scenario(events)
			g.Expect(steps).NotTo(gomega.BeEmpty(), "the first step is no longer recognised")
		}
	})
}

func TestReleasedBundleReplaysTheSameCells(t *testing.T) {
	released.Each(t, func(t *testing.T, release released.Release) {
		g := gomega.NewWithT(t)
		useOnlyCache(t, t.TempDir())
		folder, results, err := bundle.Open(release.Path("bundle.zip"))
		g.Expect(err).NotTo(gomega.HaveOccurred())
		defer func() { _ = folder.Remove() }()
		again, err := replay.New(t.Context(), folder.Path, plan.Selection{Backend: results.Cells[0].Backend}, &trust.Gate{Yes: true})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(again.Listing()).To(gomega.HaveLen(len(results.Cells)))
		for i, is := range again.Listing() {
			was := results.Cells[i]
			is.Shard = was.Shard
			g.Expect(is.Planned()).To(gomega.Equal(was.Planned()))
		}
	})
}

func TestReleasedCacheEntries(t *testing.T) {
	released.Each(t, func(t *testing.T, release released.Release) {
		g := gomega.NewWithT(t)
		useOnlyCache(t, release.Copy(t, "cache"))
		g.Expect(inventory.List(t.Context())).To(gomega.ConsistOf(storedEntries(t, release)))

		if _, err := os.Stat(release.Path("cache/imported/" + runtime.GOOS + "-" + runtime.GOARCH)); err != nil {
			t.Skip("the entries are listed, but only a machine of their kind can use them")
		}
		// Pulling checks the digests.
		cached, err := harness.NewPlan(t.Context(), harness.Selection{
			Scenarios: []string{release.Path("input/lost-data")}, Profile: "packages", With: []string{"kubernetes=1.32.3"},
		})
		g.Expect(err).NotTo(gomega.HaveOccurred())
		g.Expect(cached.Pull(t.Context(), nil)).To(gomega.Succeed())
	})
}

func TestReleasedExport(t *testing.T) {
	released.Each(t, func(t *testing.T, release released.Release) {
		g := gomega.NewWithT(t)
		cache := t.TempDir()
		useOnlyCache(t, cache)
		g.Expect(inventory.Restore(t.Context(), release.Path("export.zip"))).To(gomega.ConsistOf(storedEntries(t, release)))
		g.Expect(inventory.List(t.Context())).To(gomega.ConsistOf(storedEntries(t, release)))

		// The export was made from the stored cache, so it gives the same files.
		err := fs.WalkDir(os.DirFS(release.Path("cache")), ".", func(name string, item fs.DirEntry, err error) error {
			if err != nil || item.IsDir() {
				return err
			}
			stored, restored := released.Read(t, release.Path("cache/"+name)), released.Read(t, filepath.Join(cache, name))
			if item.Name() == "entry.json" {
				released.NothingLost(t, stored, json.RawMessage(restored))
			} else {
				g.Expect(restored).To(gomega.Equal(stored), name)
			}
			return nil
		})
		g.Expect(err).NotTo(gomega.HaveOccurred())
	})
}

func storedEntries(t *testing.T, release released.Release) (entries []reports.Artifact) {
	for _, file := range release.Glob(t, "cache/*/*/*/*/entry.json") {
		var entry reports.Artifact
		gomega.NewWithT(t).Expect(json.Unmarshal(released.Read(t, file), &entry)).To(gomega.Succeed())
		entries = append(entries, entry)
	}
	return entries
}
