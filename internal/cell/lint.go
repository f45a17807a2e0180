package cell

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/lint/inspect"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/snapshot"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// Judged is a cell at the moment of its decision.
type Judged struct {
	Script   *scenario.Script
	State    *snapshot.Snapshot
	Evidence lint.Evidence
}

// lintEvidence gives lint every object that a cell has had, of the kinds that it asks for.
type lintEvidence struct {
	*run
	ctx         context.Context
	withSchemas bool
	kinds       map[string]*inspect.Kind
}

func (s *lintEvidence) Kind(name string) (*inspect.Kind, error) {
	if s.kinds[name] != nil {
		return s.kinds[name], nil
	}
	described, err := s.client.Describe(name)
	if errors.Is(err, kube.ErrUnknownKind) {
		return nil, err
	} else if err != nil {
		return nil, fmt.Errorf("the kind %s cannot be looked up: %w", name, err)
	}
	kind := &inspect.Kind{GVK: described.GVK, Resource: described.Resource.GroupResource().String(), Rivals: described.Rivals, Namespaced: described.Namespaced}
	if s.withSchemas {
		kind.Schema = s.client.Schema(s.ctx, described)
	}
	for _, id := range slices.Sorted(maps.Keys(s.observer.Samples[kind.Resource])) {
		kind.Objects = append(kind.Objects, s.observer.Samples[kind.Resource][id])
	}
	s.addLive(kind, described.Resource)
	s.addHistory(kind)
	s.kinds[name] = kind
	return kind, nil
}

// addLive adds the objects that exist now. It keeps to the cell's namespace on the user's own cluster. A kind that cannot be listed has only what was read of it.
func (s *lintEvidence) addLive(kind *inspect.Kind, resource schema.GroupVersionResource) {
	ref := kube.Ref{Resource: resource}
	if s.existing() && !kind.Namespaced {
		return
	} else if s.existing() {
		ref.Namespace = s.client.Namespace
	}
	ctx, cancel := context.WithTimeout(s.ctx, observe.ReadLimit)
	defer cancel()
	if list, err := s.client.At(ref).List(ctx, metav1.ListOptions{}); err == nil {
		for _, item := range list.Items {
			kind.Objects = append(kind.Objects, item.Object)
		}
	}
}

// addHistory adds what the timeline knows: refused writes, deleters, and objects that may have gone.
func (s *lintEvidence) addHistory(kind *inspect.Kind) {
	for _, rejections := range s.observer.Rejections(kind.Resource) {
		kind.Rejections = append(kind.Rejections, condition.Plain(rejections).([]any)...)
	}
	done := map[timeline.Key]bool{}
	for _, event := range s.observer.Events() {
		if event.Resource != kind.Resource || done[event.Key] {
			continue
		}
		done[event.Key] = true
		history := s.observer.History(event.Key)
		kind.Deleters = append(kind.Deleters, history.Deleters...)
		// Later incarnations of a name are much like the first.
		if len(history.Creations) > 0 && history.Creations[0] != nil {
			kind.Objects = append(kind.Objects, condition.Plain(history.Creations[0]))
		}
	}
}

func (s *lintEvidence) Objects() (objects []lint.Object) {
	made := s.madeSinceFirstStep()
	listed := map[string]bool{}
	add := func(key timeline.Key, labels map[string]string) {
		if id := fmt.Sprint(key, labels); !listed[id] {
			listed[id] = true
			objects = append(objects, lint.Object{Resource: key.Resource, Namespace: key.Namespace, Name: key.Name, Labels: labels, Made: made[key]})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(s.kinds)) {
		for _, sample := range s.kinds[name].Objects {
			entries, _ := sample.(map[string]any)
			object := unstructured.Unstructured{Object: entries}
			key := timeline.Key{Resource: s.kinds[name].Resource, Namespace: object.GetNamespace(), Name: object.GetName()}
			if timeline.IsNoise(key.Resource) {
				made[key] = s.usesNamespace(key.Namespace) && !object.GetCreationTimestamp().Add(observe.QuietTime*2).Before(s.observer.FirstStep)
			}
			add(key, object.GetLabels())
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(made), func(a, b timeline.Key) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }) {
		add(key, nil)
	}
	return objects
}

// madeSinceFirstStep has a key for each object that was written or watched, and for each refusal.
func (s *lintEvidence) madeSinceFirstStep() map[timeline.Key]bool {
	made := map[timeline.Key]bool{}
	uses := map[string]bool{}
	injected := append(s.Script.Programs.InjectedNames(), "default")
	for _, event := range s.observer.Events() {
		if _, asked := uses[event.Namespace]; !asked {
			uses[event.Namespace] = s.usesNamespace(event.Namespace)
		}
		key := event.Key
		fresh := event.Time.After(s.observer.FirstStep) && uses[key.Namespace] && !slices.Contains(injected, key.Name)
		switch {
		case event.Code >= http.StatusBadRequest && event.Code != http.StatusConflict && event.Code != http.StatusNotFound && fresh:
			key.Resource = lint.Rejections(key.Resource)
			made[key] = true
		case key.Name != "" && (event.Creation() || event.Change() || event.Deletion() || event.Source == timeline.FromWatch):
			made[key] = made[key] || fresh && (event.Creation() || !s.observer.Audited() && event.Verb == "added")
		}
	}
	return made
}

// usesNamespace is true of the cell's namespace, of those that its manifests and commands name, and of those that were made during its steps.
func (s *lintEvidence) usesNamespace(name string) bool {
	if name == "" || name == s.client.Namespace {
		return true
	}
	for _, step := range s.Script.Steps {
		if step.Command != nil && step.Command.Value("namespace") == name {
			return true
		}
		if slices.ContainsFunc(step.Sent(), func(manifest scenario.Manifest) bool { return manifest.Object.GetNamespace() == name }) {
			return true
		}
	}
	return slices.ContainsFunc(s.observer.Events(), func(event *timeline.Event) bool {
		return event.Resource == "namespaces" && event.Name == name && event.Creation() && event.Time.After(s.observer.FirstStep)
	})
}
