// Package stamp says which version of kuberepro is running, and which ones ran the cells of a result.
package stamp

import (
	"cmp"
	"path"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/kuberepro/kuberepro/reports"
)

const (
	module = "github.com/kuberepro/kuberepro"
	// devel is Go's own word for a build without a version.
	devel = "(devel)"
	// Unknown stands for a kuberepro that did not record its version.
	Unknown = "unknown"
)

// linked is set by the linker, to what hack/version prints.
var linked string

// Version is kuberepro's module version, also when another program imports it.
var Version = sync.OnceValue(func() string {
	build, _ := debug.ReadBuildInfo()
	return cmp.Or(linked, moduleVersion(build), folderVersion(), devel)
})

func moduleVersion(build *debug.BuildInfo) string {
	if build == nil {
		return ""
	}
	for _, used := range append([]*debug.Module{&build.Main}, build.Deps...) {
		if used.Path == module {
			return cmp.Or(used.Replace, used).Version
		}
	}
	return ""
}

// folderVersion reads the name of the module's folder in Go's cache, since a test binary does not list its dependencies.
func folderVersion() string {
	_, file, _, _ := runtime.Caller(0)
	folder := path.Base(strings.TrimSuffix(path.Dir(file), "/internal/sys/stamp"))
	if _, version, found := strings.Cut(folder, "@v"); found {
		return "v" + version
	}
	return ""
}

// Of lists the versions that ran these cells. It is empty if none of them is known.
func Of(cells []reports.Cell) string {
	var versions []string
	for _, cell := range cells {
		if version := cmp.Or(cell.Kuberepro, Unknown); !cell.Missing && !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	if slices.Equal(versions, []string{Unknown}) {
		return ""
	}
	slices.Sort(versions)
	return strings.Join(versions, ", ")
}

// Fresh gives this version to each cell that has none, and sets the version of the results from their cells.
func Fresh(results reports.Results) reports.Results {
	results.Cells = slices.Clone(results.Cells)
	for i, cell := range results.Cells {
		results.Cells[i].Kuberepro = cmp.Or(cell.Kuberepro, Version())
	}
	results.Kuberepro = Of(results.Cells)
	if len(results.Cells) == 0 {
		results.Kuberepro = Version()
	}
	return results
}
