package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/kuberepro/kuberepro/internal/suggest"
	"github.com/kuberepro/kuberepro/internal/version"
)

// Build names the files of a program that the user built.
type Build struct {
	// Binary is the executable, or a folder that holds all of the program's executables.
	Binary string
	// Charts are chart folders or archives, or folders in which to look for them.
	Charts []string
	// CRDs is a file or folder of CRDs. The default is the crds folder of a chart in a source tree.
	CRDs string
}

// Import copies a build into the store, where it wins over every source.
func (s *Store) Import(ctx context.Context, program string, release version.Version, build Build) (Entry, error) {
	if err := checkName(program, release); err != nil {
		return Entry{}, err
	}
	unlock, err := s.lock(ctx, program, release.String(), func(string) {})
	if err != nil {
		return Entry{}, err
	}
	defer unlock()
	entry := Entry{Name: program, Version: release.String(), Source: Imported}
	return s.build(importedShelf, entry, func(dir, _ string) (string, error) {
		err := errors.Join(importBinaries(dir, program, build.Binary), importCharts(dir, program, build.Charts))
		if err == nil {
			err = importCRDs(dir, program, build)
		}
		return filepath.Base(build.Binary), err
	})
}

func checkName(program string, release version.Version) error {
	if _, known := layouts[program]; !known {
		return suggest.Unknown("program", program, Programs())
	}
	if !release.Exact() {
		return fmt.Errorf("%s is a series; name one version, such as %s=1.2.3 or %[2]s=1.2.3-myfix", release, program)
	}
	return nil
}

func importBinaries(dir, program, from string) error {
	binaries := layouts[program].binaries
	if from == "" {
		return fmt.Errorf("%s needs --binary, with %s", program, strings.Join(binaries, ", "))
	}
	info, err := os.Stat(from)
	if err != nil {
		return fmt.Errorf("--binary: %w", err)
	}
	if !info.IsDir() && len(binaries) > 1 {
		return fmt.Errorf("--binary: %s has several executables; give the folder that holds %s", program, strings.Join(binaries, ", "))
	}
	for _, binary := range binaries {
		path := from
		if info.IsDir() {
			path = filepath.Join(from, binary)
		}
		if err := cmp.Or(checkExecutable(path), copyFile(binaryPath(dir, binary), path)); err != nil {
			return fmt.Errorf("--binary: %w", err)
		}
	}
	return nil
}

// checkExecutable accepts ELF, Mach-O and scripts.
func checkExecutable(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	start, err := io.ReadAll(io.LimitReader(file, 4))
	for _, magic := range []string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "#!"} {
		if strings.HasPrefix(string(start), magic) {
			return nil
		}
	}
	return cmp.Or(err, fmt.Errorf("%s is not an executable; if it is an archive, unpack it first", path))
}

func importCharts(dir, program string, places []string) error {
	missing := slices.Clone(layouts[program].charts)
	if len(missing) == 0 && len(places) > 0 {
		return fmt.Errorf("--chart: %s has no chart", program)
	}
	for _, place := range places {
		for _, path := range chartsUnder(place) {
			name, err := saveChart(dir, path, missing)
			if err != nil {
				return fmt.Errorf("--chart %s: %w", path, err)
			}
			missing = slices.DeleteFunc(missing, func(chart string) bool { return chart == name })
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s needs --chart, with the Helm chart named %s", program, strings.Join(missing, " and the one named "))
	}
	return nil
}

// chartsUnder finds the chart folders in a tree. Anything without one is returned as it is.
func chartsUnder(place string) []string {
	var charts []string
	_ = fs.WalkDir(os.DirFS(place), ".", func(path string, item fs.DirEntry, err error) error {
		if err == nil && item.IsDir() && exists(filepath.Join(place, path, "Chart.yaml")) {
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
	chart, err := loader.Load(path)
	if err != nil {
		return "", err
	}
	if !slices.Contains(wanted, chart.Name()) {
		return chart.Name(), nil
	}
	for _, file := range chart.Raw {
		if err := writeFile(filepath.Join(chartPath(dir, chart.Name()), file.Name), strings.NewReader(string(file.Data))); err != nil {
			return "", err
		}
	}
	return chart.Name(), nil
}

func importCRDs(dir, program string, build Build) error {
	from := build.CRDs
	if !layouts[program].separateCRDs {
		if from != "" {
			return fmt.Errorf("--crds: %s has no CRDs apart from its charts", program)
		}
		return nil
	}
	for _, place := range build.Charts {
		for _, chart := range chartsUnder(place) {
			if inSource := filepath.Join(chart, "crds"); from == "" && isDir(inSource) {
				from = inSource
			}
		}
	}
	if from == "" {
		return fmt.Errorf("%s needs --crds, because its packaged chart holds none", program)
	}
	if err := copyCRDs(dir, from); err != nil {
		return fmt.Errorf("--crds: %w", err)
	}
	return nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// List returns the entries for this platform, imported ones first.
func (s *Store) List() ([]Entry, error) {
	var entries []Entry
	var damaged []error
	for _, shelf := range []string{importedShelf, fetchedShelf} {
		for _, program := range Programs() {
			for _, release := range s.stored(program) {
				if dir := s.path(shelf, program, release.String()); exists(dir) {
					entry, err := readEntry(dir)
					if damaged = append(damaged, err); err == nil {
						entries = append(entries, entry)
					}
				}
			}
		}
	}
	return entries, errors.Join(damaged...)
}

// Remove forgets a version: its import if there is one, and otherwise its cached copy and any refusal.
func (s *Store) Remove(ctx context.Context, program string, release version.Version) error {
	if err := checkName(program, release); err != nil {
		return err
	}
	unlock, err := s.lock(ctx, program, release.String(), func(string) {})
	if err != nil {
		return err
	}
	defer unlock()
	if imported := s.path(importedShelf, program, release.String()); exists(imported) {
		return os.RemoveAll(imported)
	}
	fetched, refused := s.path(fetchedShelf, program, release.String()), s.path(refusedShelf, program, release.String())
	if !exists(fetched) && !exists(refused) {
		return fmt.Errorf("%s %s is not in the cache; `kuberepro artifacts list` shows what is", program, release)
	}
	return errors.Join(os.RemoveAll(fetched), os.RemoveAll(refused))
}
