package observe

import (
	"context"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/snapshot"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

const (
	// snapshotListLimit bounds the listing of one kind for a snapshot.
	snapshotListLimit = 3 * time.Second
	// maxHistoryBytes bounds the creations that a snapshot keeps of one kind.
	maxHistoryBytes = 8 << 20
)

// Snapshot copies what conditions can read now. It leaves out what cannot be read, and the logs.
func (o *Observer) Snapshot(ctx context.Context) *snapshot.Snapshot {
	s := &snapshot.Snapshot{
		Scope: o.script.Scope, HasAuditLog: o.Audited(), Counts: o.Churn(), Warned: o.warnings, Commands: o.Commands, Results: o.Results,
		Logs: map[string]string{}, Crashes: map[string]bool{},
	}
	quiet := o.environment(ctx)
	quiet.quiet = true
	events, err := quiet.ClusterEvents()
	if err != nil {
		return s // Discovery takes no context, and would wait long for a cluster that does not answer.
	}
	s.Events = append([]condition.Event{}, events...)
	wanted := map[string]bool{"pods": true}
	for key := range o.Examined {
		wanted[key.Resource] = true
	}
	for _, event := range o.Events() {
		wanted[event.Resource] = wanted[event.Resource] || !o.FirstStep.IsZero() && event.Time.After(o.FirstStep)
	}
	for _, served := range o.client.Resources() {
		resource := schema.GroupVersionResource{Group: served.Group, Version: served.Version, Resource: served.Name}
		// On the user's cluster, the objects without a namespace are not the cell's.
		if name := resource.GroupResource().String(); wanted[name] && name != "secrets" && (o.Audited() || served.Namespaced) {
			if kind, err := o.snapshotOf(ctx, resource, served); err == nil {
				s.Kinds = append(s.Kinds, kind)
			}
		}
	}
	return s
}

func (o *Observer) snapshotOf(ctx context.Context, resource schema.GroupVersionResource, served metav1.APIResource) (snapshot.Kind, error) {
	ref := kube.Ref{Resource: resource}
	if !o.Audited() {
		ref.Namespace = o.client.Namespace
	}
	ctx, cancel := context.WithTimeout(ctx, snapshotListLimit)
	defer cancel()
	list, err := o.client.At(ref).List(ctx, metav1.ListOptions{})
	if err != nil {
		return snapshot.Kind{}, err
	}
	name := ref.Key().Resource
	kind := snapshot.Kind{
		Names: slices.Concat([]string{served.Name, strings.ToLower(served.Kind)}, served.ShortNames),
		Group: served.Group, Version: served.Version, Namespaced: served.Namespaced, Rejections: o.Rejections(name),
	}
	for _, item := range list.Items {
		kind.Objects = append(kind.Objects, item.Object)
	}
	if timeline.Follows(name) && o.Knows(ref) {
		kind.Histories = o.Histories(name, maxHistoryBytes)
	}
	return kind, nil
}
