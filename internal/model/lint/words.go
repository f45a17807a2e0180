package lint

import (
	"encoding/json"
	"strings"
	"unicode"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// sentWords holds every word in what a script sends: whole paths and addresses, and their parts.
func sentWords(script *scenario.Script) map[string]bool {
	words := map[string]bool{}
	add := func(text []byte) {
		for _, inner := range []string{"-_", "-_.", "-_./", "-_./:"} {
			apart := func(r rune) bool {
				return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(inner, r)
			}
			for word := range strings.FieldsFuncSeq(string(text), apart) {
				words[word] = true
			}
		}
	}
	var sent []any
	for _, step := range script.Steps {
		for _, manifest := range step.Apply {
			sent = append(sent, manifest.Object.Object)
		}
		if step.Patch != nil {
			sent = append(sent, step.Patch.Operations)
		}
		if step.Command != nil {
			add([]byte(step.Command.Text()))
		}
		if step.Terraform != nil {
			sent = append(sent, step.Terraform.Vars)
		}
	}
	encoded, _ := json.Marshal(sent) // A script is made from JSON values.
	add(encoded)
	for _, file := range script.TerraformFiles {
		add(file)
	}
	return words
}
