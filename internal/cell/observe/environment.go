package observe

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// environment is the cell at one moment. It reads each thing once, so that all conditions see the same.
type environment struct {
	*Observer
	ctx       context.Context
	objects   map[kube.Ref]map[string]any
	lists     map[kube.Ref][]unstructured.Unstructured
	histories map[kube.Ref]timeline.History
	logs      map[string]string
	// polled holds the result of each polled command that has run.
	polled map[string]polledResult
	// quiet is set if no condition is reading, so that nothing is to be watched or noted as examined.
	quiet bool
}

// ref resolves a name, and starts to watch its kind.
func (e *environment) ref(kind, name string) (kube.Ref, error) {
	ref, err := e.client.Ref(kind, name)
	if err == nil && ref.Namespace == condition.AllNamespaces && ref.Name == "" {
		ref.Namespace = metav1.NamespaceAll
	} else if err == nil {
		err = e.checkNamespace(ref.Namespace)
	}
	if err != nil {
		e.Misnamed = err
		return ref, err
	}
	if !e.quiet {
		e.Watch(ref)
		e.Examined[ref.Key()] = true
	}
	return ref, nil
}

// checkNamespace refuses a namespace that never existed, where everything would be absent and nothing ever deleted.
func (e *environment) checkNamespace(name string) error {
	if name == "" || name == e.client.Namespace || len(e.Timeline.History(timeline.Key{Resource: "namespaces", Name: name}).Creations) > 0 {
		return nil
	}
	namespace, err := e.Object("namespaces", name)
	if err == nil && namespace == nil {
		err = fmt.Errorf("there has never been a namespace %s", name)
	}
	return err
}

func (e *environment) Object(kind, name string) (map[string]any, error) {
	ref, err := e.ref(kind, name)
	if object, read := e.objects[ref]; read || err != nil {
		return object, err
	}
	ctx, cancel := context.WithTimeout(e.ctx, ReadLimit)
	defer cancel()
	object, err := e.client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
	switch {
	// A kind that is not served any more gives a 404 too, but one that the client had to make up.
	case apierrors.IsNotFound(err) && !apierrors.IsUnexpectedServerError(err):
		e.objects[ref] = nil
	case err != nil:
		return nil, err
	default:
		e.objects[ref] = object.Object
		e.noteSeen(ref, object)
	}
	return e.objects[ref], nil
}

func (e *environment) Objects(kind string, where condition.Where) ([]map[string]any, error) {
	selector, err := labels.Parse(where.Selector)
	if err != nil {
		return nil, err
	}
	all, err := e.list(kind, where.Namespace)
	items := []map[string]any{}
	for _, item := range all {
		if selector.Matches(labels.Set(item.GetLabels())) {
			items = append(items, item.Object)
		}
	}
	return items, err
}

func (e *environment) list(kind, namespace string) ([]unstructured.Unstructured, error) {
	ref, err := e.ref(kind, namespace+"/")
	if items, read := e.lists[ref]; read || err != nil {
		return items, err
	}
	ctx, cancel := context.WithTimeout(e.ctx, ReadLimit)
	defer cancel()
	list, err := e.client.At(ref).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	for i := range list.Items {
		e.noteSeen(ref, &list.Items[i])
	}
	e.lists[ref] = list.Items
	return list.Items, nil
}

func (e *environment) History(kind, name string) (timeline.History, error) {
	ref, err := e.ref(kind, name)
	if err != nil {
		return timeline.History{}, err
	}
	if _, read := e.histories[ref]; !read {
		key := ref.Key()
		if !timeline.Follows(key.Resource) {
			// Zero would be a wrong answer.
			return timeline.History{}, fmt.Errorf("the timeline keeps no history of %s", key.Resource)
		}
		if !e.Knows(ref) {
			return timeline.History{}, fmt.Errorf("the history of %s %w", key.Resource, timeline.ErrNoAuditLog)
		}
		e.histories[ref] = e.Timeline.History(key)
	}
	return e.histories[ref], nil
}

func (e *environment) Rejected(kind string, where condition.Where) ([]timeline.Rejection, error) {
	ref, err := e.ref(kind, where.Namespace+"/")
	if err != nil {
		return nil, err
	}
	return timeline.RejectionsIn(e.Rejections(ref.Key().Resource), ref.Namespace), nil
}

func (e *environment) LogLines(program, pattern string) ([]string, error) {
	e.polling = true
	if _, read := e.logs[program]; !read {
		log, err := e.Programs.Log(e.ctx, program)
		if err != nil {
			e.Misnamed = err
			return nil, err
		}
		e.logs[program] = string(log)
	}
	lines, err := condition.MatchingLines(e.logs[program], pattern)
	e.Misnamed = cmp.Or(err, e.Misnamed)
	return lines, err
}

func (e *environment) Crashed(operator string) (bool, error) {
	e.polling = true
	crashed, err := e.Programs.Crashed(e.ctx, operator)
	e.Misnamed = cmp.Or(err, e.Misnamed)
	return crashed, err
}

func (e *environment) Terraform(step string) (json.RawMessage, error) {
	result, ran := e.Results[step]
	if !ran {
		return nil, fmt.Errorf("no terraform step named %q has run", step)
	}
	return result, nil
}
