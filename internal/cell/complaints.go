package cell

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/snapshot"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// maxComplaints is how many complaints of each sort a reason quotes.
const maxComplaints = 3

var (
	// badReason matches the reasons of the Events that complain although their type is Normal, such as NoPods.
	badReason = regexp.MustCompile(`^Not?[A-Z]|Fail|Error|Missing|Invalid|^WaitFor`)
	// badWhenTrue matches the types of condition that a healthy object has as False.
	badWhenTrue = regexp.MustCompile(`Fail|Error|Degraded|Stalled|Pressure|Unavailable|Invalid`)
)

// complaints quotes what went wrong during the steps, in lines that each begin with a line break.
// These often say why a wait was in vain, or why a trigger had no effect.
func (r *run) complaints(ctx context.Context, state *snapshot.Snapshot) string {
	r.collectSecrets(ctx)
	var text strings.Builder
	for _, sort := range [][]string{failedSteps(state), {r.observer.LastRefusal()}, warnings(state), badEvents(state), r.badConditions(state)} {
		var distinct []string
		for _, line := range sort {
			if line != "" && !slices.Contains(distinct, line) && len(distinct) < maxComplaints {
				distinct = append(distinct, line)
				// It is redacted first, since a part of a secret would not be found later.
				text.WriteString("\n" + condition.Shorten(r.secrets.clean(strings.TrimSpace(line))))
			}
		}
	}
	return text.String()
}

func failedSteps(state *snapshot.Snapshot) (lines []string) {
	for _, name := range slices.Sorted(maps.Keys(state.Commands)) {
		if result := state.Commands[name]; !result.OK {
			lines = append(lines, fmt.Sprintf("The command %s exited with %d: %s", name, result.ExitCode, cmp.Or(result.Stderr, result.Stdout)))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(state.Results)) {
		result, _ := condition.Plain(state.Results[name]).(map[string]any)
		if failures, _ := result["errors"].([]any); len(failures) > 0 {
			lines = append(lines, fmt.Sprintf("The terraform step %s failed: %v", name, failures[0]))
		}
	}
	return lines
}

func warnings(state *snapshot.Snapshot) (lines []string) {
	for _, warning := range state.Warned {
		lines = append(lines, "The API server warned: "+warning.Text)
	}
	return lines
}

// badEvents quotes one Event for each reason. Those of nodes are about the cluster, and not the scenario.
func badEvents(state *snapshot.Snapshot) (lines []string) {
	quoted := map[string]bool{}
	for _, event := range state.Events {
		if (event.Type == corev1.EventTypeWarning || badReason.MatchString(event.Reason)) && event.Kind != "Node" && !quoted[event.Reason] {
			quoted[event.Reason] = true
			lines = append(lines, fmt.Sprintf("%s %s has the Event %s: %s", event.Kind, event.Name, event.Reason, event.Message))
		}
	}
	return lines
}

// badConditions quotes the status.conditions of the objects that were made since the first step, apart from nodes, or that conditions have named.
func (r *run) badConditions(state *snapshot.Snapshot) (lines []string) {
	own := maps.Clone(r.observer.Examined)
	for _, event := range r.observer.Events() {
		own[event.Key] = own[event.Key] || event.Resource != "nodes" && event.Time.After(r.observer.FirstStep) && (event.Creation() || !state.HasAuditLog)
	}
	for _, kind := range state.Kinds {
		resource := strings.TrimSuffix(kind.Names[0]+"."+kind.Group, ".")
		for _, fields := range kind.Objects {
			if object := (unstructured.Unstructured{Object: fields}); own[timeline.Key{Resource: resource, Namespace: object.GetNamespace(), Name: object.GetName()}] {
				lines = append(lines, badCondition(object))
			}
		}
	}
	// An owner usually says more than its pods, which come first among the kinds and often all say the same.
	slices.Reverse(lines)
	complaint := func(line string) string { return line[strings.Index(line, " says ")+1:] }
	return slices.CompactFunc(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), func(a, b string) bool { return complaint(a) == complaint(b) })
}

// badCondition prefers a condition whose reason speaks of failure to one that is only not met yet.
func badCondition(object unstructured.Unstructured) (quote string) {
	found, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", "conditions")
	conditions, _ := found.([]any)
	for _, item := range conditions {
		fields, _ := item.(map[string]any)
		kind, _ := fields["type"].(string)
		reason, _ := fields["reason"].(string)
		message, _ := fields["message"].(string)
		if reason == "" || reason == "PodCompleted" || (fields["status"] == "True") != badWhenTrue.MatchString(kind) {
			continue
		}
		next := strings.TrimSuffix(fmt.Sprintf("%s %s says %s=%v, %s: %s", object.GetKind(), object.GetName(), kind, fields["status"], reason, message), ": ")
		if badWhenTrue.MatchString(kind + reason) {
			return next
		}
		quote = cmp.Or(quote, next)
	}
	return quote
}
