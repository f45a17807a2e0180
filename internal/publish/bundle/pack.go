package bundle

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
)

// summaryFiles is the most that describe adds.
const summaryFiles = 5

// pack zips a folder. While that is too large it cuts the bulky files shorter. describe writes the page, bundle.json and ISSUE.md.
func pack(ctx context.Context, dir string, record *Record, limit int64, describe func() error) ([]byte, error) {
	cut := map[string]bool{}
	for _, keep := range []int{32 << 20, 8 << 20, 2 << 20, 512 << 10, 64 << 10, 0} {
		size, files, err := shorten(dir, keep, cut)
		if err != nil {
			return nil, err
		}
		record.Trimmed = nil
		if len(cut) > 0 {
			record.Trimmed = []string{fmt.Sprintf("%d logs, timelines and lists of objects were cut to their last %d KiB", len(cut), keep>>10)}
		}
		if size > unpackLimits.Bytes*9/10 || files > unpackLimits.Files-summaryFiles {
			continue
		}
		if err := cmp.Or(ctx.Err(), describe()); err != nil {
			return nil, err
		}
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		if err := errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close()); err != nil || int64(packed.Len()) <= limit {
			return packed.Bytes(), err
		}
	}
	return nil, fmt.Errorf("even without its logs the bundle is over %d MB; name the folder of one cell, under cells/", limit/1_000_000)
}

// bulky matches the files that may be cut short.
var bulky = regexp.MustCompile(`^cells/[^/]+/((logs|objects)/[^/]+|timeline\.jsonl)$`)

// shorten keeps the last whole lines of each bulky file, and the header of a timeline. It measures what is left.
func shorten(dir string, keep int, cut map[string]bool) (size uint64, files int, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, item fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := item.Info()
		files++
		if err != nil || item.IsDir() {
			return err
		}
		if !bulky.MatchString(name) || info.Size() <= int64(keep) {
			size += uint64(info.Size())
			return nil
		}
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		_, tail, _ := bytes.Cut(content[len(content)-keep:], []byte("\n"))
		if path.Ext(name) == ".jsonl" {
			header, _, _ := bytes.Cut(content, []byte("\n"))
			tail = bytes.Join([][]byte{header, tail}, []byte("\n"))
		}
		cut[name], size = true, size+uint64(len(tail))
		return os.WriteFile(filepath.Join(dir, name), tail, 0o644)
	})
	return size, files, err
}
