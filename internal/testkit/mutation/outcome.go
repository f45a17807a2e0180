package mutation

import (
	"context"
	"errors"
	"testing/fstest"
	"time"

	"github.com/kuberepro/kuberepro/internal/cell/judge"
	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/snapshot"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/reports"
)

// Load reads a scenario from its files.
func Load(files map[string][]byte) (*scenario.Scenario, error) {
	folder := fstest.MapFS{}
	for name, content := range files {
		folder[name] = &fstest.MapFile{Data: content}
	}
	return scenario.Load(scenario.Source{Files: folder, Label: "mutant"}, step.Verbs())
}

// Parsed gives the versions of the recorded cell.
func (r Recording) Parsed() (versions scenario.Versions, err error) {
	versions = scenario.Versions{}
	for axis, release := range r.Versions {
		versions[axis], err = version.Parse(release)
		if err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// Scripts gives the recorded variant of a scenario, and its control.
func (r Recording) Scripts(s *scenario.Scenario) (script, control *scenario.Script, err error) {
	versions, err := r.Parsed()
	if err != nil {
		return nil, nil, err
	}
	script, err = s.Script(r.Variant, versions, scenario.Namespace)
	if err != nil {
		return nil, nil, err
	}
	control, err = s.ControlScript(r.Variant, versions, scenario.Namespace)
	return script, control, err
}

// Judge gives the outcome of a script on a cluster that stays as it was recorded, except that every loop goes on.
// With no control, nothing is lent to the script from there.
func (s *Snapshot) Judge(script *scenario.Script, control *Snapshot) (reports.Outcome, error) {
	evaluator, err := condition.New(script.Scope)
	if err != nil {
		return "", err
	}
	evaluator.Observe(s.State)
	var readings []judge.Reading
	failures := map[string]error{}
	for _, cond := range script.Judge.All() {
		holds, err := evaluator.Bool(context.Background(), cond.CEL)
		readings, failures[cond.Name] = append(readings, judge.Reading{True: holds, Err: err, Unreadable: errors.Is(err, snapshot.ErrNotSaved)}), err
	}
	now := time.Unix(0, 0)
	for judging := judge.New(script.Judge, 0, now, now); ; now = now.Add(time.Second) {
		for i := range readings {
			readings[i].Count++
		}
		decision, decided := judging.Decide(judge.Sample{Time: now, Readings: readings})
		switch {
		case decided && !decision.Healthy:
			return reports.Reproduced, nil
		case decided:
			return s.validate(script, control, evaluator, failures)
		case judging.Expired(now):
			return reports.Inconclusive, nil
		}
	}
}

func (s *Snapshot) validate(script *scenario.Script, control *Snapshot, evaluator *condition.Evaluator, failures map[string]error) (reports.Outcome, error) {
	var lent []lint.Object
	if control != nil {
		lent = control.Had
	}
	report, err := lint.Find(script, s, s.State, lent)
	unevaluable := report.Unevaluable(script, failures, func(source string) (bool, error) {
		return evaluator.Bool(context.Background(), source)
	})
	if len(report.Findings)+len(unevaluable) > 0 {
		return reports.Inconclusive, err
	}
	return reports.Absent, err
}
