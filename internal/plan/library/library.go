// Package library finds scenarios, built in or in folders, and loads and checks them.
package library

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/scenarios"
)

// Names lists the built-in scenarios.
func Names() []string { return scenarioFolders(scenarios.Files()) }

// Load takes names of built-in scenarios, or folders. With none it loads every built-in one.
func Load(names []string) ([]*scenario.Scenario, error) { return Loader{}.Load(names) }

// Loader holds the options for loading scenarios.
type Loader struct {
	// WorkOut derives the definition of a program from its checkout.
	WorkOut map[string]func() ([]byte, error)
	// KnownOnly loads just enough to look up known behaviour, which is much quicker.
	KnownOnly bool
}

// Load takes names of built-in scenarios, or folders. With none it loads every built-in one.
func (l Loader) Load(names []string) ([]*scenario.Scenario, error) {
	builtIn := Names()
	if len(names) == 0 {
		names = builtIn
	}
	var all []*scenario.Scenario
	for _, name := range names {
		found, err := l.loadNamed(name, builtIn)
		if err != nil {
			return nil, err
		}
		for _, s := range found {
			at := slices.IndexFunc(all, func(other *scenario.Scenario) bool { return other.Name == s.Name })
			if at < 0 {
				all = append(all, s)
			} else if all[at].Digest != s.Digest {
				return nil, fmt.Errorf("%s: another selected scenario is also named %s; rename one of them", name, s.Name)
			}
		}
	}
	return all, nil
}

func scenarioFolders(parent fs.FS) []string {
	folders, _ := fs.Glob(parent, "*/scenario.y*ml") // A misnamed scenario.yml gets an error, and is not passed over.
	for i, file := range folders {
		folders[i] = filepath.Dir(file)
	}
	return folders
}

// loadNamed loads a built-in scenario, a folder, or each scenario in the subfolders of a folder.
func (l Loader) loadNamed(name string, builtIn []string) (found []*scenario.Scenario, _ error) {
	if slices.Contains(builtIn, name) {
		s, err := l.builtIn(name)
		return []*scenario.Scenario{s}, err
	}
	folders, err := findFolders(name, builtIn)
	for _, folder := range folders {
		s, failure := l.loadFolder(folder)
		if err = errors.Join(err, failure); failure == nil {
			found = append(found, s)
		}
	}
	return found, err
}

func findFolders(name string, builtIn []string) ([]string, error) {
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !strings.Contains(name, "/"):
		return nil, suggest.Unknown("scenario", name, builtIn)
	case err != nil:
		return nil, fmt.Errorf("%w; name a built-in scenario, or a folder that holds %s", err, scenario.FileName)
	case !info.IsDir() && filepath.Base(name) != scenario.FileName:
		return nil, fmt.Errorf("%s is not a scenario; put it in a folder of its own as %s, and name that folder", name, scenario.FileName)
	case !info.IsDir():
		name = filepath.Dir(name)
	}
	folders := scenarioFolders(os.DirFS(name))
	if HoldsScenario(name) || len(folders) == 0 {
		folders = []string{"."}
	}
	for i, folder := range folders {
		folders[i] = filepath.Join(name, folder)
	}
	return folders, nil
}

// HoldsScenario reports whether a folder is a scenario.
func HoldsScenario(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, scenario.FileName))
	return err == nil
}

// BuiltIn loads a scenario that comes with kuberepro.
func BuiltIn(name string) (*scenario.Scenario, error) { return Loader{}.builtIn(name) }

func (l Loader) builtIn(name string) (*scenario.Scenario, error) {
	files, err := fs.Sub(scenarios.Files(), name)
	if err != nil {
		return nil, err
	}
	s, err := scenario.Load(scenario.Source{Files: files, Label: name, WorkOut: l.WorkOut, KnownOnly: l.KnownOnly}, step.Verbs())
	if err != nil || !HoldsScenario(name) {
		return s, err
	}
	// Someone who edits a copy must not get the verdict of the original.
	if local, err := l.loadFolder(name); err != nil || local.Digest != s.Digest {
		return nil, fmt.Errorf("%s is both a built-in scenario and a different folder here; write ./%[1]s for the folder, or run from elsewhere", name)
	}
	return s, nil
}

func (l Loader) loadFolder(dir string) (*scenario.Scenario, error) {
	// The system resolves "..", so that it leads where it would in a shell.
	return l.loadSharing(dir, func(shared string) fs.FS { return os.DirFS(dir + "/" + shared) })
}

// Alone loads a stranger's scenario, which may read no file outside its folder.
func Alone(dir string) (*scenario.Scenario, error) { return Loader{}.loadSharing(dir, nil) }

func (l Loader) loadSharing(dir string, shared func(string) fs.FS) (*scenario.Scenario, error) {
	// A root follows no link out of the folder.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = root.Close() }()
	return scenario.Load(scenario.Source{Files: root.FS(), Label: dir, Shared: shared, WorkOut: l.WorkOut, KnownOnly: l.KnownOnly}, step.Verbs())
}
