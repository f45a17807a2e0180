package probe

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/fault"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
)

// This file takes snapshots of a namespace, and lists where two of them differ.

// state holds the objects of a namespace. Those with generated names are only counted, under the start of their names.
type state map[target]*object

type object struct {
	// written is set if the operator has written it, created if the operator has created it, and given if it is one of the samples.
	written, created, given bool
	// copies counts the objects with this generateName. It is zero for an object with a fixed name.
	copies int
	// fields holds the values that are compared, by the text of their paths.
	fields map[string]field
	whole  *unstructured.Unstructured
}

type field struct {
	path  path
	value any
}

const (
	claims  = "persistentvolumeclaims"
	secrets = "secrets"
	jobs    = "jobs.batch"
)

var (
	// historyKinds record how a state was reached, and so are not compared.
	historyKinds = []string{"controllerrevisions.apps", "replicasets.apps"}
	// volatileField and volatileValue match what differs between any two runs: times, IDs, hashes and addresses.
	volatileField = regexp.MustCompile(`(?i)generation|revision|hash|checksum|last-?applied|restart(ed)?-?at|(updated|created)-?at|timestamp|resourceVersion|` +
		`\buid\b|clusterIP|nodePort|volumeName|ipFamil|pv\.kubernetes\.io|storage-provisioner|` + regexp.QuoteMeta(fault.TouchAnnotation))
	volatileValue = regexp.MustCompile(`kube-api-access-|\d{4}-\d\d-\d\dT\d\d:\d\d|[0-9a-f]{8}(-[0-9a-f]{4}){3}-|\b127\.(9[67]|244)\.\d|` + regexp.QuoteMeta(fault.TouchAnnotation))
	// statusSummary matches the parts of a status that say how a resource is doing.
	statusSummary = regexp.MustCompile(`^status\.(phase|state|ready|conditions\[type=.*\]\.status)$`)
)

func (seq *sequence) snapshot() (state, error) {
	kinds := map[string]bool{}
	written, created, given := map[target]bool{}, map[target]bool{}, map[target]bool{}
	for _, event := range seq.events(time.Time{}) {
		if id := targetOf(event.Key); event.HasEffect() && !slices.Contains(historyKinds, id.Kind) {
			kinds[id.Kind] = true
			written[id] = written[id] || byOperator(event)
			created[id] = created[id] || byOperator(event) && event.Creation()
			given[id] = given[id] || event.ByHarness() && event.Creation()
		}
	}
	found := state{}
	for kind := range kinds {
		resource, err := seq.resource(kind)
		if err != nil {
			return nil, err
		}
		list, err := resource.List(seq.ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			id := target{kind, item.GetName()}
			found.add(id, &object{written: written[id], created: created[id], given: given[id], whole: &item}, seq.normalize)
		}
	}
	return found, nil
}

// add keeps what the operator decides: labels, annotations and content, but of the samples only how they are doing.
func (s state) add(id target, o *object, normalize func(string) string) {
	o.fields = map[string]field{}
	if prefix := o.whole.GetGenerateName(); prefix != "" && len(id.Name) >= min(len(prefix)+5, 63) {
		id.Name = prefix
		s[id] = cmp.Or(s[id], o)
		s[id].copies++
		return
	}
	id.Name = normalize(id.Name)
	s[id] = o
	o.flatten(nil, o.whole.Object, normalize)
	maps.DeleteFunc(o.fields, func(name string, f field) bool {
		switch f.path[0] {
		case ".status":
			return !statusSummary.MatchString(name) || !o.isCustom()
		case ".metadata":
			return o.given || f.path[1] != ".labels" && f.path[1] != ".annotations"
		}
		return o.given || id.Kind == secrets
	})
}

func (o *object) isCustom() bool { return isCustomGroup(o.whole.GroupVersionKind().Group) }

func isCustomGroup(group string) bool { return strings.Contains(group, ".") }

// children lists the objects with fixed names that the operator has created.
func (s state) children() []target {
	return filter(sortedTargets(maps.Keys(s)), func(id target) bool { return s[id].created && s[id].copies == 0 })
}

func sortedTargets(ids iter.Seq[target]) []target {
	return slices.SortedFunc(ids, func(a, b target) int { return cmp.Compare(a.String(), b.String()) })
}

