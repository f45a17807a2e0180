package inspect

import (
	"fmt"
	"maps"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// searchDepth is how far below a place a misplaced field is looked for.
const searchDepth = 3

func (w *walk) index(v, key value) value {
	if name, is := key.text(); is {
		return w.field(v, name)
	}
	if key.mayOnlyBe(fields.Number) {
		c, _ := v.known()
		list, _ := c.([]any)
		position, _ := key.known()
		if at, is := position.(int64); is && at >= 0 && int(at) < len(list) {
			return constant(list[at])
		}
		if sorts := v.sorts(); len(v.places) > 0 && len(sorts) > 0 && !slices.Contains(sorts, fields.List) {
			w.fault(false, "%s is %s, and has no items; remove the [ ]", v.name(), sorts[0])
		}
		return v.items()
	}
	return anything()
}

// field follows a field, which is a mistake if none of the places that the value may come from can have it.
func (w *walk) field(v value, name string) (result value) {
	if len(v.computed) > 0 {
		result = anything()
	}
	for _, c := range v.constants {
		entries, _ := c.(map[string]any)
		if entry, found := entries[name]; found {
			result = result.union(constant(entry))
		}
	}
	var mistakes []Mistake
	for _, p := range v.places {
		inner, mistake := w.descend(p, name)
		if mistake.Message == "" {
			result.places = append(result.places, inner)
		} else {
			mistakes = append(mistakes, mistake)
		}
	}
	if len(result.constants)+len(result.places)+len(result.computed) > 0 {
		return result
	}
	if len(mistakes) > 0 {
		w.fault(mistakes[0].Uncertain, "%s", mistakes[0].Message)
	} else if c, is := v.known(); is && fields.SortOf(c) == fields.Map {
		if near := suggest.Slip(name, keys([]any{c})); near != "" {
			w.fault(false, "%s has no key %q, but it has %q; correct the spelling", v.name(), name, near)
		}
	}
	return anything()
}

func (w *walk) descend(p place, name string) (place, Mistake) {
	inner := place{path: p.path + "." + name, custom: p.custom, secret: p.secret}
	for _, sample := range p.samples {
		entries, _ := sample.(map[string]any)
		if entry, found := entries[name]; found {
			inner.samples = append(inner.samples, entry)
		}
	}
	var possible, newer bool
	inner.schema, possible = p.schema.Field(name)
	if p.newest != nil {
		inner.newest, newer = p.newest.Field(name)
	}
	switch sort := p.sort(); {
	case len(inner.samples) > 0:
	case sort == fields.List:
		return inner, Mistake{Message: fmt.Sprintf("%s is a list, and has no field %q; pick an item with [0], or use exists() or all()", p.path, name)}
	case sort != "" && sort != fields.Map:
		return inner, Mistake{Message: fmt.Sprintf("%s is %s, and has no field %q; remove it", p.path, sort, name)}
	case !possible && newer:
		// A later Kubernetes has the field, so the name is right.
		inner.schema = inner.newest
	case !possible:
		return inner, unknownField(p, name)
	case p.schema == nil || !declares(p.schema, name):
		known := keys(p.samples)
		if p.schema != nil {
			known = slices.AppendSeq(known, maps.Keys(p.schema.Fields))
		}
		if near := suggest.Slip(name, known); near != "" && !w.Sent(name) {
			return inner, Mistake{Message: fmt.Sprintf("%s never had the key %q, but it had %q; correct the spelling", p.path, name, near)}
		}
	}
	return inner, Mistake{}
}

func declares(t *fields.Type, name string) bool {
	_, declared := t.Fields[name]
	return declared
}

func keys(samples []any) []string {
	distinct := map[string]any{}
	for _, sample := range samples {
		entries, _ := sample.(map[string]any)
		maps.Copy(distinct, entries)
	}
	return slices.Collect(maps.Keys(distinct))
}

func unknownField(p place, name string) Mistake {
	known := slices.Sorted(maps.Keys(p.schema.Fields))
	if near := suggest.Slip(name, known); near != "" {
		return Mistake{Message: fmt.Sprintf("%s has no field %q; write %s", p.path, name, near)}
	}
	for depth := range searchDepth {
		if path := find(p.schema, name, depth+1); path != "" {
			return Mistake{Message: fmt.Sprintf("%s has no field %q; there is one at %s%s", p.path, name, p.path, path), Uncertain: p.custom}
		}
	}
	return Mistake{Message: fmt.Sprintf("%s has an %v", p.path, suggest.Unknown("field", name, known)), Uncertain: p.custom}
}

// find returns the path of a field that lies depth levels further down.
func find(t *fields.Type, name string, depth int) string {
	switch {
	case t == nil:
		return ""
	case t.Sort == fields.List:
		if path := find(t.Item, name, depth); path != "" {
			return "[]" + path
		}
	case depth == 0 && declares(t, name):
		return "." + name
	case depth > 0:
		for _, field := range slices.Sorted(maps.Keys(t.Fields)) {
			if path := find(t.Fields[field], name, depth-1); path != "" {
				return "." + field + path
			}
		}
	}
	return ""
}
