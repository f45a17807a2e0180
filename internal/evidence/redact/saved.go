package redact

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

const (
	// FileName is the list, in a cell's folder, of the secrets that the folder holds. It is never published.
	FileName      = "secrets.json"
	formatVersion = 1
	pieceBytes    = 512 << 10
)

type savedFile struct {
	FormatVersion int     `json:"formatVersion"`
	Secrets       []saved `json:"secrets"`
}

type saved struct {
	Kind  string `json:"kind"`
	Value []byte `json:"value"`
	// InPlace is set for a Secret's value that is also an ordinary word or a name.
	InPlace bool `json:"inPlace,omitempty"`
	// Word is set for a password that is a short word.
	Word bool `json:"word,omitempty"`
	// Placeholder is set if the cell's reason has one for the value, so that a bundle can use the same.
	Placeholder string `json:"placeholder,omitempty"`
}

// Text returns a file's content as UTF-8, so that nothing hides in UTF-16.
func Text(content []byte) []byte {
	if converted, err := yamlfile.UTF8("", content); err == nil {
		return converted
	}
	return content
}

// EachFile visits the regular files of a cell's folder, by their paths from it. It skips those that are never published: the list of secrets, state.json and the bundle.
func EachFile(dir string, visit func(name string, content []byte) error) error {
	return eachName(dir, func(name string) error {
		content, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		return visit(name, content)
	})
}

func eachName(dir string, visit func(name string) error) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, item fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) || err == nil && (!item.Type().IsRegular() || name == FileName || name == "bundle.zip" || name == "state.json") {
			return nil
		} else if err != nil {
			return err
		}
		return visit(name)
	})
}

// eachText passes on the audit log and the timeline in pieces, since they have no bound and no secret spans two of their lines.
func eachText(dir string, visit func(name string, text []byte)) error {
	return eachName(dir, func(name string) error {
		if name != "logs/audit.log" && name != "timeline.jsonl" {
			content, err := os.ReadFile(filepath.Join(dir, name))
			visit(name, Text(content))
			return err
		}
		file, err := os.Open(filepath.Join(dir, name))
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		for reader, piece := bufio.NewReader(file), make([]byte, pieceBytes); ; {
			count, _ := io.ReadFull(reader, piece) // The next read gives the error.
			rest, err := reader.ReadBytes('\n')
			visit(name, append(piece[:count], rest...))
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
		}
	})
}

// LearnFolder looks for secrets in each file of a cell's folder.
func (r *Redactor) LearnFolder(dir string) error {
	scenario := map[string][]byte{}
	err := EachFile(filepath.Join(dir, "scenario"), func(name string, content []byte) error {
		scenario[name] = content
		return nil
	})
	if err != nil {
		return err
	}
	r.learnVariables(dir, scenario)
	return eachText(dir, func(name string, text []byte) { r.learn(dir, name, string(text)) })
}

// Save writes the list of the secrets that occur in a cell's folder or its reason. It lists no others, so the file reveals nothing new.
func (r *Redactor) Save(dir, reason string) error {
	live := maps.Clone(r.kinds)
	// What the files themselves give away occurs in them.
	r.kinds = map[string]string{}
	if err := r.LearnFolder(dir); err != nil {
		return err
	}
	r.Learn("", []byte(reason))
	occurs := maps.Clone(r.kinds)
	maps.Copy(r.kinds, live)
	note := func(h hit) { occurs[h.value] = h.kind }
	r.search(reason, 0, note)
	err := eachText(dir, func(name string, text []byte) {
		r.search(string(text), 0, note)
		if !strings.HasPrefix(name, "logs/") && name != "timeline.jsonl" {
			// Only a parser finds a value that YAML has folded.
			f := r.finderFor(dir)
			f.known = r.known()
			eachValue(f.inFile(name, string(text)), note)
		}
	})
	for word := range runs(reason, isAlphanumeric) {
		if value := word.in(reason); r.words[value] {
			occurs[value] = password
		}
	}
	r.Clean(reason)
	file := savedFile{FormatVersion: formatVersion}
	for _, value := range slices.Sorted(maps.Keys(occurs)) {
		kind := cmp.Or(r.kinds[value], occurs[value])
		everywhere, word := r.replacesEverywhere(kind, value), r.words[value] && !r.isCommon(value)
		if everywhere || word || kind == SecretData {
			file.Secrets = append(file.Secrets, saved{kind, []byte(value), !everywhere && !word, word, r.placeholders[trim(value)]})
		}
	}
	encoded, encodeErr := json.Marshal(file)
	return errors.Join(err, encodeErr, os.WriteFile(filepath.Join(dir, FileName), encoded, 0o600))
}

// Load adds what Save listed. It reports whether there was a list.
func (r *Redactor) Load(dir string) (bool, error) {
	path := filepath.Join(dir, FileName)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	var file savedFile
	if err := json.Unmarshal(content, &file); err != nil || file.FormatVersion != formatVersion {
		return false, fmt.Errorf("%s is damaged, or from a newer kuberepro, so the cell's secrets cannot be found; run the cell again", path)
	}
	for _, secret := range file.Secrets {
		r.add(secret.Kind, string(secret.Value))
		if value := trim(string(secret.Value)); secret.Placeholder != "" && r.placeholders[value] == "" && !r.taken[secret.Placeholder] {
			r.placeholders[value], r.taken[secret.Placeholder] = secret.Placeholder, true
		}
		if secret.Word {
			r.noteWord(string(secret.Value), certain)
		}
		if secret.InPlace {
			r.vocabulary.add(trim(string(secret.Value)), false)
		}
	}
	return true, nil
}
