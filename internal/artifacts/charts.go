package artifacts

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
)

// chartsUnder finds the chart folders in a tree. Anything without one is returned as it is.
func chartsUnder(place string) []string {
	var charts []string
	_ = fs.WalkDir(os.DirFS(place), ".", func(path string, item fs.DirEntry, err error) error {
		if err == nil && item.IsDir() && exists(filepath.Join(place, path, chartutil.ChartfileName)) {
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

// saveChart unpacks a chart into the entry, if its name is among the wanted ones.
func saveChart(dir, path string, wanted []string) (name string, err error) {
	// A tree may hold many other charts, and some that do not load.
	if metadata, err := chartutil.LoadChartfile(filepath.Join(path, chartutil.ChartfileName)); err == nil && !slices.Contains(wanted, metadata.Name) {
		return metadata.Name, nil
	}
	loaded, err := loader.Load(path)
	if err != nil {
		return "", err
	}
	if !slices.Contains(wanted, loaded.Name()) {
		return loaded.Name(), nil
	}
	to := chartPath(dir, loaded.Name())
	if err := writeChart(to, loaded); err != nil {
		return "", err
	}
	return loaded.Name(), vendorNeighbours(to, path, loaded)
}

func writeChart(to string, loaded *chart.Chart) error {
	for _, file := range loaded.Raw {
		if err := writeFile(filepath.Join(to, file.Name), bytes.NewReader(file.Data)); err != nil {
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
		if !isDir(from) || !filepath.IsLocal(dependency.Name) {
			return fmt.Errorf("it lacks its dependency %s; run `helm dependency build` before you package it", dependency.Name)
		}
		neighbour, err := loader.Load(filepath.Join(from, relative))
		if err == nil {
			err = writeChart(filepath.Join(to, "charts", dependency.Name), neighbour)
		}
		if err != nil {
			return fmt.Errorf("its dependency %s: %w", dependency.Name, err)
		}
	}
	return nil
}
