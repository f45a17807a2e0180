package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/model/assume"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// checkNode withholds an outcome that rests on something which did not really run. It takes and returns why the cell has no verdict.
func (r *run) checkNode(ctx context.Context, undecided error) error {
	if r.Guest != nil || undecided != nil && !outcome.IsUndecided(undecided) {
		return undecided
	}
	lack := cmp.Or(r.lackOfMetrics(), r.lackOfImage(ctx))
	if !r.existing() {
		need, err := r.checkAssumptions(ctx, undecided != nil)
		if err != nil {
			return fmt.Errorf("looking at the cell's pods: %w", err)
		}
		if lack == "" && need != nil {
			lack, r.result.RealNode = need.Reason(), need.RealNode()
		}
	}
	switch {
	case lack == "":
		return undecided
	case undecided != nil:
		lack = inFirstLine(undecided.Error(), lack)
	}
	return outcome.Undecided(errors.New(lack))
}

// checkAssumptions records what the node has not played, and returns why the outcome rests on that if it does.
func (r *run) checkAssumptions(ctx context.Context, undecided bool) (*assume.Need, error) {
	containers, hasPods, err := r.assumedContainers(ctx)
	if err != nil {
		return nil, err
	}
	seen := assume.Cell{Script: r.Script, Containers: containers, Symptom: r.result.Symptom, Undecided: undecided}
	if r.simulated() {
		seen.Simulated = true
		seen.HasPods, seen.Loopback = hasPods, r.runsProcess()
		seen.WebhookFailed = r.happened(func(event *timeline.Event) bool { return strings.Contains(event.Note, "failed calling webhook") })
		balanced := r.happened(func(event *timeline.Event) bool { return event.Resource == "services" && event.Subresource == "status" })
		r.result.Assumptions, r.result.NotRun = seen.Recorded(), seen.Sentences(balanced)
	}
	if r.IsControl && !undecided && r.result.Healthy {
		return nil, nil // Each variant answers for what it shares with its control.
	}
	if len(containers) > 0 {
		seen.Control, err = r.containersOfControl(ctx)
	}
	return seen.Check(), err
}

// containersOfControl waits for a control that is still running, as it may be when a step of the variant has failed.
func (r *run) containersOfControl(ctx context.Context) ([]assume.Container, error) {
	for _, ended := r.Control.pace(); !ended; _, ended = r.Control.pace() {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(observe.PollTime):
		}
	}
	left, err := r.Control.summary()
	return left.Containers, err
}

// happened reports whether the timeline has such an event since the first step.
func (r *run) happened(matches func(*timeline.Event) bool) bool {
	return slices.ContainsFunc(r.observer.Events(), func(event *timeline.Event) bool { return event.Time.After(r.observer.FirstStep) && matches(event) })
}

// lackOfMetrics names an autoscaler that the outcome may turn on, in a cluster that serves it no metrics.
func (r *run) lackOfMetrics() string {
	var name string
	if !r.happened(func(event *timeline.Event) bool {
		name = event.Name
		return event.Resource == "horizontalpodautoscalers.autoscaling" && event.Name != "" && event.Code < 400
	}) || !assume.ReadsScale(r.Script) {
		return ""
	}
	groups, err := r.client.Typed.Discovery().ServerGroups()
	if err == nil && slices.ContainsFunc(groups.Groups, func(group metav1.APIGroup) bool { return strings.HasSuffix(group.Name, "metrics.k8s.io") }) {
		return ""
	}
	return "the autoscaler " + name + " has no metrics in this cluster; run the scenario with --kubeconfig on a cluster that has them"
}

// lackOfImage names an image that a real node asked for and got no answer about, if the outcome may turn on it.
// A registry's refusal is an answer, and may be what the scenario is about.
func (r *run) lackOfImage(ctx context.Context) string {
	if r.stack.Containers == nil {
		return ""
	}
	events, err := r.client.Typed.CoreV1().Events("").List(ctx, metav1.ListOptions{FieldSelector: "reason=Failed"})
	if err != nil {
		return "the Events that tell whether every image was pulled cannot be read: " + err.Error()
	}
	for _, event := range events.Items {
		rest, failed := strings.CutPrefix(event.Message, `Failed to pull image "`)
		image, cause, _ := strings.Cut(rest, `"`)
		refused := slices.ContainsFunc([]string{"not found", "access denied", "Unauthorized", "Forbidden"}, func(answer string) bool { return strings.Contains(cause, answer) })
		if failed && !refused && !placeholder.Is(image) && assume.ReadsNode(r.Script) {
			return fmt.Sprintf("no registry answered for the image %s of the pod %s%s", image, event.InvolvedObject.Name, cause)
		}
	}
	return ""
}
