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
	"github.com/kuberepro/kuberepro/internal/model/workload"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Rejections is the resource under which the refused writes to a resource are listed among the objects.
func Rejections(resource string) string { return resource + "/rejected" }

func (l *linter) namespace(read *inspect.Read) string {
	if !read.Kind.Namespaced {
		return ""
	}
	return cmp.Or(read.Namespace, l.script.Scope.Namespace)
}

func resourceOf(read *inspect.Read) string {
	if read.Function == "rejected" {
		return Rejections(read.Kind.Resource)
	}
	return read.Kind.Resource
}

// matching returns the objects of a read's kind, name and labels: those in its namespace, and the others.
func (l *linter) matching(read *inspect.Read, objects []Object) (inside, outside []Object) {
	selector, err := labels.Parse(read.Selector)
	if err != nil {
		selector = labels.Nothing()
	}
	for _, object := range objects {
		switch {
		case object.Resource != resourceOf(read) || read.Name != "" && read.Name != object.Name || !selector.Matches(labels.Set(object.Labels)):
		case read.Namespace == condition.AllNamespaces || object.Namespace == l.namespace(read):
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

// checkRead finds a call that asks for the wrong kind, namespace, name or labels.
func (l *linter) checkRead(s subject, read *inspect.Read) {
	inside, outside := l.matching(read, slices.Concat(l.own, l.control))
	elsewhere := made(outside)
	switch rival := l.rival(read, inside); {
	case rival != "":
		l.add(s, len(inside) == 0, fmt.Errorf("the kind %s is ambiguous: it was taken for %s, and the scenario uses %s; write the one that you mean", read.KindName, read.Kind.Resource, rival))
	case len(made(inside)) > 0 || read.Name != "" && len(inside) > 0:
	case len(elsewhere) > 0 && !l.contrasts(read, elsewhere[0].Namespace):
		l.add(s, true, l.otherNamespace(read, elsewhere[0]))
	case len(inside) > 0 || read.Function == "rejected" || strings.HasPrefix(read.Kind.Resource, "events"):
	case read.Name != "":
		l.checkName(s, read)
	default:
		l.checkList(s, read)
	}
}

// rival returns another resource of the same name that the scenario used. Kubernetes' own kinds go first, as in kubectl.
func (l *linter) rival(read *inspect.Read, inside []Object) string {
	if fields.BuiltIn(read.Kind.GVK) != nil && (len(made(inside)) > 0 || read.Name != "" && len(inside) > 0) {
		return ""
	}
	for _, object := range l.own {
		if object.Made && slices.Contains(read.Kind.Rivals, object.Resource) && (read.Name == "" || read.Name == object.Name) {
			return object.Resource
		}
	}
	return ""
}

// contrasts is true when the judge asks the same of both namespaces, as for an object that lands in the wrong one.
func (l *linter) contrasts(read *inspect.Read, namespace string) bool {
	if read.Name != "" && read.Function != "exists" {
		return false
	}
	return l.judgeHas(func(other *inspect.Read) bool {
		return resourceOf(other) == resourceOf(read) && other.Name == read.Name && l.namespace(other) == namespace
	})
}

func (l *linter) judgeHas(wanted func(*inspect.Read) bool) bool {
	return slices.ContainsFunc(l.subjects, func(s subject) bool { return s.cond != "" && slices.ContainsFunc(s.Reads, wanted) })
}

func (l *linter) otherNamespace(read *inspect.Read, found Object) error {
	if read.Name != "" {
		return fmt.Errorf("%s %s is looked for in the namespace %s, and it is in %s; write '%s/%s'",
			read.KindName, read.Name, l.namespace(read), found.Namespace, found.Namespace, read.Name)
	}
	return fmt.Errorf("%s('%s') looks only in the namespace %s, and the scenario's objects are in %s; write %s('%s', {'namespace': '%s'})",
		read.Function, read.KindName, l.namespace(read), found.Namespace, read.Function, read.KindName, found.Namespace)
}

// checkName checks a name that never existed, which is right for an object that must never exist.
func (l *linter) checkName(s subject, read *inspect.Read) {
	others, namesake := l.candidates(read)
	never := fmt.Sprintf("there was never a %s %s", read.KindName, read.Name)
	if l.filesOnly {
		never = fmt.Sprintf("the manifests have no %s %s", read.KindName, read.Name)
	}
	mayBeMeant := l.judgeHas(func(other *inspect.Read) bool {
		return other.Kind.Resource == read.Kind.Resource && other.Name == read.Name && (other.Function == "exists" || other.Function == "creations")
	})
	switch near := cmp.Or(suggest.Slip(read.Name, others), rearranged(read, others)); {
	case near != "" && !l.sent[read.Name]:
		l.add(s, true, fmt.Errorf("%s, but there is %s; correct the name", never, near))
	case namesake.Name != "" && (!l.filesOnly || read.Kind.Resource != "secrets" && read.Kind.Resource != "configmaps"):
		l.add(s, slices.Contains(workload.Resources(), namesake.Resource), fmt.Errorf("%s; that is the name of one of the %s, so correct the kind, or use objects() with a selector", never, namesake.Resource))
	case l.filesOnly || s.cond == "":
	case mayBeMeant:
		l.note(never)
	default:
		l.add(s, false, fmt.Errorf("%s, so %s() says nothing; correct the name%s, or test with exists() for an object that must never be there", never, read.Function, among(others)))
	}
}

// candidates gives the names of the objects of a read's kind, and an object of a like kind that has its name.
func (l *linter) candidates(read *inspect.Read) (others []string, namesake Object) {
	for _, object := range slices.Concat(l.own, l.control) {
		if object.Resource == read.Kind.Resource && (object.Made || object.Namespace == l.namespace(read)) {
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

// areConfused reports whether people take one resource for the other.
func areConfused(a, b string) bool {
	for _, alike := range [][]string{workload.Resources(), {"secrets", "configmaps"}} {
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

// checkList checks a list that never held anything.
func (l *linter) checkList(s subject, read *inspect.Read) {
	if l.filesOnly {
		return
	}
	if read.Selector == "" {
		if s.cond != "" {
			l.note("there was never any " + read.KindName)
		}
		return
	}
	var words []string
	for _, object := range slices.Concat(l.own, l.control) {
		if object.Resource == read.Kind.Resource {
			words = slices.AppendSeq(slices.AppendSeq(words, maps.Keys(object.Labels)), maps.Values(object.Labels))
		}
	}
	never := fmt.Sprintf("no %s ever matched the selector %s", read.KindName, read.Selector)
	for _, word := range strings.FieldsFunc(read.Selector, func(r rune) bool { return strings.ContainsRune("=!(), ", r) }) {
		if near := suggest.Slip(word, words); near != "" && !l.sent[word] {
			l.add(s, true, fmt.Errorf("%s; write %s for %s", never, near, word))
			return
		}
	}
	switch {
	case s.cond == "":
	case read.Counted || len(words) == 0:
		l.note(never)
	default:
		l.add(s, false, fmt.Errorf("%s; correct it, or test its size() for objects that must never be there", never))
	}
}

// checkAlls finds an all() that was true only because it had nothing to go through.
func (l *linter) checkAlls(s subject) {
	if l.filesOnly {
		return
	}
	for _, reads := range s.Alls {
		meant := slices.ContainsFunc(reads, func(read *inspect.Read) bool {
			inside, _ := l.matching(read, l.own)
			counted := l.judgeHas(func(other *inspect.Read) bool {
				return other.Counted && other.Kind.Resource == read.Kind.Resource && other.Selector == read.Selector
			})
			return len(inside) > 0 || counted || read.Function != "objects" || strings.HasPrefix(read.Kind.Resource, "events")
		})
		if !meant && s.cond != "" && !slices.ContainsFunc(l.Findings, func(earlier Finding) bool { return earlier.Condition == s.cond }) {
			l.add(s, false, fmt.Errorf("all() is true only because objects('%s') was always empty; require that it has items, or test its size()", reads[0].KindName))
		}
	}
}

func (l *linter) note(sentence string) {
	if !slices.Contains(l.Notes, sentence) {
		l.Notes = append(l.Notes, sentence)
	}
}
