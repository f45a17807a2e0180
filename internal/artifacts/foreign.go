package artifacts

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

var (
	entryContents = []string{recordName, inputsName, "bin", "charts", "crds", "image.tar", "manifests.yaml"}
	// areaContents is all that the store writes in the folder of a release.
	areaContents = map[string][]string{
		importedArea: entryContents,
		fetchedArea:  entryContents,
		workArea:     {"entry", "scratch"},
		refusedArea:  {"conda", "gomod", "upstream"},
	}
	errForeign = errors.New("kuberepro did not write it; move it away")
)

// checkOwn fails if deleting the folder of a release would take something else with it, as when the cache shares a folder.
func checkOwn(area, dir string) error {
	if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
		return fmt.Errorf("%s would be deleted, and %w", dir, errForeign)
	}
	items, _ := os.ReadDir(dir) // A missing folder holds nothing.
	for _, item := range items {
		// The hidden files are those of a file manager, or a refusal that was half written.
		litter := item.Name() == ".DS_Store" || area == refusedArea && item.Name()[0] == '.'
		if !litter && !slices.Contains(areaContents[area], item.Name()) {
			return fmt.Errorf("%s would be deleted, and %w", filepath.Join(dir, item.Name()), errForeign)
		}
	}
	return nil
}

// CheckExportTarget refuses a file that exists and is not an export.
func CheckExportTarget(file string) error {
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil || !info.Mode().IsRegular() || !isExport(file) {
		return fmt.Errorf("%s: %w, and it is not an export; choose another --output", file, fs.ErrExist)
	}
	return nil
}

func isExport(file string) bool {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return false
	}
	defer func() { _ = archive.Close() }()
	var record exportRecord
	return readJSON(archive, exportRecordName, &record) == nil && record.FormatVersion > 0
}
