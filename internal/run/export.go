package run

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

// Export does what Pull does, and then writes it all to one file that another machine can import. If anything is lacking it writes nothing.
func Export(ctx context.Context, p *plan.Plan, file string, progress func(Event)) error {
	if err := cache.CheckExportTarget(file); err != nil {
		return err
	}
	progress = orSilent(progress)
	all, err := pull(ctx, p, progress)
	if err != nil {
		return err
	}
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { _ = folder.Remove() }()
	entries := map[string]artifacts.Entry{}
	nodeImages := map[string]clusters.NodeImage{}
	for _, got := range all {
		for _, entry := range slices.Concat(slices.Collect(maps.Values(got.entries)), slices.Collect(maps.Values(got.earlier)), got.via, got.others) {
			if entry.Dir != "" {
				entries[entry.Dir] = entry
			}
		}
		nodeImages[got.nodeImage.Name] = got.nodeImage
	}
	var images []string
	for _, name := range slices.Sorted(maps.Keys(nodeImages)) {
		if engine, is := p.Backend.(clusters.EngineBackend); is && name != "" {
			images = append(images, filepath.Join(folder.Path, fmt.Sprint(len(images))))
			if err := engine.SaveNodeImage(ctx, nodeImages[name], images[len(images)-1]); err != nil {
				return err
			}
		}
	}
	sorted := slices.SortedFunc(maps.Values(entries), func(a, b artifacts.Entry) int { return cmp.Compare(a.Dir, b.Dir) })
	progress(Event{Task: file, Status: "writing"})
	defer progress(Event{Task: file, Status: "done", Done: true})
	return atomicfile.Stream(file, func(to io.Writer) error { return p.Store.Export(untilDone{ctx, to}, sorted, images) })
}

// untilDone fails once its context has ended.
type untilDone struct {
	ctx context.Context
	to  io.Writer
}

func (u untilDone) Write(data []byte) (int, error) {
	if err := context.Cause(u.ctx); err != nil {
		return 0, err
	}
	return u.to.Write(data)
}
