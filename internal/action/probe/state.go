package probe

import (
	"cmp"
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

// This file says what the objects of a sequence are like, and where two sequences differ.

// state holds the objects of a namespace. Those with generated names are only counted, under the start of their names.
type state map[target]*object

type object struct {
	// written is set if the operator has written it, created if it has made it, and given if it is a sample's.
	written, created, given bool
	// copies is zero unless its name was generated.
	copies int
	// fields goes by the text of each path.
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
	// records are kinds that tell the way by which a state was reached.
	records = []string{"controllerrevisions.apps", "replicasets.apps"}
	// tellsTheWay matches fields that do, and those that Kubernetes chooses.
	tellsTheWay = regexp.MustCompile(`(?i)generation|revision|hash|checksum|last-?applied|restart(ed)?-?at|(updated|created)-?at|timestamp|resourceVersion|` +
		`\buid\b|clusterIP|nodePort|volumeName|ipFamil|pv\.kubernetes\.io|storage-provisioner|` + regexp.QuoteMeta(fault.TouchAnnotation))
	ownValue = regexp.MustCompile(`kube-api-access-|\d{4}-\d\d-\d\dT\d\d:\d\d|[0-9a-f]{8}(-[0-9a-f]{4}){3}-|\b127\.(9[67]|244)\.\d|` + regexp.QuoteMeta(fault.TouchAnnotation))
	// summary matches the parts of a status that say how a resource is doing.
	summary = regexp.MustCompile(`^status\.(phase|state|ready|conditions\[type=.*\]\.status)$`)
)

func (seq *sequence) snapshot() (state, error) {
	kinds := map[string]bool{}
	written, created, given := map[target]bool{}, map[target]bool{}, map[target]bool{}
	for _, event := range seq.events(time.Time{}) {
		if id := targetOf(event); event.HasEffect() && !slices.Contains(records, id.Kind) {
			kinds[id.Kind] = true
			written[id] = written[id] || byOperator(event)
			created[id] = created[id] || byOperator(event) && event.Creation()
			given[id] = given[id] || event.ByHarness() && event.Creation()
		}
	}
	found := state{}
	for kind := range kinds {
		resource, err := seq.at(kind)
		if err != nil {
			return nil, err
		}
		list, err := resource.List(seq.ctx, metav1.ListOptions{})
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items {
			id := target{kind, item.GetName()}
			found.add(id, &object{written: written[id], created: created[id], given: given[id], whole: &item}, seq.plain)
		}
	}
	return found, nil
}

func (s state) add(id target, o *object, plain func(string) string) {
	o.fields = map[string]field{}
	if prefix := o.whole.GetGenerateName(); prefix != "" && len(id.Name) >= min(len(prefix)+5, 63) {
		id.Name = prefix
		s[id] = cmp.Or(s[id], o)
		s[id].copies++
		return
	}
	id.Name = plain(id.Name)
	s[id] = o
	o.flatten(nil, o.whole.Object, plain)
	maps.DeleteFunc(o.fields, func(name string, f field) bool {
		switch f.path[0] {
		case ".status":
			return !summary.MatchString(name) || !o.isCustom()
		case ".metadata":
			return o.given || f.path[1] != ".labels" && f.path[1] != ".annotations"
		}
		return o.given || id.Kind == secrets
	})
}

func (o *object) isCustom() bool { return strings.Contains(o.whole.GroupVersionKind().Group, ".") }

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

func (o *object) flatten(at path, value any, plain func(string) string) {
	if text, is := value.(string); is {
		value = plain(text)
	}
	switch value := value.(type) {
	case nil:
	case map[string]any:
		for key, inner := range value {
			o.flatten(at.key(plain(key)), inner, plain)
		}
	case []any:
		for i, item := range value {
			if _, isObject := item.(map[string]any); isObject {
				o.flatten(at.item(value, i), item, plain)
			} else {
				o.flatten(at.with("="+plain(literal(item))), true, plain)
			}
		}
	default:
		if name := at.String(); !tellsTheWay.MatchString(name) && !ownValue.MatchString(name+literal(value)) {
			o.fields[name] = field{at, value}
		}
	}
}

// difference is one between the state that was reached and the one that was expected. With no path it is about the whole object.
type difference struct {
	target
	path path
	// got and want are nil for what is not there. For generated objects they are counts.
	got, want any
}

// place is the same for like objects.
func (d difference) place() string { return strings.TrimSpace(d.Kind + " " + d.path.String()) }

func (s state) differences(want state) (all []difference) {
	ids := slices.AppendSeq(slices.Collect(maps.Keys(s)), maps.Keys(want))
	slices.SortFunc(ids, func(a, b target) int { return cmp.Compare(a.String(), b.String()) })
	for _, id := range slices.Compact(ids) {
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
	// What is missing or wrong is nearer to the cause than a status that says so.
	slices.SortStableFunc(all, func(a, b difference) int { return cmp.Compare(a.distance(), b.distance()) })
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

func (d difference) distance() int {
	switch {
	case d.path == nil:
		return 0
	case d.path[0] == ".status":
		return 2
	}
	return 1
}

// condition says that the object or the field is as one of the two sides has it.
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
	word := func(value any) string {
		if value == nil {
			return "not set"
		}
		return shorten(literal(value))
	}
	switch _, isCount := d.got.(int); {
	case isCount:
		return "the number of " + d.target.String() + "* is " + word(d.got) + ", and not " + word(d.want)
	case d.path == nil && d.got == nil:
		return d.target.String() + " is missing"
	case d.path == nil:
		return d.target.String() + " is there"
	case d.path[len(d.path)-1][0] == '=':
		return d.target.String() + map[bool]string{true: " has ", false: " lacks "}[d.want == nil] + d.path.String()
	case d.want == nil:
		return d.target.String() + " has " + d.path.String() + ": " + word(d.got)
	case d.got == nil:
		return d.target.String() + " lacks " + d.path.String() + ": " + word(d.want)
	}
	return d.target.String() + " has " + d.path.String() + ": " + word(d.got) + ", and not " + word(d.want)
}
