package artifacts

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/kuberepro/kuberepro/internal/model/program"
)

// saveInstallation takes a chart, a kustomization, a folder of manifests or one file of them.
func saveInstallation(dir, from string) error {
	if exists(filepath.Join(from, chartutil.ChartfileName)) && isDir(from) || strings.HasSuffix(from, ".tgz") {
		loaded, err := loader.Load(from)
		if err != nil {
			return err
		}
		to := chartPath(dir, program.Unnamed)
		if err := writeChart(to, loaded); err != nil {
			return err
		}
		return vendorNeighbours(to, from, loaded)
	}
	if !isDir(from) {
		return copyFile(manifestsPath(dir), from)
	}
	manifests, err := manifestsIn(from)
	if err != nil {
		return err
	}
	return writeFile(manifestsPath(dir), bytes.NewReader(manifests))
}

func isKustomization(folder string) bool {
	return globs(folder, "[kK]ustomization", "kustomization.y*ml") != nil
}

func manifestsIn(folder string) (all []byte, err error) {
	if isKustomization(folder) {
		built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), folder)
		if err != nil {
			return nil, err
		}
		return built.AsYaml()
	}
	names, _ := fs.Glob(os.DirFS(folder), "*.y*ml") // The pattern is valid.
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
