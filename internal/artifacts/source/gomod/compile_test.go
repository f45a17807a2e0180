package gomod

import (
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

func TestCompilingReportsItsProgress(t *testing.T) {
	dir := t.TempDir()
	// The folder's name is in the source, so that Go's cache cannot hold the packages.
	for name, content := range map[string]string{
		"go.mod":       "module sample\n\ngo 1.21\n",
		"main.go":      "package main\n\nimport \"sample/part\"\n\nfunc main() { print(part.Name) }\n",
		"part/part.go": "package part\n\nconst Name = " + strconv.Quote(dir) + "\n",
	} {
		if err := files.Write(filepath.Join(dir, name), strings.NewReader(content)); err != nil {
			t.Fatal(err)
		}
	}
	var said []string
	sample := source.Job{Program: &program.Definition{}, Platform: cache.Host(), Scratch: t.TempDir(), Report: func(status string) { said = append(said, status) }}
	if err := compile(t.Context(), sample, dir, nil, "build", "-o", "sample", "."); err != nil || !files.Exists(filepath.Join(dir, "sample")) {
		t.Fatal("nothing was built:", err)
	}
	want := regexp.MustCompile(`^downloading its dependencies\|compiling \d+ packages[^|]*(\|compiling, \d+ of \d+ packages; about \w+ left)+\|linking$`)
	if got := strings.Join(said, "|"); !want.MatchString(got) {
		t.Errorf("it said %s", got)
	}
}
