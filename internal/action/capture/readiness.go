package capture

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/workload"
)

// This file tells from the conventional fields of a status whether an object is ready, and writes the same as CEL.

// In the CEL of this package, self stands for the object that a check is about, and ns for the namespace.
const self, ns = "<self>", "<namespace>"

// unreadyPhase matches the words for a phase or a state that is not ready. Any other counts as ready.
var unreadyPhase = regexp.MustCompile(`(?i)pending|creating|updating|provisioning|initializing|starting|progressing|reconciling|fail|error|abnormal|degraded|unhealthy|unavailable|not.?ready`)

// These match the types of condition that are about a part being ready, and those that are bad when they are true.
var partReady, trouble = regexp.MustCompile(`(Ready|Available|Provisioned)$`), regexp.MustCompile(`(Failed|Failure|Error|Degraded|Stalled)$`)

// check is one sign that an object is ready.
type check struct {
	// healthy is CEL for the sign.
	healthy string
	// If the object lacks the sign, seen is CEL for what it has instead, and sentence says that.
	seen, sentence string
}

// failing returns the first check that an object fails, or nil.
func failing(checks []check) *check {
	if at := slices.IndexFunc(checks, func(c check) bool { return c.seen != "" }); at >= 0 {
		return &checks[at]
	}
	return nil
}

// readiness returns the checks that apply to an object. It has none if its status says nothing of the kind.
func readiness(o object) []check {
	status, _ := o.Object["status"].(map[string]any)
	// A claim waits for its first pod, and the owner of a pod that has ended says whether that matters.
	if o.GetKind() == "PersistentVolumeClaim" || o.GetKind() == "Pod" && (status["phase"] == "Succeeded" || status["phase"] == "Failed" && o.GetOwnerReferences() != nil) {
		return nil
	}
	checks := slices.Concat(waitingChecks(o), conditionChecks(o, status), phaseChecks(status), countChecks(o, status))
	if o.resource.isCustom() {
		checks = append(checks, partChecks(o, status)...)
	}
	return checks
}

// waitingChecks gives the reason for which a pod's container does not start, which tells one cause from another.
func waitingChecks(pod object) (checks []check) {
	for _, field := range []string{"initContainerStatuses", "containerStatuses"} {
		for _, container := range containerStatuses(pod, field) {
			reason, _, _ := unstructured.NestedString(container, "state", "waiting", "reason")
			// A kubelet goes back and forth between these two.
			reasons := strings.NewReplacer("ErrImagePull", "ErrImagePull|ImagePullBackOff", "ImagePullBackOff", "ErrImagePull|ImagePullBackOff").Replace(reason)
			if reason != "" && checks == nil {
				checks = []check{{
					self + ".status.phase == 'Running'", self + ".status." + field + ".exists(c, c.state.waiting.reason.matches(" + quote(reasons) + "))", "waits in " + reason,
				}}
			}
		}
	}
	return checks
}

func conditionChecks(o object, status map[string]any) (checks []check) {
	has := func(kind, test string) string {
		return fmt.Sprintf("%s.status.?conditions.orValue([]).exists(c, c.type == %s && %s)", self, quote(kind), test)
	}
	isOverall := func(item any) bool {
		condition, _ := item.(map[string]any)
		return condition["type"] == "Ready" || condition["type"] == "Available"
	}
	// A part may be unready by design, so the parts count only where no condition speaks for the whole.
	byParts := o.resource.isCustom() && !slices.ContainsFunc(asList(status["conditions"]), isOverall)
	for _, item := range asList(status["conditions"]) {
		condition, _ := item.(map[string]any)
		kind, value := fmt.Sprint(condition["type"]), fmt.Sprint(condition["status"])
		c, isBad := check{healthy: has(kind, "c.status == 'True'")}, value != "True"
		switch {
		case isOverall(item), byParts && partReady.MatchString(kind):
		case kind == "PodScheduled" && isBad:
			c.healthy = has("Ready", "c.status == 'True'")
		case kind == "Failed" && !isBad && o.GetKind() == "Job":
			c.healthy, isBad = has("Complete", "c.status == 'True'"), true
		case trouble.MatchString(kind) && !isBad:
			c.healthy, isBad = "!"+c.healthy, true
		default:
			continue
		}
		if isBad {
			test := "c.status == " + quote(value)
			c.sentence = "has the condition " + kind + "=" + value
			if reason, _ := condition["reason"].(string); reason != "" {
				test, c.sentence = test+" && c.reason == "+quote(reason), c.sentence+" ("+reason+")"
			}
			c.seen = has(kind, test)
		}
		checks = append(checks, c)
	}
	return checks
}

