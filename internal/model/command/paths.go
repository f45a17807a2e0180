package command

import (
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// Path is a file or a folder that a command reads.
type Path struct {
	Name string
	Use  Use
}

// Use is what a tool takes a path for.
type Use int

// The uses.
const (
	// Manifests is a file of objects, or a folder of such files.
	Manifests Use = iota
	// Values is one file of YAML that holds no object, such as Helm's values or a patch.
	Values
	// Data is a file of any content, or a folder of them.
	Data
	// Kustomization and Chart are folders.
	Kustomization
	Chart
)

// plainPath has no character that could make a path an address, a pattern or a list.
var plainPath = regexp.MustCompile(`^[\w.][\w./+-]*$`)

// within gives a path from the working folder, for one that is written in dir.
func within(dir, name string) (string, error) {
	joined := path.Join(dir, name)
	// Kustomize takes these for repositories, even if there is such a folder.
	isRepository := strings.Contains(strings.ToLower(name), "github.com") || strings.Contains(name, "_git/")
	switch {
	case strings.Contains(name, ":") || isRepository:
		return "", fmt.Errorf("%q is an address, and nothing is downloaded; copy it into the scenario's folder", name)
	case path.IsAbs(name) || strings.HasPrefix(name, "~") || !filepath.IsLocal(joined):
		return "", fmt.Errorf("%q is outside the scenario's folder; copy it into that", name)
	case !plainPath.MatchString(name):
		return "", fmt.Errorf("%q is no plain path; name a file of the scenario, with only letters, digits and . _ + - /", name)
	}
	return joined, nil
}

func (l *Line) addPath(name string, use Use) error {
	cleaned, err := within(".", name)
	if err == nil {
		l.Paths = append(l.Paths, Path{cleaned, use})
	}
	return err
}

func onePath(use Use) valueCheck {
	return func(line *Line, value string) error { return line.addPath(value, use) }
}

// eachPath reads a list with commas, in which - is the standard input.
func eachPath(use Use) valueCheck {
	return func(line *Line, value string) error {
		for name := range strings.SplitSeq(value, ",") {
			if name == "-" && use != Data {
				line.ReadsStdin = true
			} else if err := line.addPath(name, use); err != nil {
				return err
			}
		}
		return nil
	}
}

var plainKey = regexp.MustCompile(`^[\w.\[\]-]+$`)

// keyedPaths reads a list of KEY=PATH or PATH.
func keyedPaths(line *Line, value string) error {
	for item := range strings.SplitSeq(value, ",") {
		key, name, hasKey := strings.Cut(item, "=")
		if !hasKey {
			name = item
		} else if !plainKey.MatchString(key) {
			return fmt.Errorf("%q is no plain key; use only letters, digits and . _ - [ ]", key)
		}
		if err := line.addPath(name, Data); err != nil {
			return err
		}
	}
	return nil
}

// folders takes each operand for a folder. With none, the tool reads the working folder.
func folders(use Use) func(*Line) error {
	return func(line *Line) error {
		if len(line.Operands) == 0 {
			return line.addPath(".", use)
		}
		for _, name := range line.Operands {
			if err := line.addPath(name, use); err != nil {
				return err
			}
		}
		return nil
	}
}
