package rehearse

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/pasted"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/reports"
)

// What can become of an object. A warning alone fails no rehearsal.
const (
	refused  = "refused"
	replaced = "replaced"
	deleted  = "deleted"
	changed  = "changed"
	warning  = "warning"
	// unstable is for one that is still being changed or replaced when the wait for it ends.
	unstable = "unstable"
)

// finding is what became of one object.
type finding struct{ kind, object, detail string }

// In runs the rehearsal in its cell, whose steps have applied the user's objects.
func (r *Rehearsal) In(reports.Cell) *cell.Guest {
	var crash atomic.Pointer[error]
	return &cell.Guest{
		OnCrash: func(err error) { crash.CompareAndSwap(nil, &err) },
		Visit: func(ctx context.Context, visit cell.Visit) (outcome.Command, error) {
			ended, err := r.takeHops(ctx, visit)
			if first := crash.Load(); first != nil && err == nil {
				ended = outcome.Command{How: (*first).Error()}
			}
			r.Report = visit.Redact(r.Report)
			return ended, errors.Join(err, os.WriteFile(filepath.Join(visit.LogDir, "rehearsal.log"), []byte(r.Report), 0o644))
		},
	}
}

// takeHops looks at the objects before the first upgrade and after each, and adds what it finds to the report.
func (r *Rehearsal) takeHops(ctx context.Context, visit cell.Visit) (outcome.Command, error) {
	client, err := kube.Connect(visit.Kubeconfig, scenario.Namespace)
	if err != nil {
		return outcome.Command{}, err
	}
	w := newWatcher(client, r.script)
	visit.Announce("waiting for the objects to settle")
	before, known, err := w.look(ctx)
	if err != nil {
		return outcome.Command{}, err
	}
	r.addSection(fmt.Sprintf("Before the first upgrade, with %d objects", len(before)), known, "all are at rest, and none is refused")
	noisy := slices.DeleteFunc(slices.Clone(known), func(f finding) bool { return f.kind != unstable })
	var failures []string
	for _, h := range r.hops {
		visit.Announce("upgrade " + h.String())
		if err := visit.Upgrade(ctx, h.axis); err != nil {
			return outcome.Command{}, fmt.Errorf("upgrading %s: %w", h, err)
		}
		after, found, err := w.look(ctx)
		if err != nil {
			return outcome.Command{}, err
		}
		// What was so before this upgrade is not its doing.
		fresh := slices.DeleteFunc(slices.Clone(found), func(f finding) bool { return f.kind != unstable && slices.Contains(known, f) })
		fresh = append(fresh, compare(before.without(noisy), after)...)
		r.addSection(h.String(), fresh, fmt.Sprintf("all %d objects were kept, and none was refused or changed", len(before.without(noisy))))
		for _, f := range fresh {
			if f.kind != warning && !slices.Contains(noisy, f) {
				failures = append(failures, fmt.Sprintf("after %s, %s was %s", h, f.object, f.kind))
			}
		}
		before, known = after, found
	}
	switch {
	case len(failures) > 1:
		return outcome.Command{How: fmt.Sprintf("%s; logs/rehearsal.log has all %d findings", failures[0], len(failures))}, nil
	case failures != nil:
		return outcome.Command{How: failures[0]}, nil
	case len(before) == 0:
		return outcome.Command{}, outcome.Undecided(errors.New("the cluster holds no object of yours, so nothing was rehearsed"))
	case len(noisy) > 0:
		return outcome.Command{}, outcome.Undecided(errors.New(noisy[0].object + " keeps changing with no upgrade, so what the upgrades do to it cannot be told"))
	}
	return outcome.Command{Passed: true, How: "no object was refused, changed or replaced"}, nil
}