func phaseChecks(status map[string]any) (checks []check) {
	for _, field := range []string{"phase", "state"} {
		value, _ := status[field].(string)
		is := self + ".status." + field + " == " + quote(value)
		if unreadyPhase.MatchString(value) {
			checks = append(checks, check{"!" + self + ".status." + field + ".matches(" + quote(unreadyPhase.String()) + ")", is, "stays " + value})
		} else if value != "" {
			checks = append(checks, check{healthy: is})
		}
	}
	return checks
}

// countChecks compares the ready replicas and the observed generation with those that are wanted.
func countChecks(o object, status map[string]any) (checks []check) {
	ready, counts := status["readyReplicas"].(int64)
	if wanted, _, _ := unstructured.NestedInt64(o.Object, "spec", "replicas"); wanted > 0 && (counts || workload.Is(o.GetKind())) {
		c := check{healthy: self + ".status.readyReplicas >= " + self + ".spec.replicas"}
		if ready < wanted {
			c.seen, c.sentence = self+".status.?readyReplicas.orValue(0) < "+self+".spec.replicas", fmt.Sprintf("has %d of %d replicas ready", ready, wanted)
		}
		checks = append(checks, c)
	}
	if observed, has := status["observedGeneration"].(int64); has && observed < o.GetGeneration() && o.resource.isCustom() {
		compare := self + ".status.observedGeneration %s " + self + ".metadata.generation"
		checks = append(checks, check{fmt.Sprintf(compare, "=="), fmt.Sprintf(compare, "<"), "has a change that its controller has not observed"})
	}
	return checks
}

// partChecks finds a list of named parts in the spec, of which a field of the status reports on some and not on all.
func partChecks(o object, status map[string]any) (checks []check) {
	spec, _ := o.Object["spec"].(map[string]any)
	for _, field := range slices.Sorted(maps.Keys(status)) {
		reported, test := namesIn(status[field]), self+".status["+quote(field)+"].exists(part, part.name == %s)"
		if parts, is := status[field].(map[string]any); is {
			reported, test = slices.Collect(maps.Keys(parts)), "(%s in "+self+".status["+quote(field)+"])"
		}
		for _, list := range slices.Sorted(maps.Keys(spec)) {
			asked := namesIn(spec[list])
			if len(reported) == 0 || slices.ContainsFunc(reported, func(name string) bool { return !slices.Contains(asked, name) }) {
				continue
			}
			if at := slices.IndexFunc(asked, func(name string) bool { return !slices.Contains(reported, name) }); at >= 0 {
				has := strings.Replace(test, "%s", quote(asked[at]), 1)
				asks := self + ".spec[" + quote(list) + "].exists(part, part.name == " + quote(asked[at]) + ")"
				checks = append(checks, check{has, asks + "\n&& !" + has, fmt.Sprintf("never gets its %s in status.%s", asked[at], field)})
			}
		}
	}
	return checks
}

func asList(value any) []any {
	items, _ := value.([]any)
	return items
}

func namesIn(list any) (names []string) {
	for _, item := range asList(list) {
		fields, _ := item.(map[string]any)
		if name, is := fields["name"].(string); is {
			names = append(names, name)
		}
	}
	return names
}

// quote writes a CEL string.
func quote(text string) string {
	escaped := strconv.QuoteToASCII(text)
	return "'" + strings.NewReplacer("'", `\'`, "<", `\x3c`).Replace(escaped[1:len(escaped)-1]) + "'"
}

// stableName is an object's name, or the pattern of it if a controller has generated it.
func stableName(o object) string {
	if o.GetOwnerReferences() == nil {
		return o.GetName()
	}
	return loop.Family(o.GetName())
}

// call writes a call of a function that takes the kind and the name of an object.
func call(function string, o object) string {
	return fmt.Sprintf("%s(%s, '%s/%s)", function, quote(o.resource.plural()), ns, quote(o.GetName())[1:])
}

// each writes a macro, such as exists, over the objects of a kind.
func each(kind *resource, macro, body string) string {
	return fmt.Sprintf("objects(%s, {'namespace': '%s'}).%s(o, %s)", quote(kind.plural()), ns, macro, strings.ReplaceAll(body, self, "o"))
}

// about applies tests to an object, or to any one of its family if its name is generated. With no test, it must only exist.
func about(o object, tests ...string) string {
	if prefix, generated := strings.CutSuffix(stableName(o), "*"); generated {
		return each(o.resource, "exists", strings.Join(append([]string{self + ".metadata.name.startsWith(" + quote(prefix) + ")"}, tests...), " && "))
	} else if len(tests) == 0 {
		return call("exists", o)
	}
	return strings.ReplaceAll(strings.Join(tests, "\n&& "), self, call("object", o))
}

// inNamespace fills in the namespace of a condition. With "" that is the cell's own.
func inNamespace(condition, namespace string) string {
	if namespace == "" {
		return strings.NewReplacer(ns+"/", "", ", {'namespace': '"+ns+"'}", "").Replace(condition)
	}
	return strings.ReplaceAll(condition, ns, namespace)
}
