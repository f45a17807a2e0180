// Package manifests copies charts, kustomizations and manifests into the entries of the cache.
package manifests

import (
	"bytes"
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

// ChartsUnder finds the chart folders in a tree. Anything without one is returned as it is.
func ChartsUnder(place string) []string {
	var charts []string
	_ = fs.WalkDir(os.DirFS(place), ".", func(path string, item fs.DirEntry, err error) error {
		if err == nil && item.IsDir() && files.Exists(filepath.Join(place, path, chartutil.ChartfileName)) {
			charts = append(charts, filepath.Join(place, path))
			return fs.SkipDir
		}
		return nil
	})
	if len(charts) == 0 {
		return []string{place}
	}
	return charts
}

// SaveChart unpacks a chart into the entry, if its name is among the wanted ones and the entry has none of that name.
// With none named, every chart is wanted.
func SaveChart(dir, path string, wanted []string) (name string, err error) {
	isWanted := func(name string) bool {
		return (wanted == nil || slices.Contains(wanted, name)) && !files.Exists(cache.ChartPath(dir, name))
	}
	// A tree may hold many other charts, and some that do not load.
	if metadata, err := chartutil.LoadChartfile(filepath.Join(path, chartutil.ChartfileName)); err == nil && !isWanted(metadata.Name) {
		return metadata.Name, nil
	}
	loaded, err := loader.Load(path)
	if err != nil {
		return "", err
	}
	if !filepath.IsLocal(loaded.Name()) {
		return "", fmt.Errorf("%q cannot be the name of a chart", loaded.Name())
	}
	if !isWanted(loaded.Name()) {
		return loaded.Name(), nil
	}
	to := cache.ChartPath(dir, loaded.Name())
	if err := WriteChart(to, loaded); err != nil {
		return "", err
	}
	return loaded.Name(), vendorNeighbours(to, path, loaded)
}

// WriteChart unpacks a chart into a folder.
func WriteChart(to string, loaded *chart.Chart) error {
	for _, file := range loaded.Raw {
		if err := files.Write(filepath.Join(to, file.Name), bytes.NewReader(file.Data)); err != nil {
			return err
		}
	}
	return nil
}

// vendorNeighbours does what "helm dependency build" would for the dependencies that lie in the same source tree.
func vendorNeighbours(to, from string, loaded *chart.Chart) error {
	for _, dependency := range loaded.Metadata.Dependencies {
		relative, isNeighbour := strings.CutPrefix(dependency.Repository, "file://")
		if !isNeighbour || slices.ContainsFunc(loaded.Dependencies(), func(c *chart.Chart) bool { return c.Name() == dependency.Name }) {
			continue
		}
		if !files.IsDir(from) || !filepath.IsLocal(dependency.Name) {
			return fmt.Errorf("it lacks its dependency %s; run `helm dependency build` before you package it", dependency.Name)
		}
		neighbour, err := loader.Load(filepath.Join(from, relative))
		if err == nil {
			err = WriteChart(filepath.Join(to, "charts", dependency.Name), neighbour)
		}
		if err != nil {
			return fmt.Errorf("its dependency %s: %w", dependency.Name, err)
		}
	}
	return nil
}

// Save copies a chart, a kustomization, a folder of manifests or one file of them into an entry's folder.
func Save(dir, from string) error {
	if files.Exists(filepath.Join(from, chartutil.ChartfileName)) && files.IsDir(from) || strings.HasSuffix(from, ".tgz") {
		loaded, err := loader.Load(from)
		if err != nil {
			return err
		}
		to := cache.ChartPath(dir, program.Unnamed)
		if err := WriteChart(to, loaded); err != nil {
			return err
		}
		return vendorNeighbours(to, from, loaded)
	}
	if !files.IsDir(from) {
		return files.Copy(cache.ManifestsPath(dir), from)
	}
	all, err := In(from)
	if err != nil {
		return err
	}
	return files.Write(cache.ManifestsPath(dir), bytes.NewReader(all))
}

// IsKustomization reports whether a folder holds a kustomization.
func IsKustomization(folder string) bool {
	return files.Glob(folder, "[kK]ustomization", "kustomization.y*ml") != nil
}

// In builds the kustomization in a folder, or else joins its YAML files.
func In(folder string) (all []byte, err error) {
	if IsKustomization(folder) {
		built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder)
		if err != nil {
			return nil, err
		}
		return built.AsYaml()
	}
	names := files.Glob(folder, "*.y*ml")
	if len(names) == 0 {
		return nil, fmt.Errorf("%s holds no chart, kustomization or YAML file", filepath.Base(folder))
	}
	for _, name := range names {
		content, err := os.ReadFile(filepath.Join(folder, name))
		if err != nil {
			return nil, err
		}
		all = slices.Concat(all, []byte("\n---\n"), content)
	}
	return all, nil
}

// SaveCRDs copies a file of CRDs, or the manifests directly inside a folder, into an entry's folder.
func SaveCRDs(dir, from string) (err error) {
	if !files.IsDir(from) {
		return files.Copy(cache.CRDPath(dir, "crds.yaml"), from)
	}
	names := files.Glob(from, "*.y*ml")
	if len(names) == 0 {
		return fmt.Errorf("%s holds no YAML file", from)
	}
	for _, name := range names {
		err = cmp.Or(err, files.Copy(cache.CRDPath(dir, name), filepath.Join(from, name)))
	}
	return err
}
