// Package fanout describes the shards of a plan to the engines that run them.
package fanout

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"io"
	"text/template"

	"al.essio.dev/pkg/shellescape"
)

// maxShards is the most jobs that a matrix of GitHub Actions may have.
const maxShards = 256

//go:embed job.yaml
var jobTemplate string

// Work is one selection in several shards.
type Work struct {
	// Arguments are those of "kuberepro run", apart from --backend, --shard and --out.
	Arguments []string
	Backend   string
	Shards    int
	Image     string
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

// IndexedJob writes a Job with one pod for each shard.
func (w Work) IndexedJob(to io.Writer) error {
	if err := w.check(); err != nil {
		return err
	}
	if w.Backend != "embedded" && w.Backend != "auto" {
		return fmt.Errorf("a pod has no container engine, so a job cannot use the %s backend; give --backend embedded", w.Backend)
	}
	quote := func(text string) (string, error) {
		encoded, err := json.Marshal(text)
		return string(encoded), err
	}
	return template.Must(template.New("job").Funcs(template.FuncMap{"quote": quote}).Parse(jobTemplate)).Execute(to, w)
}
