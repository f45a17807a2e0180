package mutation

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/lint/inspect"
	"github.com/kuberepro/kuberepro/internal/model/snapshot"
)

// Recording is a cell that reproduced, and its control.
type Recording struct {
	Scenario, Variant string
	Versions          map[string]string
	Bug, Control      *Snapshot
}

// Snapshot is a cell at its decision. It is the lint.Evidence for the kinds that its conditions name.
type Snapshot struct {
	State *snapshot.Snapshot
	Kinds map[string]*inspect.Kind
	Had   []lint.Object
}

// Kind fails for a kind that was not recorded.
func (s *Snapshot) Kind(name string) (*inspect.Kind, error) {
	if s.Kinds[name] == nil {
		return nil, errors.New("the recording has no kind " + name)
	}
	return s.Kinds[name], nil
}

// Objects lists all that the cell had.
func (s *Snapshot) Objects() []lint.Object { return s.Had }

// Take records a cell.
func Take(judged cell.Judged) (*Snapshot, error) {
	s := &Snapshot{State: judged.State, Kinds: map[string]*inspect.Kind{}}
	_, err := lint.Find(judged.Script, kindTaker{judged.Evidence, s}, nil, nil)
	s.Had = judged.Evidence.Objects()
	return s, err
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
