package program

import (
	"maps"
	"slices"
	"strings"
)

// LocalRegistry is in the names of images that the harness makes. It cannot exist, so nothing is ever pulled in their place.
const LocalRegistry = "kuberepro.invalid"

// Tag turns a release into an image's tag, which cannot hold a plus sign.
func Tag(release string) string { return strings.ReplaceAll(release, "+", "_") }

// ImagePlaceholders fills {registry} and {tag} in the fields under pod.
func ImagePlaceholders(release string) *strings.Replacer {
	return strings.NewReplacer("{registry}", LocalRegistry, "{tag}", Tag(release))
}

// PodImages lists the published images that a release of an operator puts into other pods.
func (d *Definition) PodImages(release string) (images []string) {
	for _, image := range slices.Concat(d.Pod.Images, slices.Sorted(maps.Values(d.Pod.StandIns))) {
		if !strings.Contains(image, "{registry}") {
			images = append(images, ImagePlaceholders(release).Replace(image))
		}
	}
	return images
}
