// Package observe records what happens in a cell, and lets conditions look at it.
package observe

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

const (
	// LookSpacing keeps a burst of writes from becoming a burst of reads.
	LookSpacing = 50 * time.Millisecond
	// retryTime retries a read that failed while nothing was changing.
	retryTime = 2 * time.Second
	// PollTime is how often something is looked for that sends no event, such as a line of a log.
	PollTime = 200 * time.Millisecond
	// ReadLimit bounds one request.
	ReadLimit = 30 * time.Second
	// maxSamples bounds the states that are kept of the objects of one kind.
	maxSamples = 500
)

// Programs answers for the programs of a cell.
type Programs interface {
	Log(ctx context.Context, program string) ([]byte, error)
	Crashed(ctx context.Context, axis string) (bool, error)
}

// Observer evaluates conditions on a cluster. It is not safe for concurrent use.
type Observer struct {
	*Recorder
	Programs  Programs
	Evaluator *condition.Evaluator
	// Results and Commands hold what each named step has found.
	Results  map[string]json.RawMessage
	Commands map[string]condition.CommandResult
	// Polled runs each command whose result is to be fresh in every sample.
	Polled map[string]func(context.Context) (condition.CommandResult, error)
	// Managers are the names under which commands have written.
	Managers []string
	// LastAction is when the last step that is no precondition began.
	FirstStep, LastAction time.Time
	// Made lists what steps have written to the user's own cluster.
	Made []kube.Ref
	// Examined holds the objects, and with no name the kinds, that conditions have asked for.
	Examined map[timeline.Key]bool
	// Samples holds the states in which conditions have read objects, by resource.
	Samples map[string]map[string]map[string]any
	// Misnamed is set when an expression names a kind or a namespace that the cluster does not have.
	Misnamed error
	// Explain says why a condition does not hold on the last sample, in a line that is to follow a reason. The cell sets it.
	Explain func(ctx context.Context, title, source string) string

	script   *scenario.Script
	onRead   func(object map[string]any)
	warnings []condition.Warning
	// polling is true if a condition reads logs, which send no events.
	polling bool
}

// New makes an observer that shows onRead every object that a condition reads. Use must follow.
func New(recorder *Recorder, programs Programs, onRead func(object map[string]any)) *Observer {
	return &Observer{
		Recorder: recorder, Programs: programs, onRead: onRead,
		Explain: func(context.Context, string, string) string { return "" },
		Results: map[string]json.RawMessage{}, Commands: map[string]condition.CommandResult{},
		Examined: map[timeline.Key]bool{}, Samples: map[string]map[string]map[string]any{},
	}
}

// Use prepares for the conditions of a script. It comes before the first step, since a watch knows nothing of what came before it.
func (o *Observer) Use(ctx context.Context, script *scenario.Script) (err error) {
	o.script, o.warnings = script, nil
	o.Polled = map[string]func(context.Context) (condition.CommandResult, error){}
	o.Evaluator, err = condition.New(script.Scope)
	if err != nil {
		return err
	}
	for _, kind := range script.HistoryKinds() {
		// A condition on a kind that is not followed says so itself.
		if ref, err := o.client.Ref(kind, ""); err == nil {
			if err := o.Follow(ctx, ref); err != nil {
				return fmt.Errorf("watching %s: %w", kind, err)
			}
		}
	}
	return nil
}

// BeginSteps notes the first step, from which churn counts.
func (o *Observer) BeginSteps() error {
	o.FirstStep = time.Now()
	err := o.CatchUp()
	o.Step(time.Now(), "the steps begin", timeline.StepsBegin)
	o.BeginChurn()
	return err
}

// Refresh points the evaluator at the present state.
func (o *Observer) Refresh(ctx context.Context) error {
	o.Evaluator.Observe(o.Environment(ctx))
	return o.CatchUp()
}

// Holds evaluates a condition on the last sample. One that fails does not hold.
func (o *Observer) Holds(ctx context.Context, source string) bool {
	holds, _ := o.Evaluator.Bool(ctx, source)
	return holds
}

// Environment is the present state, of which nothing has been read yet.
func (o *Observer) Environment(ctx context.Context) condition.Environment { return o.environment(ctx) }

func (o *Observer) environment(ctx context.Context) *environment {
	return &environment{
		Observer: o, ctx: ctx, logs: map[string]string{}, polled: map[string]polledResult{},
		objects: map[kube.Ref]map[string]any{}, lists: map[kube.Ref][]unstructured.Unstructured{}, histories: map[kube.Ref]timeline.History{},
	}
}

// AwaitChange returns when another sample is worth while, and at the latest at a time.
func (o *Observer) AwaitChange(ctx context.Context, until time.Time) error {
	spacing := time.After(min(LookSpacing, time.Until(until)))
	anyway := retryTime
	if o.polling {
		anyway = PollTime
	}
	select {
	case <-ctx.Done():
	case <-time.After(min(anyway, time.Until(until))):
	case <-o.Changed():
		<-spacing
	}
	return context.Cause(ctx)
}

// noteSeen keeps a state in which a condition has read an object.
func (o *Observer) noteSeen(ref kube.Ref, object *unstructured.Unstructured) {
	o.onRead(object.Object)
	resource := ref.Key().Resource
	if o.Samples[resource] == nil {
		o.Samples[resource] = map[string]map[string]any{}
	}
	if len(o.Samples[resource]) < maxSamples {
		o.Samples[resource][string(object.GetUID())+object.GetResourceVersion()] = object.Object
	}
}

// LastRefusal quotes the last creation that the API server refused, which is the usual cause of a wait in vain.
func (o *Observer) LastRefusal() string {
	for _, event := range slices.Backward(o.Events()) {
		if event.Verb == "create" && event.Namespace == o.client.Namespace && event.Code >= http.StatusBadRequest && event.Code != http.StatusConflict &&
			!strings.HasPrefix(event.Resource, "endpoint") { // Loopback endpoints are always refused.
			return fmt.Sprintf("The last refused creation, of %s by %s: %s", event.Resource, timeline.ShortActor(event.Actor), event.Note)
		}
	}
	return ""
}
