// Package fanout describes the shards of a plan to the engines that run them.
package fanout

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"text/template"

	"al.essio.dev/pkg/shellescape"
)

// maxShards is the most jobs that a matrix of GitHub Actions may have.
const maxShards = 256

// inputDir is where a pod has the user's files. They come in a ConfigMap, which holds at most maxInputBytes.
const (
	inputDir      = "/input"
	maxInputBytes = 1 << 20
)

//go:embed job.yaml
var jobTemplate string

// Work is one selection in several shards.
type Work struct {
	// Arguments are those of "kuberepro run", apart from --backend, --shard and --out.
	Arguments []string
	Backend   string
	Shards    int
	Image     string
	// files are those that the pods of a Job get, by their paths under inputDir.
	files map[string][]byte
}

// AddFolder gives the pods of a Job some files, and returns the path of their folder there.
func (w *Work) AddFolder(dir string, files map[string][]byte) string {
	if w.files == nil {
		w.files = map[string][]byte{}
	}
	for name, content := range files {
		w.files[path.Join(dir, name)] = content
	}
	return path.Join(inputDir, dir)
}

func (w Work) check() error {
	if w.Shards < 1 || w.Shards > maxShards {
		return fmt.Errorf("--shards is %d; give 1 to %d", w.Shards, maxShards)
	}
	return nil
}

// GitHubMatrix writes one line of JSON, for fromJSON.
func (w Work) GitHubMatrix(to io.Writer) error {
	type job struct {
		Name    string `json:"name"`
		Backend string `json:"backend"`
		Shard   string `json:"shard"`
		Args    string `json:"args"`
	}
	if err := w.check(); err != nil {
		return err
	}
	jobs := make([]job, w.Shards)
	for i := range jobs {
		jobs[i] = job{fmt.Sprintf("%s-%d", w.Backend, i+1), w.Backend, fmt.Sprintf("%d/%d", i+1, w.Shards), shellescape.QuoteCommand(w.Arguments)}
	}
	return json.NewEncoder(to).Encode(map[string][]job{"include": jobs})
}

// IndexedJob writes a Job with one pod for each shard, after a ConfigMap with the files that were added, if any.
func (w Work) IndexedJob(to io.Writer) error {
	if err := w.check(); err != nil {
		return err
	}
	if w.Backend != "embedded" && w.Backend != "auto" {
		return fmt.Errorf("a pod has no container engine, so a job cannot use the %s backend; give --backend embedded", w.Backend)
	}
	if size := len(slices.Concat(slices.Collect(maps.Values(w.files))...)); size > maxInputBytes {
		return fmt.Errorf("the scenarios, the profile and --durations have %d KiB, and a ConfigMap holds %d; make a Job for fewer of them", size>>10, maxInputBytes>>10)
	}
	// JSON writes a string as YAML reads it, and bytes in base64.
	quote := func(value any) (string, error) {
		encoded, err := json.Marshal(value)
		return string(encoded), err
	}
	return template.Must(template.New("job").Funcs(template.FuncMap{"quote": quote}).Parse(jobTemplate)).Execute(to, map[string]any{
		"Work": w, "InputDir": inputDir, "Paths": slices.Sorted(maps.Keys(w.files)), "Files": w.files,
	})
}
