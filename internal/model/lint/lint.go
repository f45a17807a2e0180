// Package lint finds mistakes in a scenario's conditions, such as a symptom that could not have been true whatever the
// cluster did. Warnings checks the files alone, and Find checks against what a cell saw. It does no input or output.
package lint

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
	"github.com/kuberepro/kuberepro/internal/model/lint/inspect"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// Object is one that was there at some time.
type Object struct {
	Resource  string            `json:"resource"`
	Namespace string            `json:"namespace,omitempty"`
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels,omitempty"`
	// Made is set when the steps, or a controller after them, created it.
	Made bool `json:"made,omitempty"`
}

// Evidence is what a cell has seen.
type Evidence interface {
	inspect.Evidence
	// Objects covers at least the kinds that have been asked for.
	Objects() []Object
}

// Doubt is one reason to withhold absent.
type Doubt struct {
	// Condition names the condition, if it is one of the judge's.
	Condition string
	// Certain is set for what is surely a mistake, so that a symptom with it proves nothing either.
	Certain bool
	// Repeats is set when an earlier condition has the same mistake.
	Repeats bool
	Err     error
}

// Findings are all that was found in a script.
type Findings struct {
	Doubts []Doubt
	// Notes say what never existed, where the scenario may well mean just that.
	Notes []string

	zeros map[string]string
}

// subject is a condition with what was found in it.
type subject struct {
	inspect.Report
	// cond is empty for a precondition or a step's test.
	cond, title string
	place       yamlfile.Place
	symptom     bool
}

type examination struct {
	Findings
	script   *scenario.Script
	subjects []subject
	sent     map[string]bool
	// own and control are the objects of the two cells.
	own, control []Object
	// foresight is set when the objects are only those of the manifests.
	foresight bool
}

// Find holds a script's conditions against what its cell saw, and against the objects that its control had.
func Find(script *scenario.Script, evidence Evidence, control []Object) (Findings, error) {
	e := &examination{script: script, control: control}
	return e.run(evidence)
}

func (e *examination) run(evidence Evidence) (Findings, error) {
	if err := e.inspect(evidence); err != nil {
		return Findings{}, err
	}
	e.own = evidence.Objects()
	e.zeros = map[string]string{}
	possible := false
	for _, s := range e.subjects {
		maps.Copy(e.zeros, s.Zeros)
		possible = possible || s.symptom && !s.False
		for _, mistake := range s.Mistakes {
			e.doubt(s, !mistake.Doubtful, errors.New(mistake.Message))
		}
		for _, read := range s.Reads {
			e.checkRead(s, read)
		}
		e.checkAlls(s)
		e.checkWarnings(s)
	}
	if !possible {
		first := e.script.Judge.Symptoms[0]
		e.Doubts = append(e.Doubts, Doubt{Err: first.Place.Errorf("with this variant's values no symptom can ever be true; check the values that the symptoms compare")})
	}
	return e.Findings, nil
}

func (e *examination) inspect(evidence inspect.Evidence) error {
	evaluator, err := condition.New(e.script.Scope)
	if err != nil {
		return err
	}
	e.sent = sentWords(e.script)
	inspector := inspect.Inspector{Evaluator: evaluator, Evidence: evidence, Results: resultTypes(e.script), Sent: func(word string) bool { return e.sent[word] }}
	var failures []error
	add := func(s subject, source string) {
		s.Report, err = inspector.Inspect(source)
		e.subjects, failures = append(e.subjects, s), append(failures, err)
	}
	for _, cond := range e.script.Judge.Symptoms {
		s := subject{cond: cond.Name, title: "the symptom " + cond.Name, place: cond.Place, symptom: true}
		add(s, cond.CEL)
		if cond.Rising != "" {
			s.symptom = false
			add(s, cond.Rising)
		}
	}
	healthy := e.script.Judge.Healthy
	add(subject{cond: healthy.Name, title: "healthy", place: healthy.Place}, healthy.CEL)
	for _, test := range e.script.Tests {
		add(subject{title: "the step's if", place: test.Place}, test.CEL)
	}
	for _, step := range e.script.Steps {
		if step.Require != nil {
			add(subject{title: "the precondition", place: step.Require.Place}, step.Require.CEL)
		}
	}
	return errors.Join(failures...)
}

func resultTypes(script *scenario.Script) map[string]*fields.Type {
	types := map[string]*fields.Type{}
	for _, step := range script.Steps {
		if command := step.Terraform; command != nil {
			plans := command.Run == scenario.RunPlan || command.Run == scenario.RunConverge
			types[command.Name] = inspect.ResultType(slices.Collect(maps.Keys(command.Record)), plans)
		}
	}
	return types
}

func (e *examination) doubt(s subject, certain bool, problem error) {
	repeats := slices.ContainsFunc(e.Doubts, func(earlier Doubt) bool { return strings.HasSuffix(earlier.Err.Error(), problem.Error()) })
	e.Doubts = append(e.Doubts, Doubt{Condition: s.cond, Certain: certain, Repeats: repeats, Err: s.place.Errorf("in %s, %w", s.title, problem)})
}

// Unevaluable is given the error of each condition at the last sample, and a way to evaluate on that sample. A symptom may lack its
// object or field when all is well, unless it would be true of the zero that Kubernetes leaves out.
func (f Findings) Unevaluable(script *scenario.Script, failures map[string]error, evaluate Evaluate) (doubts []error) {
	for _, cond := range script.Judge.Symptoms {
		err := failures[cond.Name]
		if err == nil {
			continue
		}
		if !condition.IsMissing(err) {
			doubts = append(doubts, cond.Place.Errorf("the symptom %s cannot be evaluated: %w", cond.Name, err))
		}
		_, key, _ := strings.Cut(err.Error(), "no such key: ")
		if zero := f.zeros[key]; zero != "" {
			mended := ".?" + key + ".orValue(" + zero + ")"
			if holds, _ := evaluate(regexp.MustCompile(`\.`+key+`\b`).ReplaceAllLiteralString(cond.CEL, mended)); holds {
				doubts = append(doubts, cond.Place.Errorf("the symptom %s cannot be evaluated, since %s is left out when it is %s, and would be true then; write %s", cond.Name, key, zero, mended))
			}
		}
	}
	return doubts
}

// ReadsCluster is false for a judge that looks only at the results of steps.
func ReadsCluster(script *scenario.Script) bool {
	e := &examination{script: script}
	err := e.inspect(nothing{})
	return err != nil || slices.ContainsFunc(e.subjects, func(s subject) bool { return s.cond != "" && s.Live })
}

type nothing struct{}

func (nothing) Kind(string) (*inspect.Kind, error) { return nil, nil }

func (nothing) Log(string) []string { return nil }

func (nothing) Said(string, string) []any { return nil }

func (nothing) Terraform(string) any { return nil }
