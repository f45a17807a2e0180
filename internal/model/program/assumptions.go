package program

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// AssumptionsFormat is simulate.assume, in a scenario or a definition.
type AssumptionsFormat []yamlfile.Lined[assumptionFormat]

type assumptionFormat struct {
	Container text  `yaml:"container" doc:"The container's name."`
	Fields    texts `yaml:"fields" doc:"The fields that make no difference. With none, the container is taken to start and stay up."`
	That      text  `yaml:"that" doc:"The assumption as a sentence, which every result repeats."`
}

// Assumption states that what the simulated node does not play of a container makes no difference to the verdict.
type Assumption struct {
	Container string
	// Fields are those that it covers. With none, it says that the container starts and stays up.
	Fields []string
	// That is the sentence which results repeat.
	That string
}

// Read checks the assumptions of a file.
func (f AssumptionsFormat) Read(file string) (assumptions []Assumption, _ error) {
	for _, item := range f {
		at := yamlfile.Place{File: file, Line: item.Line}
		read := Assumption{Container: item.Value.Container.Value, Fields: item.Value.Fields.Values(), That: strings.TrimSpace(item.Value.That.Value)}
		switch {
		case len(validation.IsDNS1123Label(read.Container)) > 0:
			return nil, at.Errorf("container is %q; an assumption names one container, with no wildcard", read.Container)
		case read.That == "":
			return nil, at.Errorf("the assumption about %s has no sentence; say under that what you assume", read.Container)
		case slices.ContainsFunc(read.Fields, func(field string) bool { return field == "" || strings.ContainsAny(field, "*? ,") }):
			return nil, at.Errorf("fields is %q; list each field as results name it, with no wildcard, like [image, readinessProbe]", read.Fields)
		}
		assumptions = append(assumptions, read)
	}
	return assumptions, nil
}

// readAssumptions reads a definition's assumptions. They may name only whole containers, since it cannot know what a scenario varies.
func (r reader) readAssumptions(format AssumptionsFormat) ([]Assumption, error) {
	for _, item := range format {
		if len(item.Value.Fields) > 0 {
			return nil, r.at(item.Value.Fields[0]).Errorf("a definition may only assume that a container which it adds starts and stays up; move fields to the scenario")
		}
	}
	return format.Read(r.file)
}
