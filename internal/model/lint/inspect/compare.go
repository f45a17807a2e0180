package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

func (v value) mayOnlyBe(sort fields.Sort) bool {
	sorts := v.sorts()
	return len(sorts) > 0 && !slices.ContainsFunc(sorts, func(other fields.Sort) bool { return other != sort })
}

func (w *walk) needSort(v value, sort fields.Sort, user string) {
	if sorts := v.sorts(); len(sorts) > 0 && !slices.Contains(sorts, sort) {
		w.fault(false, "%s is %s, and %s needs %s; compare it with a value", v.name(), sorts[0], user, sort)
	}
}

// compareSorts reports whether two values may have the same type, and adds a mistake if not.
func (w *walk) compareSorts(a, b value) (alike bool) {
	if (a.mixed || b.mixed) && len(a.places)+len(b.places) == 0 {
		return true
	}
	left, right := a.sorts(), b.sorts()
	if len(left) == 0 || len(right) == 0 || slices.ContainsFunc(left, func(sort fields.Sort) bool { return slices.Contains(right, sort) }) {
		return true
	}
	mend := "compare like with like"
	if slices.Contains([]fields.Sort{left[0], right[0]}, fields.Text) {
		mend = "add or remove the quotes, or convert one side with string() or int()"
	}
	if truth, is := b.known(); is && left[0] == fields.Text && right[0] == fields.Boolean {
		w.fault(false, "%s is text, and is compared with %v; write it in quotes, and for a condition's status as 'True' or 'False'", a.name(), truth)
		return false
	}
	w.fault(false, "%s is %s, and is compared with %s, which is %s; %s", a.name(), left[0], b.name(), right[0], mend)
	return false
}

// compare checks == and !=.
func (w *walk) compare(a, b value) {
	if !w.compareSorts(a, b) {
		return
	}
	if _, is := a.known(); is {
		a, b = b, a
	}
	wanted, is := b.known()
	if !is || len(a.places) == 0 && a.item == nil {
		return
	}
	switch wanted := wanted.(type) {
	case []any:
		for _, item := range wanted {
			w.compare(a.items(), constant(item))
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(wanted)) {
			w.compare(w.field(a, key), constant(wanted[key]))
		}
	default:
		if len(a.computed) == 0 && !slices.ContainsFunc(a.constants, func(c any) bool { return fmt.Sprint(c) == fmt.Sprint(wanted) }) {
			w.compareWithSeen(a.places, wanted)
		}
	}
}

// compareWithSeen finds a constant that is all but one of the values that a field has had, or may have.
func (w *walk) compareWithSeen(places []place, wanted any) {
	if wanted == nil || wanted == "" || slices.ContainsFunc(places, func(p place) bool { return p.secret }) {
		return
	}
	var samples []any
	var allowed []string
	closed, custom := true, false
	for _, p := range places {
		samples = append(samples, p.samples...)
		custom = custom || p.custom
		closed = closed && isEnum(p.schema)
		if closed {
			allowed = append(allowed, p.schema.Enum...)
		}
	}
	text, isText := wanted.(string)
	path, name := places[0].path, constant(wanted).name()
	alike := slices.DeleteFunc(slices.Clone(samples), func(sample any) bool { return fmt.Sprint(sample) != fmt.Sprint(wanted) })
	switch {
	case len(alike) > 0:
		if !slices.ContainsFunc(alike, func(sample any) bool { return fields.SortOf(sample) == fields.SortOf(wanted) }) {
			w.fault(false, "%s was %s, which is not equal to %s; add or remove the quotes", path, constant(alike[0]).name(), name)
		}
	case isText && closed && !slices.Contains(allowed, text):
		w.fault(custom && suggest.Slip(text, allowed) == "", "%s can never be %s: %v", path, name, suggest.Unknown("value", text, allowed))
	case isText && !closed && !w.Sent(text):
		if near := suggest.Slip(text, texts(samples)); near != "" {
			w.fault(false, "%s was never %s, but it was %q; correct the spelling", path, name, near)
		}
	}
}

func isEnum(schema *fields.Type) bool { return schema != nil && len(schema.Enum) > 0 }

func texts(samples []any) []string {
	distinct := map[string]bool{}
	for _, sample := range samples {
		if text, is := sample.(string); is {
			distinct[text] = true
		}
	}
	return slices.Collect(maps.Keys(distinct))
}

// within checks "in".
func (w *walk) within(item, container value) {
	choices, _ := container.known()
	if list, is := choices.([]any); is {
		// A list of choices may serve several releases of an operator.
		w.alternatives++
		defer func() { w.alternatives-- }()
		for _, choice := range list {
			w.compare(item, constant(choice))
		}
	} else if container.mayOnlyBe(fields.List) {
		w.compare(item, container.items())
	} else if key, is := item.text(); is {
		w.field(container, key)
	}
}

// affix checks startsWith() and endsWith().
func (w *walk) affix(whole, part value, atStart bool) {
	w.needSort(whole, fields.Text, "startsWith() or endsWith()")
	wanted, is := part.text()
	if !is || len(whole.places) != 1 || whole.places[0].secret || w.Sent(strings.Trim(wanted, "-.:/")) {
		return
	}
	var ends []string
	for _, seen := range texts(whole.places[0].samples) {
		for length := len(wanted); length <= min(len(wanted)+1, len(seen)); length++ {
			if atStart {
				ends = append(ends, seen[:length])
			} else {
				ends = append(ends, seen[len(seen)-length:])
			}
		}
	}
	if near := suggest.Slip(wanted, ends); near != "" {
		w.fault(false, "%s never had %q, but it had %q; correct the spelling", whole.name(), wanted, near)
	}
}