// lags is true if an object's controller has not reported its latest generation.
func (s state) lags() bool {
	for _, o := range s {
		status, _ := o.whole.Object["status"].(map[string]any)
		if seen, reported := observe.ObservedGeneration(status); reported && seen < o.whole.GetGeneration() {
			return true
		}
	}
	return false
}

// flatten adds each leaf of a value to the fields. A list of plain values counts as a set.
func (o *object) flatten(at path, value any, normalize func(string) string) {
	if text, is := value.(string); is {
		value = normalize(text)
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			o.flatten(at.key(normalize(key)), inner, normalize)
		}
	case []any:
		for i, item := range value {
			if _, isObject := item.(map[string]any); isObject {
				o.flatten(at.item(value, i), item, normalize)
			} else {
				o.flatten(at.with("="+normalize(literal(item))), true, normalize)
			}
		}
	default:
		if name := at.String(); !volatileField.MatchString(name) && !volatileValue.MatchString(name+literal(value)) {
			o.fields[name] = field{at, value}
		}
	}
}

// difference is a place in which a state is not as expected. With no path it is about the whole object.
type difference struct {
	target
	path path
	// got and want are nil for what is not there. For generated objects they are counts.
	got, want any
}

// place names the kind and the field, without the object's name.
func (d difference) place() string { return strings.TrimSpace(d.Kind + " " + d.path.String()) }

// differences lists missing and extra objects first, then fields, and last statuses, which are furthest from the cause.
func (s state) differences(want state) (all []difference) {
	both := state{}
	maps.Copy(both, s)
	maps.Copy(both, want)
	for _, id := range sortedTargets(maps.Keys(both)) {
		none := &object{}
		got, wanted := cmp.Or(s[id], none), cmp.Or(want[id], none)
		switch {
		case !got.written && !wanted.written:
		case got.copies != wanted.copies:
			all = append(all, difference{id, nil, got.copies, wanted.copies})
		case got == none:
			all = append(all, difference{id, nil, nil, true})
		case wanted == none:
			all = append(all, difference{id, nil, true, nil})
		default:
			all = append(all, fieldDifferences(id, got.fields, wanted.fields)...)
		}
	}
	slices.SortStableFunc(all, func(a, b difference) int { return cmp.Compare(a.part(), b.part()) })
	return all
}

func fieldDifferences(id target, got, want map[string]field) (all []difference) {
	for _, name := range keysOf(got, want) {
		at := got[name].path
		if at == nil {
			at = want[name].path
		}
		if got[name].value != want[name].value {
			all = append(all, difference{id, at, got[name].value, want[name].value})
		}
	}
	return all
}

// The parts of an object that can differ.
const (
	inExistence = iota
	inContent
	inStatus
)

func (d difference) part() int {
	switch {
	case d.path == nil:
		return inExistence
	case d.path[0] == ".status":
		return inStatus
	}
	return inContent
}

// condition returns the CEL which says that the object or field has a value, which is got or want.
func (d difference) condition(value any) string {
	count, isCount := value.(int)
	switch {
	case d.path != nil:
		return d.path.is(d.call("object"), value)
	case isCount:
		return "size(objects(" + literal(d.Kind) + `).filter(o, o.metadata.?generateName.orValue("") == ` + literal(d.Name) + ")) == " + literal(count)
	case value == nil:
		return "!" + d.call("exists")
	}
	return d.call("exists")
}

func (d difference) String() string {
	got, want := shorten(literal(d.got)), shorten(literal(d.want))
	switch _, isCount := d.got.(int); {
	case isCount:
		return "the number of " + d.target.String() + "* is " + got + ", and not " + want
	case d.path == nil && d.got == nil:
		return d.target.String() + " is missing"
	case d.path == nil:
		return d.target.String() + " is there"
	case d.path[len(d.path)-1][0] == '=':
		return d.target.String() + map[bool]string{true: " has ", false: " lacks "}[d.want == nil] + d.path.String()
	case d.want == nil:
		return d.target.String() + " has " + d.path.String() + ": " + got
	case d.got == nil:
		return d.target.String() + " lacks " + d.path.String() + ": " + want
	}
	return d.target.String() + " has " + d.path.String() + ": " + got + ", and not " + want
}
