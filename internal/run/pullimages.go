package run

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/sys/jsontree"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
	"github.com/kuberepro/kuberepro/reports"
)

// imageStore returns the store of the images that pods name, or nil if the backend's nodes pull none through the harness.
func (s *supplier) imageStore() *artifacts.Store {
	if engine, is := s.Backend.(clusters.EngineBackend); is {
		return s.Store.ForLinux(engine.Architecture())
	}
	return nil
}

// images returns the value of cell.Spec.Images. It obtains each image once in a run, and none without the user's consent.
func (s *supplier) images() func(context.Context, string) (artifacts.Entry, error) {
	store := s.imageStore()
	if store == nil {
		return nil
	}
	return func(ctx context.Context, image string) (artifacts.Entry, error) {
		if s.Confined {
			return artifacts.Entry{}, fmt.Errorf("the image %s is no placeholder, and the scenario comes from someone else; give --yes", image)
		}
		got := s.once(ctx, "image "+image, "image "+image, func(report func(string)) (result supplied) {
			result.entry, result.err = store.Image(ctx, image, report)
			return result
		})
		return got.entry, got.err
	}
}

// fetchImages obtains the images that a cell is known to need: those in its steps and its operators' definitions, and
// those that it pulled when it last ran. The error names each one in its steps that cannot be had.
func (s *supplier) fetchImages(ctx context.Context, planned *plan.Cell) (entries []artifacts.Entry, lacking error) {
	obtain := s.images()
	if obtain == nil || planned.Skip != "" {
		return nil, nil
	}
	named := imagesIn(planned.Script)
	earlier, _ := s.Store.Derived().Get(imagesKey(planned))
	optional := strings.Fields(string(earlier))
	for _, need := range planned.Needs {
		if len(need.Acceptable) > 0 {
			optional = append(optional, need.Program.PodImages(need.Acceptable[0].String())...)
		}
	}
	for _, image := range slices.Concat(named, optional) {
		if entry, err := obtain(ctx, image); err == nil {
			entries = append(entries, entry)
		} else if slices.Contains(named, image) && !cell.AboutMissingImage(planned.Script, err) {
			lacking = errors.Join(lacking, err)
		}
	}
	return entries, lacking
}

func imagesKey(planned *plan.Cell) memo.Key {
	return memo.KeyOf("images", []byte(planned.Script.Fingerprint()), fmt.Append(nil, planned.Versions))
}

// rememberImages records what a cell pulled, since only a run shows which images its operators and webhooks choose.
func (s *supplier) rememberImages(planned *plan.Cell, result cell.Result) {
	if s.imageStore() == nil || result.Err != nil && result.Images == nil {
		return
	}
	earlier, _ := s.Store.Derived().Get(imagesKey(planned))
	names := strings.Fields(string(earlier))
	for _, image := range result.Images {
		names = append(names, artifacts.ImageName(image))
	}
	s.Store.Derived().Put(imagesKey(planned), []byte(strings.Join(slices.Compact(slices.Sorted(slices.Values(names))), " ")))
}

// imagesUnknown reports whether a cell's programs may choose images that no run has shown yet.
func (s *supplier) imagesUnknown(planned *plan.Cell) bool {
	if s.imageStore() == nil || planned.Skip != "" {
		return false
	}
	_, hasRun := s.Store.Derived().Get(imagesKey(planned))
	return !hasRun && slices.ContainsFunc(planned.Needs, func(need plan.Need) bool {
		return need.Program.Role == program.Operator || need.Program.Role == program.Provider || need.Program.Name == "helm"
	})
}

// imagesReplaced reports whether the cache now holds another image under a name than the one that a cell ran.
func (s *supplier) imagesReplaced(ran []reports.Artifact) bool {
	return slices.ContainsFunc(ran, func(image reports.Artifact) bool {
		name := artifacts.ImageName(image)
		return name == "" || s.imageStore() == nil || s.imageStore().ImageDigest(name) != image.Digest
	})
}

// imagesIn lists the real images of the containers in a script's manifests, and of its kubectl commands.
func imagesIn(script *scenario.Script) (images []string) {
	for _, step := range script.Steps {
		for _, manifest := range step.Sent() {
			for key, fields := range jsontree.All[map[string]any]("", manifest.Object.Object) {
				if image, is := fields["image"].(string); is && (key == "containers" || key == "initContainers") {
					images = append(images, image)
				}
			}
		}
		if step.Command != nil {
			for _, match := range imageFlag.FindAllStringSubmatch(strings.Join(step.Command.Written, " "), -1) {
				images = append(images, match[1])
			}
		}
	}
	return slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(images))), func(image string) bool {
		return image == "" || placeholder.Is(image) || strings.Contains(image, "${{")
	})
}

var imageFlag = regexp.MustCompile(` --image[= ](\S+)`)
