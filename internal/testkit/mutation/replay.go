package mutation

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/lint/inspect"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// environment answers from a snapshot. A namespace other than the cell's holds nothing.
type environment struct{ *Snapshot }

func (s *Snapshot) kind(name string) (*inspect.Kind, error) {
	if s.Kinds[name] == nil {
		return nil, fmt.Errorf("%w %s", errUnknownKind, name)
	}
	return s.Kinds[name], nil
}

var errUnknownKind = errors.New("the recording has no kind")

// own strips the cell's namespace from a name, and leaves any other, so that nothing matches.
func (w environment) own(kind, name string) string {
	namespace, bare, qualified := strings.Cut(name, "/")
	if qualified && (namespace == scenario.Namespace || namespace == "" || w.Kinds[kind] != nil && !w.Kinds[kind].Namespaced) {
		return bare
	}
	return name
}

func (w environment) Object(kind, name string) (map[string]any, error) {
	_, err := w.kind(kind)
	for _, object := range w.Live[kind] {
		if (&unstructured.Unstructured{Object: object}).GetName() == w.own(kind, name) {
			return object, nil
		}
	}
	return nil, err
}

func (w environment) Objects(kind string, where condition.Where) ([]map[string]any, error) {
	_, unknown := w.kind(kind)
	selector, err := labels.Parse(where.Selector)
	return slices.DeleteFunc(append([]map[string]any{}, w.Live[kind]...), func(object map[string]any) bool {
		return err != nil || w.own(kind, where.Namespace+"/") != "" || !selector.Matches(labels.Set((&unstructured.Unstructured{Object: object}).GetLabels()))
	}), errors.Join(unknown, err)
}

func (w environment) History(kind, name string) (timeline.History, error) {
	_, err := w.kind(kind)
	return w.Histories[kind+" "+w.own(kind, name)], err
}

func (w environment) Rejected(kind string, where condition.Where) ([]timeline.Rejection, error) {
	if _, err := w.kind(kind); err != nil || w.own(kind, where.Namespace+"/") != "" {
		return nil, err
	}
	return w.Refused[kind], nil
}

func (w environment) Churn() timeline.Churn { return w.Counts }

func (w environment) LogLines(program, pattern string) ([]string, error) {
	lines := []string{}
	for call, matched := range w.Logs {
		if call == program+" "+pattern || pattern == "" && strings.HasPrefix(call, program+" ") {
			lines = append(lines, matched...)
		}
	}
	return lines, nil
}

func (w environment) Crashed(name string) (bool, error) { return w.Crashes[name], nil }

func (w environment) Command(step string) (condition.CommandResult, error) {
	return w.Commands[step], nil
}

func (w environment) Warnings() []condition.Warning { return w.Warned }

func (w environment) ClusterEvents() ([]condition.Event, error) { return w.Events, nil }

func (environment) Audited() bool { return true }

func (w environment) Terraform(step string) (json.RawMessage, error) { return w.Results[step], nil }

// evidence is a snapshot as the rules for absent see it.
type evidence struct{ *Snapshot }

func (e evidence) Kind(name string) (*inspect.Kind, error) { return e.kind(name) }

func (e evidence) Objects() []lint.Object { return e.Had }
