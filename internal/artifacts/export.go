package artifacts

import (
	"archive/zip"
	"compress/flate"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/unpack"
)

const (
	exportFormatVersion = 1
	exportRecordName    = "export.json"
	exportLimit         = 64 << 30
	exportFiles         = 200_000
)

// exportRecord lists what an export holds. Each entry lies under its path in the cache.
type exportRecord struct {
	FormatVersion int      `json:"formatVersion"`
	Entries       []string `json:"entries"`
	// NodeImages name archives for the container engine.
	NodeImages []string `json:"nodeImages,omitempty"`
}

// Export writes entries, and the archives of node images, as one zip file.
func (s *Store) Export(to io.Writer, entries []Entry, nodeImages []string) error {
	record, files := exportRecord{FormatVersion: exportFormatVersion}, map[string]string{}
	for _, entry := range entries {
		folder, err := filepath.Rel(s.dir, entry.Dir)
		if err != nil {
			return err
		}
		record.Entries = append(record.Entries, folder)
		err = fs.WalkDir(os.DirFS(entry.Dir), ".", func(name string, item fs.DirEntry, err error) error {
			if err == nil && !item.IsDir() {
				files[path.Join(folder, name)] = filepath.Join(entry.Dir, name)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for i, image := range nodeImages {
		record.NodeImages = append(record.NodeImages, fmt.Sprintf("node-images/%d.tar", i+1))
		files[record.NodeImages[i]] = image
	}
	archive := zip.NewWriter(to)
	archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, flate.BestSpeed) })
	member, err := archive.Create(exportRecordName)
	if err == nil {
		err = json.NewEncoder(member).Encode(record)
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err == nil {
			err = addFile(archive, name, files[name])
		}
	}
	return errors.Join(err, archive.Close())
}

func addFile(archive *zip.Writer, name, from string) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	member, err := archive.Create(name)
	if err == nil {
		_, err = io.Copy(member, file)
	}
	return err
}

// Restore puts each entry of an export where it was in the other cache, and passes each node image to load.
func (s *Store) Restore(ctx context.Context, file string, load func(archive io.Reader) error) ([]Entry, error) {
	archive, err := unpack.Open(file, unpack.Limits{Bytes: exportLimit, Files: exportFiles})
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	var record exportRecord
	if err := readJSON(archive, exportRecordName, &record); err != nil {
		return nil, fmt.Errorf("%s was not made by `kuberepro artifacts export`: %w", file, err)
	}
	if record.FormatVersion > exportFormatVersion {
		return nil, fmt.Errorf("%s was made by a newer kuberepro; upgrade this one", file)
	}
	var restored []Entry
	for _, folder := range record.Entries {
		entry, err := s.restoreEntry(ctx, archive, folder)
		if err != nil {
			return restored, fmt.Errorf("%s: %s: %w", file, folder, err)
		}
		restored = append(restored, entry)
	}
	for _, name := range record.NodeImages {
		image, err := archive.Open(name)
		if err == nil {
			err = errors.Join(load(image), image.Close())
		}
		if err != nil {
			return restored, fmt.Errorf("%s: %s: %w", file, name, err)
		}
	}
	return restored, nil
}

func readJSON[T exportRecord | Entry](files fs.FS, name string, into *T) error {
	content, err := fs.ReadFile(files, name)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

func (s *Store) restoreEntry(ctx context.Context, archive *unpack.Archive, folder string) (entry Entry, err error) {
	if err := readJSON(archive, path.Join(folder, recordName), &entry); err != nil {
		return entry, err
	}
	release, err := version.Parse(entry.Version)
	filed := strings.TrimSuffix(entry.Name+declarationMark+entry.Declaration, declarationMark)
	err = errors.Join(err, s.checkName(entry.Name, release, declaredFolder.MatchString(filed)))
	if err != nil {
		return entry, err
	}
	if entry.FormatVersion > formatVersion {
		return entry, errNewerFormat
	}
	area := fetchedArea
	if entry.Source == Imported {
		area = importedArea
	}
	at := slices.IndexFunc(platforms(), func(p Platform) bool { return folder == path.Join(area, p.String(), filed, release.String()) })
	if at < 0 {
		return entry, fmt.Errorf("it cannot be used on %s; make the export on a machine of this kind", hostPlatform())
	}
	view := s.on(platforms()[at])
	view.declaration = entry.Declaration
	unlock, err := view.lock(ctx, entry.Name, entry.Version, func(string) {})
	if err != nil {
		return entry, err
	}
	defer unlock()
	// An import here would be lost, or would win over the entry without a word.
	if mine, err := verifiedEntry(view.path(importedArea, entry.Name, entry.Version)); err == nil && mine.Digest != entry.Digest {
		return entry, fmt.Errorf("another build is imported under this name; run `kuberepro artifacts remove %s=%s` first", entry.Name, entry.Version)
	}
	return view.build(area, entry, func(entry *Entry, _ string) error {
		if err := archive.Extract(folder, entry.Dir); err != nil {
			return err
		}
		if _, err := verifiedEntry(entry.Dir); err != nil {
			return errors.New("its files do not match their digest; export it again")
		}
		return nil
	})
}