func (r *Rehearsal) addSection(heading string, findings []finding, otherwise string) {
	r.Report += heading + "\n"
	for _, f := range findings {
		r.Report += strings.TrimSuffix(fmt.Sprintf("  %-9s %s: %s", f.kind, f.object, f.detail), ": ") + "\n"
	}
	if !slices.ContainsFunc(findings, func(f finding) bool { return f.kind != warning }) {
		r.Report += "  " + otherwise + "\n"
	}
}

// look waits for the objects to settle and returns them, with what the API server says when each manifest is sent again.
func (w *watcher) look(ctx context.Context) (snapshot, []finding, error) {
	w.client.Rediscover()
	if err := w.awaitControllers(ctx); err != nil {
		return nil, nil, outcome.Undecided(err)
	}
	objects, findings, err := w.settle(ctx)
	for _, manifest := range w.manifests {
		object := pasted.Clean(manifest)
		name := nameOf(object)
		warned := kube.WithWarnings(ctx, func(text string) { findings = append(findings, finding{warning, name, text}) })
		if refusal := w.dryRun(warned, object); isRefusal(refusal) {
			findings = append(findings, finding{refused, name, refusal.Error()})
		} else if refusal != nil && err == nil {
			err = outcome.Undecided(fmt.Errorf("the dry run of %s got no answer: %w", name, refusal))
		}
	}
	return objects, findings, errors.Join(err, context.Cause(ctx))
}

// isRefusal tells an answer about the object from a lost connection or a server that is too busy.
func isRefusal(err error) bool {
	isBusy := apierrors.IsTimeout(err) || apierrors.IsServerTimeout(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err)
	return errors.Is(err, kube.ErrUnknownKind) || errors.As(err, new(*apierrors.StatusError)) && !isBusy
}

func (w *watcher) dryRun(ctx context.Context, object *unstructured.Unstructured) error {
	ref, err := w.client.RefOf(object)
	if err != nil {
		return err
	}
	object.SetNamespace(ref.Namespace)
	if all := []string{metav1.DryRunAll}; ref.Name == "" {
		_, err = w.client.At(ref).Create(ctx, object, metav1.CreateOptions{DryRun: all})
	} else {
		_, err = w.client.At(ref).Apply(ctx, ref.Name, object, metav1.ApplyOptions{DryRun: all, FieldManager: kube.FieldManager, Force: true})
	}
	return err
}

// awaitControllers returns once the controllers of workloads have looked at a new one of each kind, which runs no pod.
// A controller that has just started takes the objects that were there before it, so by then it has looked at the user's.
func (w *watcher) awaitControllers(ctx context.Context) error {
	labels := map[string]any{"kuberepro.io/rehearsal": "marker"}
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		marker := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "apps/v1", "kind": kind, "metadata": map[string]any{"generateName": "rehearsal-", "namespace": metav1.NamespaceSystem},
			"spec": map[string]any{"replicas": int64(0), "selector": map[string]any{"matchLabels": labels}, "template": map[string]any{
				"metadata": map[string]any{"labels": labels},
				"spec":     map[string]any{"nodeSelector": labels, "containers": []any{map[string]any{"name": "none", "image": "example.invalid/none:1"}}},
			}},
		}}
		ref, err := w.client.RefOf(marker)
		if err == nil {
			marker, err = w.client.At(ref).Create(ctx, marker, metav1.CreateOptions{})
		}
		if err != nil {
			return fmt.Errorf("making a %s, to see its controller work: %w", kind, err)
		}
		ref.Name = marker.GetName()
		err = await.Success(ctx, 2*time.Minute, "the controller of "+kind+"s", func(ctx context.Context) error {
			seen, err := w.client.At(ref).Get(ctx, ref.Name, metav1.GetOptions{})
			if err == nil && flatten(seen.Object)[".status.observedGeneration"] == "" {
				return errors.New("it has not looked at a new one")
			}
			return err
		})
		if err := errors.Join(err, w.client.Delete(ctx, ref)); err != nil {
			return err
		}
	}
	return nil
}
