package outdir

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
)

const (
	// recordFile lists what kuberepro wrote. After its header, it gains a line whenever a cell or the reports have been written.
	recordFile    = ".kuberepro-files.jsonl"
	formatVersion = 1
	// anyContent stands for the digest of a log, which is large, and grows for as long as a cluster is kept.
	anyContent = "any"
)

// digests maps the paths of files to the SHA-256 of their content.
type digests map[string]string

type recordLine struct {
	FormatVersion int `json:"formatVersion,omitempty"`
	// Of is the ID of a cell, or top.
	Of    string  `json:"of,omitempty"`
	Files digests `json:"files,omitempty"`
}

// digestOf returns the SHA-256 of a file, or "" if it is missing, unreadable or not a regular file.
func digestOf(path string) string {
	if !isPlainFile(path) {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); errors.Join(err, file.Close()) != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// digestFiles returns the files of a cell, or of top, as they are now.
func digestFiles(dir, part string) digests {
	files := digests{}
	for _, name := range plainFiles(dir, part) {
		if strings.HasPrefix(name, logsFolder+"/") {
			files[name] = anyContent
		} else if digest := digestOf(pathIn(dir, part, name)); digest != "" {
			files[name] = digest
		}
	}
	return files
}

func readRecord(file string) (map[string]digests, error) {
	recorded := map[string]digests{}
	if !exists(file) {
		return recorded, nil
	}
	if !isPlainFile(file) {
		return nil, fmt.Errorf("%s is not a plain file; %s", file, adviceToMove)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	first, rest, _ := bytes.Cut(content, []byte("\n"))
	var header recordLine
	if json.Unmarshal(first, &header) != nil || header.FormatVersion < 1 {
		return nil, fmt.Errorf("%s is not kuberepro's list of the files that it wrote; %s", file, adviceToMove)
	} else if header.FormatVersion > formatVersion {
		return nil, fmt.Errorf("%s has format %d, and this kuberepro reads up to %d; upgrade it, or choose another --out", file, header.FormatVersion, formatVersion)
	}
	for text := range bytes.Lines(rest) {
		// A line that a crash cut off counts as none.
		var line recordLine
		if json.Unmarshal(text, &line) == nil {
			recorded[line.Of] = line.Files
		}
	}
	return recorded, nil
}

func (f *Folder) record(part string) digests {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.recorded[part]
}

func (f *Folder) addToRecord(written map[string]digests) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	maps.Copy(f.recorded, written)
	path := f.path(top, recordFile)
	if !exists(path) {
		if err := atomicfile.Write(path, encodeLine(recordLine{FormatVersion: formatVersion})); err != nil {
			return err
		}
	}
	var lines []byte
	for _, part := range slices.Sorted(maps.Keys(written)) {
		lines = append(lines, encodeLine(recordLine{Of: part, Files: written[part]})...)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}

func encodeLine(line recordLine) []byte {
	encoded, _ := json.Marshal(line) // It holds only text and numbers.
	return append(encoded, '\n')
}

func (f *Folder) dropRecord() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	clear(f.recorded)
	if path := f.path(top, recordFile); exists(path) {
		return os.Remove(path)
	}
	return nil
}

// own returns the files of a cell, or of top, that kuberepro wrote and nobody has changed.
func (f *Folder) own(part string) digests {
	files := digestFiles(f.Dir, part)
	recorded := f.record(part)
	// Every run rewrites this file. If it differs, the line is from before a run that was killed, or that kept no record.
	alwaysRewritten := detailFile
	if part == top {
		alwaysRewritten = resultsFile
	}
	current := recorded != nil && recorded[alwaysRewritten] == files[alwaysRewritten]
	recognises := f.recogniser(part, files)
	own := digests{}
	for name, digest := range files {
		// A bundle, or the log of a cluster that was kept, may be written after the line.
		late := name == bundleFile || digest == anyContent
		if recorded[name] == digest || (late || !current) && recognises(name) {
			own[name] = digest
		}
	}
	return own
}
