// Package importer writes a first scenario: an example, or a draft made from the code in a bug report.
//
// It is literal. It takes code, commands, versions and quoted errors, and reads no meaning from the words around them.
// It runs nothing, and leaves it to package trust to say what needs consent.
package importer

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
)

//go:embed example draft.tmpl
var templates embed.FS

// Draft is a scenario that was made from a report, with what else the report says.
type Draft struct {
	Files map[string][]byte
	// Needs maps the scenario's axes to sets of versions.
	Needs map[string]string
	// Versions are those that the report gives, and Subjects the axes in which the bug may be.
	Versions map[string]string
	Subjects []string
	// Date is when the issue was opened, as YYYY-MM-DD, or "".
	Date string
	// Notes say what was left out, guessed or repaired, and Gaps are those of them that could matter to a verdict.
	// Both are cut short. The file notes.txt has all.
	Notes, Gaps []string
	// Listing has them by kind, with their places.
	Listing Listing
	// HasQuote is set if the report quotes an error, a warning or a panic.
	HasQuote bool
	// Unusable is set if none of the report's code became a step.
	Unusable error

	content content
}

// Read makes a draft from a file, a folder, or "-" for standard input. It fails only if that cannot be read, or holds no code at all.
func Read(from, name string) (*Draft, error) {
	in, err := readInput(from)
	if err != nil {
		return nil, err
	}
	return in.draft(name)
}

// Write fills a new folder, from the files at from or else with the example. The draft is nil for the example.
func Write(dir, from string) (*Draft, error) {
	if entries, err := os.ReadDir(dir); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is there already; name a new folder", dir)
	}
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	name := NameOf(filepath.Base(absolute))
	if from == "" {
		return nil, Save(dir, example(name))
	}
	draft, err := Read(from, name)
	if err != nil {
		return nil, err
	}
	return draft, Save(dir, draft.Files)
}

// NameOf makes a valid name, for a scenario or an object, of any words.
func NameOf(words string) string {
	name := strings.Join(strings.FieldsFunc(strings.ToLower(words), func(r rune) bool { return !isWordRune(r) || r == '_' }), "-")
	return cmp.Or(strings.Trim(name[:min(len(name), 60)], "-"), "my-bug")
}

// isWordRune is true of what \w matches.
func isWordRune(r rune) bool {
	return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

// Save writes a scenario's files into a folder.
func Save(dir string, files map[string][]byte) (err error) {
	defer interrupt.Hold()()
	for name, content := range files {
		file := filepath.Join(dir, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(file), 0o755), os.WriteFile(file, content, 0o644))
	}
	return err
}

func example(name string) map[string][]byte {
	files := map[string][]byte{}
	for _, file := range []string{"scenario.yaml", "objects.yaml"} {
		content, _ := templates.ReadFile("example/" + file) // It is built in.
		files[file] = bytes.Replace(content, []byte("name: my-bug"), []byte("name: "+name), 1)
	}
	return files
}
