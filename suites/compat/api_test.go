// Package compat_test holds today's code to what each release offered and wrote.
package compat_test

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/kuberepro/kuberepro/internal/testkit/released"
)

const apiFile = "api.txtar"

// removed lists, by package, the released names that were removed on purpose. CHANGELOG.md has the upgrade step for each.
var removed = map[string][]string{
	"github.com/kuberepro/kuberepro/harness": {
		"Artifacts", "Build", "ImportArtifact", "ImportExport", "PruneArtifacts", "RemoveArtifact", "(*Plan).Export",
		"Examination", "Examine", "NewReplay", "Replay", "(*Plan).Releases", "Schema", "(*Plan).Shrink", "Shrunk",
	},
}

func TestReleasedAPI(t *testing.T) {
	released.Each(t, func(t *testing.T, release released.Release) {
		if released.Recording() {
			release.Record(t, apiFile, exportedAPI(t))
		}
		fset := token.NewFileSet()
		paths, files := parseAPI(t, fset, release)
		today := loadTypes(t, slices.Concat(paths, importsOf(files)))
		for i, path := range paths {
			current, err := today.Import(path)
			if err != nil {
				t.Error(err)
				continue
			}
			// A type that is gone from one package also shows here, in the declarations that use it.
			config := types.Config{Importer: today, IgnoreFuncBodies: true, Error: func(err error) { t.Error(err) }}
			old, err := config.Check(path, fset, files[i:i+1], nil)
			if err != nil {
				continue
			}
			for _, change := range apidiff.Changes(old, current).Changes {
				if name, is := strings.CutSuffix(change.Message, ": removed"); is && slices.Contains(removed[path], name) {
					continue
				}
				// A fresh record must equal the code, or it has left something out.
				if !change.Compatible || released.Recording() {
					t.Errorf("%s: %s", path, change.Message)
				}
			}
		}
	})
}

func exportedAPI(t *testing.T) []byte {
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedFiles, Dir: released.Root(t)}, "./...")
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	var paths []string
	for _, pkg := range all {
		if pkg.Name != "main" && len(pkg.GoFiles) > 0 && !slices.Contains(strings.Split(pkg.PkgPath, "/"), "internal") {
			paths = append(paths, pkg.PkgPath)
		}
	}
	slices.Sort(paths)
	today := loadTypes(t, paths)
	var archive txtar.Archive
	for _, path := range paths {
		pkg, err := today.Import(path)
		gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
		source, err := declarations(pkg)
		gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
		archive.Files = append(archive.Files, txtar.File{Name: path, Data: source})
	}
	return txtar.Format(&archive)
}

func parseAPI(t *testing.T, fset *token.FileSet, release released.Release) (paths []string, files []*ast.File) {
	g := gomega.NewWithT(t)
	for _, member := range txtar.Parse(released.Read(t, release.Path(apiFile))).Files {
		file, err := parser.ParseFile(fset, member.Name, member.Data, 0)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		paths = append(paths, member.Name)
		files = append(files, file)
	}
	g.Expect(files).NotTo(gomega.BeEmpty())
	return paths, files
}

func importsOf(files []*ast.File) (paths []string) {
	for _, file := range files {
		for _, spec := range file.Imports {
			path, _ := strconv.Unquote(spec.Path.Value) // The parser has checked it.
			paths = append(paths, path)
		}
	}
	return paths
}

// loaded holds today's packages by their paths.
type loaded map[string]*packages.Package

// loadTypes takes the types from the build cache.
func loadTypes(t *testing.T, paths []string) loaded {
	all, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes, Dir: released.Root(t)}, paths...)
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	byPath := loaded{}
	for _, pkg := range all {
		byPath[pkg.ID] = pkg
	}
	return byPath
}

func (l loaded) Import(path string) (*types.Package, error) {
	pkg := l[path]
	if pkg == nil {
		return nil, fmt.Errorf("the package %s is gone", path)
	}
	if len(pkg.Errors) > 0 {
		return nil, fmt.Errorf("the package %s is gone or broken: %w", path, pkg.Errors[0])
	}
	return pkg.Types, nil
}
