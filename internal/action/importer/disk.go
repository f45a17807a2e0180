package importer

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/kuberepro/kuberepro/internal/action/importer/shell"
	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

// disk is the reporter's files as they are at one point of the report. It exists only in memory.
type disk struct {
	files map[string]*block
	// dir is the working folder.
	dir string
}

// newDisk starts with the first form of each file, since a report may show a file below the command that reads it.
func newDisk(blocks []*block) disk {
	d := disk{files: map[string]*block{}, dir: "."}
	for _, b := range slices.Backward(blocks) {
		if shown := b.after; shown != nil && len(shown.lines) == 1 {
			if words := strings.Fields(shown.lines[0]); len(words) == 2 && words[0] == "cat" {
				b.name = words[1]
			}
		}
		if b.name != "" {
			d.files[cleanPath(b.name)] = b
		}
	}
	return d
}

// cleanPath moves any path into the working folder.
func cleanPath(name string) string {
	return path.Join(".", path.Clean("/"+strings.TrimPrefix(name, "~")))
}

func sortedKeys[V any](all map[string]V) []string { return slices.Sorted(maps.Keys(all)) }

func (d *disk) path(name string) string {
	if strings.HasPrefix(name, "/") || strings.HasPrefix(name, "~") {
		return cleanPath(name)
	}
	return cleanPath(path.Join(d.dir, name))
}

func (d *disk) write(name, text string, at place) {
	d.files[d.path(name)] = &block{at: at, lines: strings.Split(strings.TrimSuffix(text, "\n"), "\n")}
}

// under returns the files in a folder, by their paths from it.
func (d *disk) under(dir string) map[string]*block {
	inside := map[string]*block{}
	for name, file := range d.files {
		if rest, is := strings.CutPrefix(name, strings.TrimPrefix(dir+"/", "./")); is {
			inside[rest] = file
		}
	}
	return inside
}

// readFile returns a file, which may be a guess.
func (r *reader) readFile(s *step, name string) (string, error) {
	r.fillPath(s, command.Path{Name: name, Use: command.Manifests})
	file := r.disk.files[r.disk.path(name)]
	if file == nil {
		return "", fmt.Errorf("the file %s was not pasted", name)
	}
	file.used = true
	return file.text(), nil
}

// runOnDisk does to the files what a command would, and returns what it prints.
func (r *reader) runOnDisk(s *step, call shell.Call, input string) (printed string, err error) {
	d := &r.disk
	names := slices.DeleteFunc(slices.Clone(call.Args[1:]), func(arg string) bool { return strings.HasPrefix(arg, "-") })
	switch name := call.Args[0]; {
	case name == "cat" && len(names) == 0:
		printed = input
	case name == "cat" && len(names) == 1 && call.OutputFile == "" && len(s.from.lines) == 1 && !strings.Contains(s.from.lines[0], "|"):
		// It only shows the file, which is then still to be used.
	case name == "cat" && len(names) == 1:
		printed, err = r.readFile(s, names[0])
	case name == "echo" && len(names) == len(call.Args)-1:
		printed = strings.Join(names, " ") + "\n"
	case name == "tee" && len(call.Args) == 2 && len(names) == 1:
		printed = input
		d.write(names[0], input, s.at)
	default:
		err = d.change(name, names)
	}
	if err != nil || call.OutputFile == "" {
		return printed, err
	}
	return "", d.redirect(call, printed, s.at)
}

func (d *disk) redirect(call shell.Call, printed string, at place) error {
	if before := d.files[d.path(call.OutputFile)]; before != nil && call.Append {
		printed = before.text() + printed
	}
	if len(printed) > maxFileBytes {
		return fmt.Errorf("the file would be over the limit of %d MiB", maxFileBytes>>20)
	}
	d.write(call.OutputFile, printed, at)
	return nil
}

func (d *disk) change(name string, operands []string) error {
	switch {
	case name == "mkdir" || name == "true":
	case name == "cd" && len(operands) == 1:
		d.dir = d.path(operands[0])
	case name == "rm":
		for _, pattern := range operands {
			d.remove(d.path(pattern))
		}
	case (name == "cp" || name == "mv") && len(operands) == 2 && d.files[d.path(operands[0])] != nil && path.Ext(operands[1]) != "":
		file := d.files[d.path(operands[0])]
		if name == "mv" {
			delete(d.files, d.path(operands[0]))
		}
		d.files[d.path(operands[1])] = file
	default:
		return errors.New("a scenario runs no commands other than kubectl and helm")
	}
	return nil
}

func (d *disk) remove(pattern string) {
	maps.DeleteFunc(d.files, func(name string, _ *block) bool {
		for ; name != "."; name = path.Dir(name) {
			if matches, _ := path.Match(pattern, name); matches {
				return true
			}
		}
		return false
	})
}

// createChart adds the files of `helm create`, as Helm's library makes them.
func (d *disk) createChart(name string, at place) error {
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	made, err := chartutil.Create(NameOf(path.Base(name)), folder.Path)
	if err == nil {
		err = fs.WalkDir(os.DirFS(made), ".", func(file string, item fs.DirEntry, err error) error {
			if err != nil || item.IsDir() || strings.HasPrefix(item.Name(), ".") {
				return err
			}
			content, err := os.ReadFile(filepath.Join(made, file))
			d.write(path.Join(name, file), string(content), at)
			return err
		})
	}
	return errors.Join(err, folder.Remove())
}
