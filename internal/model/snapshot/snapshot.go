// Package snapshot holds what conditions could read of a cell when it ended, so that they can be evaluated with no cluster.
package snapshot

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// FileName is the snapshot's file in the folder of a cell.
const FileName = "state.json"

const formatVersion = 1

// ErrNotSaved marks a question about something that a snapshot lacks.
var ErrNotSaved = errors.New("the cell did not save")

// Snapshot is a condition.Environment. What it lacks is an error, and never an empty answer.
type Snapshot struct {
	FormatVersion int             `json:"formatVersion"`
	Scope         condition.Scope `json:"scope"`
	// HasAuditLog is false on the user's own cluster, where Kinds holds only the cell's namespace.
	HasAuditLog bool `json:"audited"`
	// Kinds are those that were written since the first step or read by a condition, apart from Secrets.
	Kinds  []Kind         `json:"kinds"`
	Counts timeline.Churn `json:"churn"`
	// Events is nil if they could not be listed.
	Events []condition.Event   `json:"events"`
	Warned []condition.Warning `json:"warnings"`
	// Logs and Crashes go by the name of a program, and Commands and Results by that of a step.
	Logs     map[string]string                  `json:"logs"`
	Crashes  map[string]bool                    `json:"crashes"`
	Commands map[string]condition.CommandResult `json:"commands"`
	Results  map[string]json.RawMessage         `json:"terraform"`
}

// Kind holds the objects of one kind.
type Kind struct {
	// Names are in lower case: the plural, the kind and the short names.
	Names      []string         `json:"names"`
	Group      string           `json:"group"`
	Version    string           `json:"version"`
	Namespaced bool             `json:"namespaced"`
	Objects    []map[string]any `json:"objects"`
	// Histories goes by namespace/name, and is nil if the kind's history was not saved. Rejections goes by namespace.
	Histories  map[string]timeline.History     `json:"histories"`
	Rejections map[string][]timeline.Rejection `json:"rejections"`
}

// Write saves the snapshot in a cell's folder. Only its owner may read it, since it is not redacted.
func (s *Snapshot) Write(dir string) error {
	s.FormatVersion = formatVersion
	encoded, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, FileName), encoded, 0o600)
}

// Read loads the snapshot in a cell's folder.
func Read(dir string) (*Snapshot, error) {
	path := filepath.Join(dir, FileName)
	encoded, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var s Snapshot
	if kubejson.Unmarshal(encoded, &s) != nil || s.FormatVersion != formatVersion {
		return nil, fmt.Errorf("%s is damaged, or from a later kuberepro; run the cell again", path)
	}
	return &s, nil
}

// find resolves a kind as kubectl does, and returns the namespace in which to look. That is "" for all.
func (s *Snapshot) find(kind, namespace string) (Kind, string, error) {
	name, group, qualified := strings.Cut(strings.ToLower(kind), ".")
	var saved []string
	for _, k := range s.Kinds {
		saved = append(saved, k.Names[0])
		if !slices.Contains(k.Names, name) || qualified && !strings.HasPrefix(k.Group, group) && group != k.Version+"."+k.Group {
			continue
		}
		switch namespace = cmp.Or(namespace, s.Scope.Namespace); {
		case k.Namespaced && !s.HasAuditLog && namespace != s.Scope.Namespace:
			return k, "", fmt.Errorf("%w any namespace but its own", ErrNotSaved)
		case !k.Namespaced || namespace == condition.AllNamespaces:
			namespace = ""
		}
		return k, namespace, nil
	}
	return Kind{}, "", fmt.Errorf("%w the kind %s; it never saves Secrets, and has only the kinds that were written or read: %s", ErrNotSaved, kind, strings.Join(saved, ", "))
}

// split takes apart namespace/name, or a name alone.
func split(qualified string) (namespace, name string) {
	if namespace, name, found := strings.Cut(qualified, "/"); found {
		return namespace, name
	}
	return "", qualified
}

// Object returns nil if there was no such object.
func (s *Snapshot) Object(kind, qualified string) (map[string]any, error) {
	namespace, name := split(qualified)
	objects, err := s.Objects(kind, condition.Where{Namespace: namespace})
	for _, object := range objects {
		if (&unstructured.Unstructured{Object: object}).GetName() == name {
			return object, nil
		}
	}
	return nil, err
}

// Objects lists those of a kind.
func (s *Snapshot) Objects(kind string, where condition.Where) ([]map[string]any, error) {
	found, namespace, unknown := s.find(kind, where.Namespace)
	selector, err := labels.Parse(where.Selector)
	if err = cmp.Or(unknown, err); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(append([]map[string]any{}, found.Objects...), func(fields map[string]any) bool {
		object := unstructured.Unstructured{Object: fields}
		return namespace != "" && object.GetNamespace() != namespace || !selector.Matches(labels.Set(object.GetLabels()))
	}), nil
}

// History returns what happened to a name.
func (s *Snapshot) History(kind, qualified string) (timeline.History, error) {
	namespace, name := split(qualified)
	found, namespace, err := s.find(kind, namespace)
	if err == nil && found.Histories == nil {
		err = fmt.Errorf("%w the history of %s", ErrNotSaved, found.Names[0])
	}
	return found.Histories[namespace+"/"+name], err
}

// Rejected lists the refused writes to a kind.
func (s *Snapshot) Rejected(kind string, where condition.Where) ([]timeline.Rejection, error) {
	found, namespace, err := s.find(kind, where.Namespace)
	return timeline.RejectionsIn(found.Rejections, namespace), err
}

// LogLines returns the matching lines of a program's log.
func (s *Snapshot) LogLines(program, pattern string) ([]string, error) {
	log, err := lookUp(s.Logs, "log", program)
	if err != nil {
		return nil, err
	}
	return condition.MatchingLines(log, pattern)
}

// Crashed reports whether a program crashed as its scenario allows.
func (s *Snapshot) Crashed(program string) (bool, error) {
	return lookUp(s.Crashes, "answer of crashed()", program)
}

// Command returns the result of a step.
func (s *Snapshot) Command(step string) (condition.CommandResult, error) {
	return lookUp(s.Commands, "result", step)
}

// Terraform returns the result of a step.
func (s *Snapshot) Terraform(step string) (json.RawMessage, error) {
	return lookUp(s.Results, "result", step)
}

func lookUp[T any](saved map[string]T, what, name string) (T, error) {
	value, found := saved[name]
	if !found {
		return value, fmt.Errorf("%w any %s for %s; it has one for %q", ErrNotSaved, what, name, slices.Sorted(maps.Keys(saved)))
	}
	return value, nil
}

// ClusterEvents lists the Events since the first step.
func (s *Snapshot) ClusterEvents() ([]condition.Event, error) {
	if s.Events == nil {
		return nil, fmt.Errorf("%w its Events", ErrNotSaved)
	}
	return s.Events, nil
}

// Warnings lists the API server's warnings to the steps.
func (s *Snapshot) Warnings() []condition.Warning { return s.Warned }

// Churn is the worst that any one object has seen.
func (s *Snapshot) Churn() timeline.Churn { return s.Counts }

// Audited reports whether the cell had an audit log.
func (s *Snapshot) Audited() bool { return s.HasAuditLog }
