package observe

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/condition"
)

// This file gives conditions the output of the steps: the results of commands, warnings and Events.

// NoteWarning keeps a warning that the API server gave to a step. A request that was tried again counts once.
func (o *Observer) NoteWarning(step, text string) {
	if warning := (condition.Warning{Text: text, Step: step}); !slices.Contains(o.warnings, warning) {
		o.warnings = append(o.warnings, warning)
		o.Step(time.Now(), "the API server warns: "+text, "")
	}
}

func (e *environment) Warnings() []condition.Warning { return e.warnings }

type polledResult struct {
	condition.CommandResult
	err error
}

// Command runs a polled command the first time that this sample reads it.
func (e *environment) Command(step string) (condition.CommandResult, error) {
	if _, done := e.polled[step]; !done && e.Polled[step] != nil {
		e.polling = true
		result, err := e.Polled[step](e.ctx)
		e.Commands[step], e.polled[step] = result, polledResult{result, err}
	}
	if result, done := e.polled[step]; done {
		return result.CommandResult, result.err
	}
	result, ran := e.Commands[step]
	if !ran {
		return result, fmt.Errorf("no kubectl or helm step named %q has run", step)
	}
	return result, nil
}

func (e *environment) ClusterEvents() (events []condition.Event, _ error) {
	e.polling = true
	namespaces := []string{condition.AllNamespaces}
	if !e.Audited() {
		// The Events of an object without a namespace are in the default one.
		namespaces = []string{e.client.Namespace}
		if slices.ContainsFunc(e.Made, func(ref kube.Ref) bool { return ref.Namespace == "" }) {
			namespaces = append(namespaces, metav1.NamespaceDefault)
		}
	}
	for _, namespace := range namespaces {
		items, err := e.list("events.v1.", namespace)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			var event corev1.Event
			if err := runtime.DefaultUnstructuredConverter.FromUnstructured(item.Object, &event); err != nil {
				return nil, err
			}
			if e.concerns(event) {
				events = append(events, describeEvent(event))
			}
		}
	}
	return events, nil
}

// concerns reports whether an Event belongs to the steps. It leaves out the cluster's own start, and on the user's cluster whatever is not the cell's.
func (e *environment) concerns(event corev1.Event) bool {
	times := []time.Time{event.CreationTimestamp.Time, event.LastTimestamp.Time}
	if event.Series != nil {
		times = append(times, event.Series.LastObservedTime.Time)
	}
	if slices.MaxFunc(times, time.Time.Compare).Before(e.FirstStep.Truncate(time.Second)) {
		return false
	}
	about := event.InvolvedObject
	if e.Audited() {
		return event.Namespace != metav1.NamespaceSystem
	}
	return event.Namespace == e.client.Namespace || about.Namespace == "" && slices.ContainsFunc(e.Made, func(ref kube.Ref) bool { return ref.Name == about.Name })
}

func describeEvent(event corev1.Event) condition.Event {
	about := event.InvolvedObject
	count := cmp.Or(event.Count, 1)
	if event.Series != nil {
		count = event.Series.Count
	}
	return condition.Event{Reason: event.Reason, Message: event.Message, Type: event.Type, Kind: about.Kind, Namespace: about.Namespace, Name: about.Name, Count: int(count)}
}
