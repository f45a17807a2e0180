package cache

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

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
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
func (c Cache) Export(to io.Writer, entries []Entry, nodeImages []string) error {
	record, paths := exportRecord{FormatVersion: exportFormatVersion}, map[string]string{}
	for _, entry := range entries {
		folder, outside := filepath.Rel(string(c), entry.Dir)
		names, err := files.Under(entry.Dir)
		if err := errors.Join(outside, err); err != nil {
			return err
		}
		record.Entries = append(record.Entries, folder)
		for _, name := range names {
			paths[path.Join(folder, name)] = filepath.Join(entry.Dir, name)
		}
	}
	for i, image := range nodeImages {
		record.NodeImages = append(record.NodeImages, fmt.Sprintf("node-images/%d.tar", i+1))
		paths[record.NodeImages[i]] = image
	}
	archive := zip.NewWriter(to)
	archive.RegisterCompressor(zip.Deflate, func(to io.Writer) (io.WriteCloser, error) { return flate.NewWriter(to, flate.BestSpeed) })
	member, err := archive.Create(exportRecordName)
	if err == nil {
		err = json.NewEncoder(member).Encode(record)
	}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		if err == nil {
			member, err = archive.Create(name)
		}
		if err == nil {
			err = files.CopyTo(member, paths[name])
		}
	}
	return errors.Join(err, archive.Close())
}

// CheckExportTarget refuses a file that exists and is not an export.
func CheckExportTarget(file string) error {
	info, err := os.Lstat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && info.Mode().IsRegular() {
		if archive, record, err := openExport(file); err == nil && archive.Close() == nil && record.FormatVersion > 0 {
			return nil
		}
	}
	return fmt.Errorf("%s: %w, and it is not an export; choose another --output", file, fs.ErrExist)
}

func openExport(file string) (archive *unpack.Archive, record exportRecord, err error) {
	archive, err = unpack.Open(file, unpack.Limits{Bytes: exportLimit, Files: exportFiles})
	if err != nil {
		return nil, record, err
	}
	if err := readJSON(archive, exportRecordName, &record); err != nil {
		return nil, record, errors.Join(fmt.Errorf("%s was not made by `kuberepro artifacts export`: %w", file, err), archive.Close())
	}
	return archive, record, nil
}

// Restore puts each entry of an export where it was in the other cache, and passes each node image to load.
func (c Cache) Restore(ctx context.Context, file string, load func(archive io.Reader) error) ([]Entry, error) {
	archive, record, err := openExport(file)
	if err != nil {
		return nil, err
	}
	defer func() { _ = archive.Close() }()
	if record.FormatVersion > exportFormatVersion {
		return nil, fmt.Errorf("%s was made by a newer kuberepro; upgrade this one", file)
	}
	var restored []Entry
	for _, folder := range record.Entries {
		entry, err := c.restoreEntry(ctx, archive, folder)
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

func readJSON[T exportRecord | Entry](archive fs.FS, name string, into *T) error {
	content, err := fs.ReadFile(archive, name)
	if err != nil {
		return err
	}
	return json.Unmarshal(content, into)
}

func (c Cache) restoreEntry(ctx context.Context, archive *unpack.Archive, folder string) (entry Entry, err error) {
	if err := readJSON(archive, path.Join(folder, recordName), &entry); err != nil {
		return entry, err
	}
	if entry.FormatVersion > formatVersion {
		return entry, ErrNewerFormat
	}
	key, valid := parseKey(folder)
	if !valid || key != (Key{key.Platform, entry.Name, entry.Version, entry.Declaration}) {
		return entry, fmt.Errorf("it cannot be used on %s; make the export on a machine of this kind", Host())
	}
	unlock, err := c.Lock(ctx, key, nil)
	if err != nil {
		return entry, err
	}
	defer unlock()
	// An import here would be lost, or would win over the entry without a word.
	if mine, err := ReadVerified(c.Path(Imports, key)); err == nil && mine.Digest != entry.Digest {
		return entry, fmt.Errorf("another build is imported under this name; run `kuberepro artifacts remove %s=%s` first", entry.Name, entry.Version)
	}
	return c.Fill(key, entry.Source, func(entry *Entry, _ string) (err error) {
		if err := archive.Extract(folder, entry.Dir); err != nil {
			return err
		}
		if *entry, err = ReadVerified(entry.Dir); err != nil {
			return errors.New("its files do not match their digest; export it again")
		}
		return nil
	})
}
