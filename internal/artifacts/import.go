package artifacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/manifests"
	"github.com/kuberepro/kuberepro/internal/artifacts/source/upstream"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Build names the files of a program that the user built.
type Build struct {
	// Binary is the executable, or a folder that holds all of the program's executables.
	Binary string
	// Charts are chart folders or archives, or folders in which to look for them.
	Charts []string
	// CRDs is a file or folder of CRDs. The default is the crds folder of a chart in a source tree.
	CRDs string
	// Image is an archive of the program's image, in place of Binary.
	Image string
}

// Import copies a build into the store, where it wins over every source.
func (s *Store) Import(ctx context.Context, name string, release version.Version, build Build) (Entry, error) {
	if err := cmp.Or(s.checkKnown(name), checkExact(name, release)); err != nil {
		return Entry{}, err
	}
	definition := s.catalog[name]
	image, err := build.openImage(definition)
	if err != nil {
		return Entry{}, fmt.Errorf("--image: %w", err)
	}
	key := s.key(name, release.String())
	key.Platform = build.platform(definition, image)
	unlock, err := s.Lock(ctx, key, nil)
	if err != nil {
		return Entry{}, err
	}
	defer unlock()
	return s.Fill(key, Imported, func(entry *Entry, _ string) error {
		entry.Origin = filepath.Base(cmp.Or(build.Binary, build.Image, "charts"))
		err := importCharts(entry.Dir, definition, build.Charts)
		if image == nil {
			err = errors.Join(importBinaries(entry.Dir, definition, build.Binary), err)
		} else if err == nil {
			err = upstream.SaveImage(entry.Dir, definition, image)
		}
		if err != nil {
			return err
		}
		return importCRDs(entry.Dir, definition, build)
	})
}

func (b Build) openImage(definition *program.Definition) (v1.Image, error) {
	switch {
	case b.Image == "":
		return nil, nil
	case definition.Image.Executable == "" || definition.Companions != nil:
		return nil, fmt.Errorf("%s is not imported as an image", definition.Name)
	case b.Binary != "":
		return nil, errors.New("the image holds the executable; drop --binary")
	}
	image, _, err := openArchive(b.Image, "")
	return image, err
}

// platform is the one that the build is for, which need not be this machine's.
func (b Build) platform(definition *program.Definition, image v1.Image) cache.Platform {
	if image != nil {
		if config, err := image.ConfigFile(); err == nil && slices.Contains(cache.Platforms(), cache.Platform{OS: config.OS, Arch: config.Architecture}) {
			return cache.Platform{OS: config.OS, Arch: config.Architecture}
		}
	}
	if binaries := definition.Executables; len(binaries) > 0 && files.IsDir(b.Binary) {
		return cache.PlatformOf(filepath.Join(b.Binary, binaries[0]))
	}
	return cache.PlatformOf(b.Binary)
}

func checkExact(name string, release version.Version) error {
	if !release.Exact() {
		return fmt.Errorf("%s is a series; name one version, such as %s=1.2.3 or %[2]s=1.2.3-myfix", release, name)
	}
	return nil
}

func importBinaries(dir string, definition *program.Definition, from string) error {
	binaries := definition.Executables
	switch {
	case len(binaries) == 0 && from == "":
		return nil
	case len(binaries) == 0:
		return fmt.Errorf("--binary: %s has no executable", definition.Name)
	case from == "":
		return fmt.Errorf("%s needs --binary, with %s", definition.Name, strings.Join(binaries, ", "))
	}
	info, err := os.Stat(from)
	if err != nil {
		return fmt.Errorf("--binary: %w", err)
	}
	if !info.IsDir() && len(binaries) > 1 {
		return fmt.Errorf("--binary: %s has several executables; give the folder that holds %s", definition.Name, strings.Join(binaries, ", "))
	}
	for _, binary := range binaries {
		path := from
		if info.IsDir() {
			path = filepath.Join(from, binary)
		}
		err := cache.CheckExecutable(path)
		if err == nil {
			err = files.Copy(cache.BinaryPath(dir, binary), path)
		}
		if err != nil {
			return fmt.Errorf("--binary: %w", err)
		}
	}
	return nil
}

func importCharts(dir string, definition *program.Definition, places []string) error {
	missing := slices.Clone(definition.NamedCharts())
	if missing == nil && definition.Role == program.Operator {
		return importInstallation(dir, definition, places)
	}
	if len(missing) == 0 && len(places) > 0 {
		return fmt.Errorf("--chart: %s has no chart", definition.Name)
	}
	wanted := definition.NamedCharts()
	// Any add-ons will do.
	if definition.Role == program.AddOns && len(places) > 0 {
		wanted, missing = nil, nil
	}
	for _, place := range places {
		for _, path := range manifests.ChartsUnder(place) {
			name, err := manifests.SaveChart(dir, path, wanted)
			if err != nil {
				return fmt.Errorf("--chart %s: %w", path, err)
			}
			missing = slices.DeleteFunc(missing, func(chart string) bool { return chart == name })
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s needs --chart, with the Helm chart named %s", definition.Name, strings.Join(missing, " and the one named "))
	}
	return nil
}

// importInstallation needs none for a definition that has files of its own.
func importInstallation(dir string, definition *program.Definition, places []string) error {
	if len(places) > 1 {
		return fmt.Errorf("--chart: %s takes one chart, kustomization, or file or folder of manifests", definition.Name)
	}
	for _, place := range places {
		if err := manifests.Save(dir, place); err != nil {
			return fmt.Errorf("--chart %s: %w", place, err)
		}
	}
	return nil
}

func importCRDs(dir string, definition *program.Definition, build Build) error {
	from := build.CRDs
	if !definition.HasCRDs() {
		if from != "" {
			return fmt.Errorf("--crds: %s has no CRDs apart from its charts", definition.Name)
		}
		return nil
	}
	for _, place := range build.Charts {
		for _, chart := range manifests.ChartsUnder(place) {
			if inSource := filepath.Join(chart, "crds"); from == "" && files.IsDir(inSource) {
				from = inSource
			}
		}
	}
	if from == "" {
		return fmt.Errorf("%s needs --crds, because its packaged chart holds none", definition.Name)
	}
	if err := manifests.SaveCRDs(dir, from); err != nil {
		return fmt.Errorf("--crds: %w", err)
	}
	return nil
}
