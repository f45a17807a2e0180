package library

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"

	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/assume"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// Problem is something that Lint found.
type Problem struct {
	// Message starts with the file and line, and says how to fix it.
	Message string
	// Warning is set for a weakness, and not a mistake.
	Warning bool
	// Note is set on a warning that calls for no change, and so passes a strict check too.
	Note bool
}

// place matches the file, and the line if there is one, at the start of a message.
var place = regexp.MustCompile(`^(?:(.+?):(\d+)|(\S+\.\w+)): `)

// MarshalJSON gives the file, the line, the level and the rest of the message apart.
func (p Problem) MarshalJSON() ([]byte, error) {
	finding := struct {
		File    string `json:"file,omitempty"`
		Line    int    `json:"line,omitempty"`
		Level   string `json:"level"`
		Message string `json:"message"`
	}{Level: "mistake", Message: p.Message}
	if match := place.FindStringSubmatch(p.Message); match != nil {
		finding.File, finding.Message = match[1]+match[3], p.Message[len(match[0]):]
		finding.Line, _ = strconv.Atoi(match[2]) // It is 0 for a whole file.
	}
	if p.Note {
		finding.Level = "note"
	} else if p.Warning {
		finding.Level = "warning"
	}
	return json.Marshal(finding)
}

// Lint checks scenarios, named as for Load. Of one that does not load, it gives the first mistake.
func Lint(names ...string) (problems []Problem) {
	builtIn := Names()
	if len(names) == 0 {
		names = builtIn
	}
	for _, name := range names {
		loaded, err := Loader{}.loadNamed(name, builtIn)
		if err != nil {
			problems = append(problems, Problem{Message: err.Error()})
		}
		for _, s := range slices.DeleteFunc(loaded, func(s *scenario.Scenario) bool { return s == nil }) {
			if err := s.MissingControl(); err != nil {
				problems = append(problems, Problem{Message: err.Error(), Warning: true})
			}
			for _, warning := range lint.Warnings(s) {
				problems = append(problems, Problem{Message: warning, Warning: true})
			}
			for _, warning := range nodeWarnings(s) {
				problems = append(problems, Problem{Message: warning, Warning: true, Note: true})
			}
			for _, err := range s.IdleKnownLines() {
				problems = append(problems, Problem{Message: err.Error()})
			}
		}
	}
	return problems
}

// nodeWarnings names the variants whose manifests show that the simulated node cannot judge them.
func nodeWarnings(s *scenario.Scenario) (warnings []string) {
	for _, expansion := range s.Expansions {
		if need := assume.FromManifests(expansion.Script, expansion.Control).Check(); need != nil && s.Inapplicable(expansion.Variant, "embedded", nil) == "" {
			warnings = append(warnings, expansion.Script.Judge.Healthy.Place.Errorf("in the variant %s, %s", expansion.Variant, need.Reason()).Error())
		}
	}
	return slices.Compact(warnings)
}

// Schema returns the JSON Schema of scenario.yaml.
func Schema() ([]byte, error) { return scenario.Schema(step.Verbs()) }

// Mistakes returns what Lint finds in a folder, without the warnings.
func Mistakes(dir string) (mistakes []string) {
	for _, problem := range Lint(dir) {
		if !problem.Warning {
			mistakes = append(mistakes, problem.Message)
		}
	}
	return mistakes
}
