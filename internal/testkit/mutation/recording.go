package mutation

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/lint/inspect"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// Recording is a cell that reproduced, and its control.
type Recording struct {
	Scenario, Variant string
	Versions          map[string]string
	Bug, Control      *Snapshot
}

// Snapshot is a cell at its decision, for the kinds that its conditions name.
type Snapshot struct {
	Kinds map[string]*inspect.Kind
	// Live and Refused go by the name of the kind, and Histories by that and the name of an object.
	Live      map[string][]map[string]any
	Refused   map[string][]timeline.Rejection
	Histories map[string]timeline.History
	Logs      map[string][]string
	Results   map[string]json.RawMessage
	Commands  map[string]condition.CommandResult `json:",omitempty"`
	Warned    []condition.Warning                `json:",omitempty"`
	Events    []condition.Event                  `json:",omitempty"`
	Crashes   map[string]bool                    `json:",omitempty"`
	Counts    timeline.Churn
	Had       []lint.Object
}

// Take records a cell.
func Take(judged cell.Judged) (*Snapshot, error) {
	s := &Snapshot{
		Kinds: map[string]*inspect.Kind{}, Live: map[string][]map[string]any{}, Refused: map[string][]timeline.Rejection{},
		Histories: map[string]timeline.History{}, Logs: map[string][]string{}, Results: map[string]json.RawMessage{},
	}
	if _, err := lint.Find(judged.Script, kindTaker{judged.Evidence, s}, nil, nil); err != nil {
		return nil, err
	}
	environment := judged.Environment
	var failures []error
	note := func(err error) { failures = append(failures, err) }
	var err error
	for name, kind := range s.Kinds {
		s.Live[name], err = environment.Objects(name, condition.Where{})
		note(err)
		s.Refused[name], err = environment.Rejected(name, condition.Where{})
		note(err)
		for _, object := range judged.Evidence.Objects() {
			if object.Resource == kind.Resource && (object.Made || object.Namespace == scenario.Namespace) {
				s.Had = append(s.Had, object)
				s.Histories[name+" "+object.Name], _ = environment.History(name, object.Namespace+"/"+object.Name)
			} else if object.Resource == lint.Rejections(kind.Resource) {
				s.Had = append(s.Had, object)
			}
		}
	}
	for _, step := range judged.Script.Scope.TerraformSteps {
		s.Results[step], err = environment.Terraform(step)
		note(err)
	}
	for _, call := range judged.Script.Calls {
		if written := call.Literals; call.Function.Takes == condition.ProgramAndPattern && len(written) == 2 {
			s.Logs[written[0]+" "+written[1]], err = environment.LogLines(written[0], written[1])
			note(err)
		}
	}
	note(s.takeSaid(judged))
	s.Counts = environment.Churn()
	return s, errors.Join(failures...)
}

// takeSaid records the answers to the steps, and the crashes.
func (s *Snapshot) takeSaid(judged cell.Judged) (err error) {
	environment := judged.Environment
	s.Commands = map[string]condition.CommandResult{}
	s.Crashes = map[string]bool{}
	s.Warned = environment.Warnings()
	for _, step := range judged.Script.Scope.Commands {
		if s.Commands[step], err = environment.Command(step); err != nil {
			return err
		}
	}
	for _, name := range slices.Concat(judged.Script.Scope.MayCrash, judged.Script.MayCrash()) {
		if s.Crashes[name], err = environment.Crashed(name); err != nil {
			return err
		}
	}
	s.Events, err = environment.ClusterEvents()
	return err
}

// kindTaker notes the kinds that are asked for.
type kindTaker struct {
	lint.Evidence
	into *Snapshot
}

func (t kindTaker) Kind(name string) (kind *inspect.Kind, err error) {
	t.into.Kinds[name], err = t.Evidence.Kind(name)
	return t.into.Kinds[name], err
}

// Write stores a recording as compressed JSON.
func (r Recording) Write(file string) error {
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	packed := gzip.NewWriter(out)
	return errors.Join(json.NewEncoder(packed).Encode(r), packed.Close(), out.Close())
}

// Read loads what Write stored.
func Read(file string) (r Recording, err error) {
	in, err := os.Open(file)
	if err != nil {
		return r, err
	}
	defer func() { _ = in.Close() }()
	packed, err := gzip.NewReader(in)
	if err != nil {
		return r, err
	}
	encoded, err := io.ReadAll(packed)
	return r, errors.Join(err, kubejson.Unmarshal(encoded, &r))
}
