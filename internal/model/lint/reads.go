package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
	"github.com/kuberepro/kuberepro/internal/model/lint/inspect"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Rejections is the resource under which the refused writes to a resource are listed among the objects.
func Rejections(resource string) string { return resource + "/rejected" }

// workloads are the kinds that people take for one another, and whose pods they call by the owner's name.
var workloads = []string{"pods", "deployments.apps", "statefulsets.apps", "daemonsets.apps", "replicasets.apps", "jobs.batch", "cronjobs.batch"}

func (e *examination) namespace(read *inspect.Read) string {
	if !read.Kind.Namespaced {
		return ""
	}
	return cmp.Or(read.Namespace, e.script.Scope.Namespace)
}

func resourceOf(read *inspect.Read) string {
	if read.Function == "rejected" {
		return Rejections(read.Kind.Resource)
	}
	return read.Kind.Resource
}

// matching returns the objects of a read's kind, name and labels: those in its namespace, and the others.
func (e *examination) matching(read *inspect.Read, objects []Object) (inside, outside []Object) {
	selector, err := labels.Parse(read.Selector)
	if err != nil {
		selector = labels.Nothing()
	}
	for _, object := range objects {
		switch {
		case object.Resource != resourceOf(read) || read.Name != "" && read.Name != object.Name || !selector.Matches(labels.Set(object.Labels)):
		case read.Namespace == condition.AllNamespaces || object.Namespace == e.namespace(read):
			inside = append(inside, object)
		default:
			outside = append(outside, object)
		}
	}
	return inside, outside
}

func made(objects []Object) []Object {
	return slices.DeleteFunc(slices.Clone(objects), func(object Object) bool { return !object.Made })
}

func (e *examination) checkRead(s subject, read *inspect.Read) {
	inside, outside := e.matching(read, slices.Concat(e.own, e.control))
	elsewhere := made(outside)
	switch rival := e.rival(read, inside); {
	case rival != "":
		e.doubt(s, len(inside) == 0, fmt.Errorf("the kind %s is ambiguous: it was taken for %s, and the scenario uses %s; write the one that you mean", read.KindName, read.Kind.Resource, rival))
	case len(made(inside)) > 0 || read.Name != "" && len(inside) > 0:
	case len(elsewhere) > 0 && !e.contrasts(read, elsewhere[0].Namespace):
		e.doubt(s, true, e.otherNamespace(read, elsewhere[0]))
	case len(inside) > 0 || read.Function == "rejected" || strings.HasPrefix(read.Kind.Resource, "events"):
	case read.Name != "":
		e.checkName(s, read)
	default:
		e.checkList(s, read)
	}
}

// rival returns another resource of the same name that the scenario used. Kubernetes' own kinds go first, as in kubectl.
func (e *examination) rival(read *inspect.Read, inside []Object) string {
	if fields.BuiltIn(read.Kind.GVK) != nil && (len(made(inside)) > 0 || read.Name != "" && len(inside) > 0) {
		return ""
	}
	for _, object := range e.own {
		if object.Made && slices.Contains(read.Kind.Rivals, object.Resource) && (read.Name == "" || read.Name == object.Name) {
			return object.Resource
		}
	}
	return ""
}

// contrasts is true when the judge asks the same of both namespaces, as for an object that lands in the wrong one.
func (e *examination) contrasts(read *inspect.Read, namespace string) bool {
	if read.Name != "" && read.Function != "exists" {
		return false
	}
	return e.judgeHas(func(other *inspect.Read) bool {
		return resourceOf(other) == resourceOf(read) && other.Name == read.Name && e.namespace(other) == namespace
	})
}

func (e *examination) judgeHas(wanted func(*inspect.Read) bool) bool {
	return slices.ContainsFunc(e.subjects, func(s subject) bool { return s.cond != "" && slices.ContainsFunc(s.Reads, wanted) })
}

func (e *examination) otherNamespace(read *inspect.Read, found Object) error {
	if read.Name != "" {
		return fmt.Errorf("%s %s is looked for in the namespace %s, and it is in %s; write '%s/%s'",
			read.KindName, read.Name, e.namespace(read), found.Namespace, found.Namespace, read.Name)
	}
	return fmt.Errorf("%s('%s') looks only in the namespace %s, and the scenario's objects are in %s; write %s('%s', {'namespace': '%s'})",
		read.Function, read.KindName, e.namespace(read), found.Namespace, read.Function, read.KindName, found.Namespace)
}

