package importer

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/command"
)

// This file finds the blocks for a path that a command reads, where the report gives none that very name.

func (r *reader) fillPath(s *step, named command.Path) {
	whole := r.disk.path(named.Name)
	switch {
	case named.Use == command.Chart:
		r.fillChart(s, named.Name)
	case r.disk.files[whole] != nil || len(r.disk.under(whole)) > 0 || named.Use == command.Kustomization:
	default:
		if b := r.blockFor(named); b != nil {
			r.guessFile(s, b, whole)
		}
	}
}

// guessFile takes a block for the file of this name, and notes the guess.
func (r *reader) guessFile(s *step, b *block, name string) {
	b.used = true
	r.disk.files[name] = b
	r.notes.guess(s.at, "as a guess, %s is the file %s", b.at, name)
}

// blockFor returns the block with the same name in another folder, or else the first unused one of the right kind that has no name.
func (r *reader) blockFor(named command.Path) *block {
	for _, name := range sortedKeys(r.disk.files) {
		if path.Base(name) == path.Base(named.Name) {
			return r.disk.files[name]
		}
	}
	for _, b := range r.blocks {
		if b.used || b.name != "" || !b.couldBeFile() {
			continue
		}
		if named.Use == command.Manifests && b.kind == manifestBlock || named.Use == command.Values && b.kind == textBlock && isMapping(b) {
			return b
		}
	}
	return nil
}

func isMapping(b *block) bool {
	objects, err := parseObjects(b.at, b.text())
	return err == nil && len(objects) == 1 && len(objects[0].Content) > 0
}

// fillChart moves into a chart's folder the files that are named from inside a chart. If it then has no templates, the manifests become those.
// A path like repository/chart is no folder unless the report has files in it.
func (r *reader) fillChart(s *step, name string) {
	dir := r.disk.path(name)
	written := s.line.Operands
	if len(r.disk.under(dir)) == 0 && strings.Contains(name, "/") && !slices.ContainsFunc(written, func(word string) bool { return strings.HasPrefix(word, ".") }) {
		return
	}
	for _, file := range sortedKeys(r.disk.files) {
		b, inChart := r.disk.files[file], path.Join(dir, file)
		isPart := file == "Chart.yaml" || file == "values.schema.json" || strings.HasPrefix(file, "templates/") || strings.HasPrefix(file, "charts/") ||
			file == "values.yaml" && s.line.Value("values") == ""
		if isPart && inChart != file && !strings.HasPrefix(file, dir+"/") {
			delete(r.disk.files, file)
			r.guessFile(s, b, inChart)
		}
	}
	if r.disk.files[path.Join(dir, "Chart.yaml")] == nil {
		r.newChart(s, name)
	}
}

func (r *reader) newChart(s *step, name string) {
	dir := r.disk.path(name)
	description, templates := path.Join(dir, "Chart.yaml"), path.Join(dir, "templates")
	hasTemplates := len(r.disk.under(templates)) > 0
	for _, b := range r.blocks {
		switch {
		case b.used || b.kind != manifestBlock || !b.couldBeFile():
		case !strings.Contains(b.text(), "kind") && b.name == "":
			r.guessFile(s, b, description)
		case !hasTemplates:
			file := fmt.Sprintf("line-%d.yaml", b.at.first)
			if b.name != "" {
				file = path.Base(b.name)
			}
			r.guessFile(s, b, path.Join(templates, file))
		}
	}
	if r.disk.files[description] == nil && len(r.disk.under(templates)) > 0 {
		r.disk.write(path.Join(name, "Chart.yaml"), fmt.Sprintf("apiVersion: v2\nname: %q\nversion: 0.1.0\n", NameOf(path.Base(dir))), s.at)
		r.notes.guess(s.at, "%s was not pasted, so it has only a name and a version", description)
	}
}
