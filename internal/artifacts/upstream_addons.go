package artifacts

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var addOnArchive = regexp.MustCompile(`^/charts/([\w-]+?)-v?\d+\.\d+[^/]*\.tgz$`)

// addOnsPart is an image that holds packaged charts under /charts.
func (u upstream) addOnsPart(job job) part {
	fetch := func(ctx context.Context, tagged string) (string, error) {
		image, origin, err := u.web.pullImage(ctx, job, filepath.Join(job.scratch, "image.tar"), tagged)
		if err != nil {
			return "", err
		}
		missing := slices.Clone(job.program.Charts)
		err = eachFile(image, func(file string, content io.Reader) (done bool, err error) {
			match := addOnArchive.FindStringSubmatch(file)
			if match == nil || !slices.Contains(missing, match[1]) {
				return false, nil
			}
			saved := filepath.Join(job.scratch, match[1]+".tgz")
			if err := writeFile(saved, content); err != nil {
				return false, err
			}
			name, err := saveChart(job.dir, saved, missing)
			missing = slices.DeleteFunc(missing, func(chart string) bool { return chart == name })
			return len(missing) == 0, err
		})
		if err != nil {
			return "", fmt.Errorf("%s: %w", tagged, err)
		}
		if len(missing) > 0 {
			return "", fmt.Errorf("%s holds no chart of %s", tagged, strings.Join(missing, " or "))
		}
		job.checked(checkedImage)
		return origin, nil
	}
	images := u.images(job.program.Image.Registries, job.fill(job.program.Image.Name))
	return part{name: "image", addresses: images, probe: u.web.probeManifest, fetch: fetch}
}
