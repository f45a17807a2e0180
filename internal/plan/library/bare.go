package library

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// Bare makes a scenario that only installs: the operators with these names, and those that the files define.
// Its steps apply the manifests in setup.
// Its cells are for a guest, so its judge is never asked.
func (l Loader) Bare(name, title string, operators, definitions []string, setup ...string) (*scenario.Scenario, error) {
	needs := map[string]string{}
	for _, operator := range operators {
		needs[operator] = "*"
	}
	programs := []string{}
	for _, file := range definitions {
		full, err := filepath.Abs(file)
		if err == nil {
			_, err = os.Stat(file)
		}
		if err != nil {
			return nil, fmt.Errorf("--program: %w", err)
		}
		programs = append(programs, ".."+full)
	}
	files := fstest.MapFS{}
	var steps []any
	for i, file := range setup {
		content, err := os.ReadFile(file)
		if err == nil {
			_, err = scenario.ReadManifests(file, content, nil)
		}
		if err != nil {
			return nil, fmt.Errorf("--setup: %w", err)
		}
		copied := fmt.Sprintf("setup-%d-%s", i+1, filepath.Base(file))
		files[copied] = &fstest.MapFile{Data: content}
		steps = append(steps, map[string]string{"apply": copied})
	}
	content, _ := json.Marshal(map[string]any{ // It holds only texts.
		"apiVersion": "kuberepro/v1alpha1", "kind": "Scenario", "name": name, "title": title, "needs": needs, "programs": programs,
		"variants": json.RawMessage(`{"` + scenario.CommandVariant + `": {}}`),
		"steps":    append(steps, json.RawMessage(`{"judge": {"healthy": "false", "symptoms": {"none": "false"}}}`)),
	})
	files[scenario.FileName] = &fstest.MapFile{Data: content}
	s, err := scenario.Load(scenario.Source{
		Files: files, Label: "/", WorkOut: l.WorkOut,
		Shared: func(dir string) fs.FS { return os.DirFS(filepath.Join("/", dir)) },
	}, step.Verbs())
	if err != nil {
		// The user has written no such file.
		return nil, errors.New(strings.TrimPrefix(err.Error(), "/"+scenario.FileName+":1: "))
	}
	return s, nil
}