// checkName is given a name that never existed. That is right for an object that must never exist.
func (e *examination) checkName(s subject, read *inspect.Read) {
	others, namesake := e.candidates(read)
	never := fmt.Sprintf("there was never a %s %s", read.KindName, read.Name)
	if e.foresight {
		never = fmt.Sprintf("the manifests have no %s %s", read.KindName, read.Name)
	}
	mayBeMeant := e.judgeHas(func(other *inspect.Read) bool {
		return other.Kind.Resource == read.Kind.Resource && other.Name == read.Name && (other.Function == "exists" || other.Function == "creations")
	})
	switch near := cmp.Or(suggest.Slip(read.Name, others), rearranged(read, others)); {
	case near != "" && !e.sent[read.Name]:
		e.doubt(s, true, fmt.Errorf("%s, but there is %s; correct the name", never, near))
	case namesake.Name != "" && (!e.foresight || read.Kind.Resource != "secrets" && read.Kind.Resource != "configmaps"):
		e.doubt(s, slices.Contains(workloads, namesake.Resource), fmt.Errorf("%s; that is the name of one of the %s, so correct the kind, or use objects() with a selector", never, namesake.Resource))
	case e.foresight || s.cond == "":
	case mayBeMeant:
		e.note(never)
	default:
		e.doubt(s, false, fmt.Errorf("%s, so %s() says nothing; correct the name%s, or test with exists() for an object that must never be there", never, read.Function, among(others)))
	}
}

// candidates gives the names of the objects of a read's kind, and an object of a like kind that has its name.
func (e *examination) candidates(read *inspect.Read) (others []string, namesake Object) {
	for _, object := range slices.Concat(e.own, e.control) {
		if object.Resource == read.Kind.Resource && (object.Made || object.Namespace == e.namespace(read)) {
			others = append(others, object.Name)
		} else if object.Made && object.Name == read.Name && areConfused(object.Resource, read.Kind.Resource) {
			namesake = object
		}
	}
	return others, namesake
}

// rearranged finds a name that a controller made of the same parts, as data-db-0 for the claim db-data-0 or db-0.
func rearranged(read *inspect.Read, names []string) string {
	parts := func(name string) []string { return slices.Sorted(strings.SplitSeq(name, "-")) }
	for _, name := range names {
		isClaimOf := read.Kind.Resource == "persistentvolumeclaims" && strings.HasSuffix(name, "-"+read.Name)
		if name != read.Name && (isClaimOf || slices.Equal(parts(name), parts(read.Name))) {
			return name
		}
	}
	return ""
}

func areConfused(a, b string) bool {
	for _, alike := range [][]string{workloads, {"secrets", "configmaps"}} {
		if slices.Contains(alike, a) && slices.Contains(alike, b) {
			return true
		}
	}
	return false
}

func among(names []string) string {
	const shown = 5
	if len(names) == 0 {
		return ""
	}
	names = slices.Compact(slices.Sorted(slices.Values(names)))
	return " (there was " + strings.Join(names[:min(len(names), shown)], ", ") + ")"
}

// checkList is given a list that never held anything.
func (e *examination) checkList(s subject, read *inspect.Read) {
	if e.foresight {
		return
	}
	if read.Selector == "" {
		if s.cond != "" {
			e.note("there was never any " + read.KindName)
		}
		return
	}
	var words []string
	for _, object := range slices.Concat(e.own, e.control) {
		if object.Resource == read.Kind.Resource {
			words = slices.AppendSeq(slices.AppendSeq(words, maps.Keys(object.Labels)), maps.Values(object.Labels))
		}
	}
	never := fmt.Sprintf("no %s ever matched the selector %s", read.KindName, read.Selector)
	for _, word := range strings.FieldsFunc(read.Selector, func(r rune) bool { return strings.ContainsRune("=!(), ", r) }) {
		if near := suggest.Slip(word, words); near != "" && !e.sent[word] {
			e.doubt(s, true, fmt.Errorf("%s; write %s for %s", never, near, word))
			return
		}
	}
	switch {
	case s.cond == "":
	case read.Counted || len(words) == 0:
		e.note(never)
	default:
		e.doubt(s, false, fmt.Errorf("%s; correct it, or test its size() for objects that must never be there", never))
	}
}

// checkAlls finds an all() that was true only because it had nothing to go through.
func (e *examination) checkAlls(s subject) {
	if e.foresight {
		return
	}
	for _, reads := range s.Alls {
		meant := slices.ContainsFunc(reads, func(read *inspect.Read) bool {
			inside, _ := e.matching(read, e.own)
			counted := e.judgeHas(func(other *inspect.Read) bool {
				return other.Counted && other.Kind.Resource == read.Kind.Resource && other.Selector == read.Selector
			})
			return len(inside) > 0 || counted || read.Function != "objects" || strings.HasPrefix(read.Kind.Resource, "events")
		})
		if !meant && s.cond != "" && !slices.ContainsFunc(e.Doubts, func(earlier Doubt) bool { return earlier.Condition == s.cond }) {
			e.doubt(s, false, fmt.Errorf("all() is true only because objects('%s') was always empty; require that it has items, or test its size()", reads[0].KindName))
		}
	}
}

func (e *examination) note(sentence string) {
	if !slices.Contains(e.Notes, sentence) {
		e.Notes = append(e.Notes, sentence)
	}
}
