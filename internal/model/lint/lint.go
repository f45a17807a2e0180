// Package lint finds mistakes in a scenario's conditions, such as a symptom that could not have been true whatever the
// cluster did. Warnings checks the files alone, and Find checks against what a cell saw. It does no input or output.
package lint

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
	"github.com/kuberepro/kuberepro/internal/model/lint/inspect"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// Object is an object that existed at some time.
type Object struct {
	Resource  string            `json:"resource"`
	Namespace string            `json:"namespace,omitempty"`
	Name      string            `json:"name"`
	Labels    map[string]string `json:"labels,omitempty"`
	// Made is set when the steps, or a controller after them, created it.
	Made bool `json:"made,omitempty"`
}

// Evidence is the kinds and objects that a cell has had at any time.
type Evidence interface {
	// Kind fails for a name that is no kind, and gives nil for one of which nothing is known.
	Kind(name string) (*inspect.Kind, error)
	// Objects covers at least the kinds that have been asked for.
	Objects() []Object
}

// Finding is one reason to withhold absent.
type Finding struct {
	// Condition names the condition, if it is one of the judge's.
	Condition string
	// Certain is set for what is surely a mistake, so that a symptom with it proves nothing either.
	Certain bool
	// Repeats is set when an earlier condition has the same mistake.
	Repeats bool
	Err     error
}

// Report is all that was found in a script.
type Report struct {
	Findings []Finding
	// Notes say what never existed, where the scenario may well mean just that.
	Notes []string

	// zeros is the Zeros of all conditions.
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

// linter checks the conditions of one script, and gathers the report.
type linter struct {
	Report
	script   *scenario.Script
	subjects []subject
	// sent holds every word in what the steps send.
	sent map[string]bool
	// own and control are the objects of the two cells.
	own, control []Object
	// filesOnly is set when the objects are only those of the manifests.
	filesOnly bool
}

// Find checks a script's conditions against what its cell saw, and against the objects that its control had.
func Find(script *scenario.Script, evidence Evidence, state condition.Environment, control []Object) (Report, error) {
	l := &linter{script: script, control: control}
	return l.run(evidence, state)
}

func (l *linter) run(evidence Evidence, state condition.Environment) (Report, error) {
	if err := l.inspect(evidence.Kind, state); err != nil {
		return Report{}, err
	}
	l.own = evidence.Objects()
	l.zeros = map[string]string{}
	possible := false
	for _, s := range l.subjects {
		maps.Copy(l.zeros, s.Zeros)
		possible = possible || s.symptom && !s.False
		for _, mistake := range s.Mistakes {
			l.add(s, !mistake.Uncertain, errors.New(mistake.Message))
		}
		for _, read := range s.Reads {
			l.checkRead(s, read)
		}
		l.checkAlls(s)
		l.checkWarnings(s)
	}
	if !possible {
		first := l.script.Judge.Symptoms[0]
		l.Findings = append(l.Findings, Finding{Err: first.Place.Errorf("with this variant's values no symptom can ever be true; check the values that the symptoms compare")})
	}
	return l.Report, nil
}

// inspect fills subjects with every condition of the script.
func (l *linter) inspect(kind func(string) (*inspect.Kind, error), state condition.Environment) error {
	evaluator, err := condition.New(l.script.Scope)
	if err != nil {
		return err
	}
	evaluator.Observe(state)
	l.sent = sentWords(l.script)
	inspector := inspect.Inspector{Evaluator: evaluator, Kind: kind, Results: resultTypes(l.script), Sent: func(word string) bool { return l.sent[word] }}
	var failures []error
	add := func(s subject, source string) {
		s.Report, err = inspector.Inspect(source)
		l.subjects, failures = append(l.subjects, s), append(failures, err)
	}
	for _, cond := range l.script.Judge.Symptoms {
		s := subject{cond: cond.Name, title: "the symptom " + cond.Name, place: cond.Place, symptom: true}
		add(s, cond.CEL)
		if cond.Rising != "" {
			s.symptom = false
			add(s, cond.Rising)
		}
	}
	healthy := l.script.Judge.Healthy
	add(subject{cond: healthy.Name, title: "healthy", place: healthy.Place}, healthy.CEL)
	for _, test := range l.script.Tests {
		add(subject{title: "the step's if", place: test.Place}, test.CEL)
	}
	for _, step := range l.script.Steps {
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

func (l *linter) add(s subject, certain bool, problem error) {
	repeats := slices.ContainsFunc(l.Findings, func(earlier Finding) bool { return strings.HasSuffix(earlier.Err.Error(), problem.Error()) })
	l.Findings = append(l.Findings, Finding{Condition: s.cond, Certain: certain, Repeats: repeats, Err: s.place.Errorf("in %s, %w", s.title, problem)})
}

// Unevaluable finds the symptoms that failed to evaluate in the last sample, given each condition's error there.
// A symptom may lack its object or field when all is well, unless it would be true of the zero that Kubernetes leaves out.
func (r Report) Unevaluable(script *scenario.Script, failures map[string]error, evaluate Evaluate) (problems []error) {
	for _, cond := range script.Judge.Symptoms {
		err := failures[cond.Name]
		if err == nil {
			continue
		}
		if !condition.IsMissing(err) {
			problems = append(problems, cond.Place.Errorf("the symptom %s cannot be evaluated: %w", cond.Name, err))
		}
		_, key, _ := strings.Cut(err.Error(), "no such key: ")
		if zero := r.zeros[key]; zero != "" {
			if holds, _ := evaluate(withDefault(cond.CEL, key, zero)); holds {
				problems = append(problems, cond.Place.Errorf("the symptom %s cannot be evaluated, since %s is left out when it is %s, and would be true then; write .?%[2]s.orValue(%[3]s)", cond.Name, key, zero))
			}
		}
	}
	return problems
}

// ReadsCluster is false for a judge that looks only at the results of steps.
func ReadsCluster(script *scenario.Script) bool {
	l := &linter{script: script}
	err := l.inspect(func(string) (*inspect.Kind, error) { return nil, nil }, nil)
	return err != nil || slices.ContainsFunc(l.subjects, func(s subject) bool { return s.cond != "" && s.Live })
}
