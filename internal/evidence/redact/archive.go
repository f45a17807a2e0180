package redact

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

// maxArchiveDepth is how many archives inside archives are opened, such as a chart in a chart.
const maxArchiveDepth = 2

// unsearchable takes the place of an archive that cannot be opened.
const unsearchable = prefix + "archive\n"

// isArchive tells gzip, zip, xz, bzip2 and zstd by their first bytes.
func isArchive(content string) bool {
	return slices.ContainsFunc([]string{"\x1f\x8b", "PK\x03\x04", "\xfd7zXZ", "BZh9", "\x28\xb5\x2f\xfd"}, func(magic string) bool {
		return strings.HasPrefix(content, magic)
	})
}

// repack passes each file of a gzip or tar.gz archive through change. The archive stays as it is unless a file changes.
func (r *Redactor) repack(name, packed string, change func(name, text string) string) string {
	content, err := gunzip([]byte(packed))
	if err != nil || r.archiveDepth == maxArchiveDepth {
		return unsearchable
	}
	r.archiveDepth++
	defer func() { r.archiveDepth-- }()
	changed := false
	changeFile := func(name string, content []byte) string {
		before := string(Text(content))
		after := change(name, before)
		changed = changed || after != before
		return after
	}
	unpacked := ""
	if _, notTar := tar.NewReader(bytes.NewReader(content)).Next(); notTar != nil {
		unpacked = changeFile(strings.TrimSuffix(name, ".gz"), content)
	} else if unpacked, err = changeTar(name, string(content), changeFile); err != nil {
		return unsearchable
	}
	if !changed {
		return packed
	}
	return compress(unpacked)
}

func changeTar(name, archive string, change func(name string, content []byte) string) (string, error) {
	var out strings.Builder
	reader, writer := tar.NewReader(strings.NewReader(archive)), tar.NewWriter(&out)
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			err = writer.Close()
			return out.String(), err
		} else if err != nil {
			return "", err
		}
		// A sparse file may claim any size.
		content, readErr := io.ReadAll(io.LimitReader(reader, int64(len(archive))))
		text := change(name+"/"+header.Name, content)
		header.Size = int64(len(text))
		headerErr := writer.WriteHeader(header)
		if _, err := io.WriteString(writer, text); err != nil || readErr != nil || headerErr != nil {
			return "", errors.Join(readErr, headerErr, err)
		}
	}
}
