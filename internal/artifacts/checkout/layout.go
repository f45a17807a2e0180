package checkout

import (
	"cmp"
	"errors"
	"fmt"
	"go/build"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	gomodule "golang.org/x/mod/module"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/manifests"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

// Locate returns the folder of a program's module in a checkout, and the program's definition.
// For one that names no module it is a copy, with the command and the files that the checkout's layout suggests.
func Locate(dir string, definition *program.Definition) (root string, located *program.Definition, err error) {
	root, module, err := findModule(dir, definition.Module.Path)
	if err != nil || definition.Module.Path != "" {
		return root, definition, err
	}
	located = new(*definition)
	located.Module.Command, err = findCommand(root, located.Executables[0], readDockerfile(root, module))
	if err == nil && located.Role == program.Operator && located.Files == nil {
		located.Module.Files = make([]string, 1)
		located.Module.Files[0], err = findInstallation(root, located.Name)
	}
	return root, located, err
}

// findModule returns the folder of a Go module, and its path. If the checkout has no go.mod of that module at its top, a subfolder may.
func findModule(dir, wanted string) (root, module string, err error) {
	unversioned := func(path string) string {
		prefix, _, _ := gomodule.SplitPathVersion(path)
		return prefix
	}
	var roots, modules []string
	for _, file := range files.Glob(dir, "go.mod", "*/go.mod", "*/*/go.mod") {
		content, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			return "", "", err
		}
		roots = append(roots, filepath.Join(dir, filepath.Dir(file)))
		modules = append(modules, modfile.ModulePath(content))
	}
	at := slices.IndexFunc(modules, func(module string) bool { return unversioned(module) == unversioned(wanted) })
	if at < 0 && wanted == "" {
		at = slices.IndexFunc(roots, func(root string) bool { return files.IsDir(filepath.Join(root, "config", "default")) })
	}
	switch {
	case len(roots) == 0:
		return "", "", errors.New("it holds no go.mod, and only Go is compiled; build it yourself, and use `kuberepro artifacts import`")
	case at < 0 && roots[0] != dir && len(roots) > 1:
		return "", "", fmt.Errorf("it holds the modules %s; name the folder of one", strings.Join(modules, ", "))
	}
	return roots[max(0, at)], modules[max(0, at)], nil
}

func isCommand(root, folder string) bool {
	found, _ := build.ImportDir(filepath.Join(root, folder), 0) // A file that does not parse is the compiler's to report.
	return found.IsCommand()
}

// findCommand takes the main package that the Dockerfile builds, or else the one where kubebuilder and Operator SDK put it.
func findCommand(root, name string, docker dockerfile) (string, error) {
	isNone := func(folder string) bool { return !isCommand(root, folder) }
	all := slices.DeleteFunc(append(files.Glob(root, "cmd/*"), "cmd", "."), isNone)
	usual := slices.DeleteFunc([]string{"cmd", ".", "cmd/manager", "cmd/operator", "cmd/controller-manager", "cmd/controller", "cmd/" + name, "cmd/" + filepath.Base(root)}, isNone)
	for _, build := range docker.builds {
		if build.folder != "" && (len(docker.builds) == 1 || build.output == path.Base(docker.program())) {
			return build.folder, nil
		}
	}
	if docker.builds != nil {
		usual = slices.DeleteFunc(usual, func(folder string) bool { return docker.buildOf(folder).folder == "" })
	}
	if len(all) == 1 {
		return all[0], nil
	} else if len(usual) > 0 {
		return usual[0], nil
	}
	return "", fmt.Errorf("it is not clear which main package to build (there are: %s); write a definition with module.command", cmp.Or(strings.Join(all, ", "), "none"))
}

var declaresDeployment = regexp.MustCompile(`(?m)^kind: *["']?Deployment\b`)

// findInstallation takes the kustomization that `make deploy` applies, or else the one chart or folder of manifests with a Deployment.
func findInstallation(root, name string) (string, error) {
	for _, folder := range []string{"config/installation", "config/default"} {
		if manifests.IsKustomization(filepath.Join(root, folder)) {
			return folder, nil
		}
	}
	var charts []string
	for _, file := range files.Glob(root, "Chart.yaml", "*/Chart.yaml", "*/*/Chart.yaml", "*/*/*/Chart.yaml") {
		loaded, err := loader.Load(filepath.Join(root, path.Dir(file)))
		if err != nil || slices.ContainsFunc(loaded.Templates, func(template *chart.File) bool { return declaresDeployment.Match(template.Data) }) {
			charts = append(charts, path.Dir(file))
		}
	}
	named := slices.DeleteFunc(slices.Clone(charts), func(chart string) bool {
		return len(charts) > 1 && path.Base(chart) != name && !strings.HasSuffix(chart, "operator")
	})
	if len(named) == 1 {
		return named[0], nil
	} else if len(charts) > 0 {
		return "", fmt.Errorf("it holds the charts %s; write a definition that names one under module.files", strings.Join(charts, ", "))
	}
	for _, folder := range []string{"deploy", "manifests", "config", "."} {
		if all, err := manifests.In(filepath.Join(root, folder)); err == nil && declaresDeployment.Match(all) {
			return folder, nil
		}
	}
	return "", errors.New("it holds no config/default, chart or folder of manifests with a Deployment; write a definition with module.files")
}
