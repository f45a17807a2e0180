package artifact

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"slices"

	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/version"
)

// chartedRelease says where a project publishes a program that users install with Helm.
type chartedRelease struct {
	repository string
	// image is tagged with the version, and holds the executable at binaryInImage.
	image, binaryInImage string
	// downloads holds vVERSION/crdsAsset, for a project that publishes its CRDs apart.
	downloads, crdsAsset string
}

// chartIndex is the part of a Helm repository's index.yaml that is needed to download a chart.
type chartIndex struct {
	Entries map[string][]indexedChart `json:"entries"`
}

type indexedChart struct {
	Version string   `json:"version"`
	Digest  string   `json:"digest"`
	URLs    []string `json:"urls"`
}

func (u upstream) readChartIndex(ctx context.Context, program string) (index chartIndex, releases []version.Version, err error) {
	address := u.charted[program].repository + "/index.yaml"
	body, err := u.web.text(ctx, address)
	if err != nil {
		return index, nil, err
	}
	if err := yaml.Unmarshal(body, &index); err != nil {
		return index, nil, fmt.Errorf("%s is not a Helm index: %w", withoutPassword(address), err)
	}
	var versions []string
	for _, chart := range index.Entries[layouts[program].charts[0]] {
		versions = append(versions, chart.Version)
	}
	return index, version.ParseReleases(versions), nil
}

func (u upstream) fetchCharted(ctx context.Context, job job) (string, error) {
	if job.version.Untagged() {
		return "", fmt.Errorf("has only releases, and %s is a commit", job.version)
	}
	published := u.charted[job.program]
	job.report("reading the Helm repository")
	index, releases, err := u.readChartIndex(ctx, job.program)
	if err != nil {
		return "", err
	}
	for _, name := range layouts[job.program].charts {
		at := slices.IndexFunc(index.Entries[name], func(c indexedChart) bool { return c.Version == job.version.String() && len(c.URLs) > 0 })
		if at < 0 {
			return "", notListed(job.version, releases)
		}
		if err := u.fetchChart(ctx, job, name, index.Entries[name][at]); err != nil {
			return "", err
		}
	}
	if published.crdsAsset != "" {
		// No checksum is published for this file.
		address := fmt.Sprintf("%s/v%s/%s", published.downloads, job.version, published.crdsAsset)
		save := func(body io.Reader) error { return writeFile(filepath.Join(crdsPath(job.dir), "crds.yaml"), body) }
		if err := u.web.get(ctx, address, job.report, save); err != nil {
			return "", err
		}
	}
	return extractFromImage(ctx, job, published.image+":"+job.version.String(), published.binaryInImage)
}

func (u upstream) fetchChart(ctx context.Context, job job, name string, chart indexedChart) error {
	repository, err := url.Parse(u.charted[job.program].repository + "/")
	if err != nil {
		return err
	}
	address, err := repository.Parse(chart.URLs[0])
	if err != nil {
		return err
	}
	archive := filepath.Join(job.scratch, name+".tgz")
	if err := u.web.checked(ctx, archive, address.String(), cmp.Or(chart.Digest, "none"), job.report); err != nil {
		return err
	}
	found, err := saveChart(job.dir, archive, []string{name})
	if err == nil && found != name {
		err = fmt.Errorf("%s holds the chart %s", withoutPassword(address.String()), found)
	}
	return err
}
