package probe

import (
	"fmt"
	"regexp"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/publish"
)

// cleaner hides the secrets of the samples in what a probe prints.
type cleaner struct{ publish.Cleaner }

func newCleaner(samples []scenario.Manifest) cleaner {
	files := map[string][]byte{}
	for i, manifest := range samples {
		files[fmt.Sprint(i, ".json")], _ = manifest.Object.MarshalJSON() // It was read from YAML.
	}
	return cleaner{publish.ScenarioCleaner(files)}
}

var cutWord = regexp.MustCompile(`[^\s"]+…`)

// Text also drops a word that shorten has cut, since a part of a secret would not be found.
func (seq cleaner) Text(text string) string {
	return seq.Cleaner.Text(cutWord.ReplaceAllString(text, "…"))
}
