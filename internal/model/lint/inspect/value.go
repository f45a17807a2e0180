package inspect

import (
	"encoding/json"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
)

// value is all that an expression may yield. The zero value is nothing at all, like the items of an empty list.
type value struct {
	// constants are written in the condition or among the scenario's values.
	constants []any
	// mixed is set for one of the scenario's values whose type differs between variants.
	mixed bool
	// places are parts of the evidence.
	places []place
	// computed holds the sorts of other results. An empty sort may be anything.
	computed []fields.Sort
	// item is what a list that the condition built may hold, and reads are the calls that filled it.
	item  *value
	reads []*Read
}

// place is one path into the objects of a kind, or into another function's result.
type place struct {
	path   string
	schema *fields.Type
	// newest is the same place in the newest Kubernetes, for one of its own kinds.
	newest *fields.Type
	// samples are the values that were seen there.
	samples []any
	// custom is set under a CRD, and secret where samples must stay out of messages.
	custom, secret bool
}

func constant(c any) value { return value{constants: []any{c}} }

func computed(sort fields.Sort) value { return value{computed: []fields.Sort{sort}} }

func anything() value { return computed("") }

func listOf(item value) value {
	return value{computed: []fields.Sort{fields.List}, item: &item}
}

// known returns the value if there is only one that it can have.
func (v value) known() (any, bool) {
	if len(v.constants) != 1 || len(v.places)+len(v.computed) > 0 {
		return nil, false
	}
	return v.constants[0], true
}

func (v value) text() (string, bool) {
	c, _ := v.known()
	text, is := c.(string)
	return text, is
}

func (v value) is(wanted bool) bool {
	c, _ := v.known()
	actual, is := c.(bool)
	return is && actual == wanted
}

func (v value) union(other value) value {
	joined := value{
		constants: slices.Concat(v.constants, other.constants),
		places:    slices.Concat(v.places, other.places),
		computed:  slices.Compact(slices.Sorted(slices.Values(slices.Concat(v.computed, other.computed)))),
		reads:     slices.Concat(v.reads, other.reads),
		item:      v.item,
	}
	if v.item == nil {
		joined.item = other.item
	} else if other.item != nil {
		joined.item = new(v.item.union(*other.item))
	}
	if len(joined.constants)+len(joined.places)+len(joined.reads) > maxUnrolled {
		return anything()
	}
	return joined
}

// items is what a loop over the value goes through: the items of a list, or the keys of a map.
func (v value) items() (items value) {
	if v.item != nil {
		items = *v.item
	}
	if slices.ContainsFunc(v.computed, func(sort fields.Sort) bool { return sort != fields.List || v.item == nil }) {
		items = items.union(anything())
	}
	for _, c := range v.constants {
		list, is := c.([]any)
		if !is {
			return anything()
		}
		items = items.union(value{constants: list})
	}
	for _, p := range v.places {
		items = items.union(p.items())
	}
	return items
}

func (p place) items() value {
	if p.sort() != fields.List {
		return anything()
	}
	inner := place{path: p.path + "[]", custom: p.custom, secret: p.secret}
	if p.schema != nil {
		inner.schema = p.schema.Item
	}
	if p.newest != nil {
		inner.newest = p.newest.Item
	}
	for _, sample := range p.samples {
		list, _ := sample.([]any)
		inner.samples = append(inner.samples, list...)
	}
	return value{places: []place{inner}}
}

// sort goes by the schema, or else by the samples if they agree. It is empty if neither tells.
func (p place) sort() (sort fields.Sort) {
	if p.schema != nil {
		return p.schema.Sort
	}
	for _, sample := range p.samples {
		switch next := fields.SortOf(sample); {
		case sort == "":
			sort = next
		case next != "" && next != sort:
			return ""
		}
	}
	return sort
}

// sorts lists what the value can be, or nothing if that is open.
func (v value) sorts() []fields.Sort {
	sorts := slices.Clone(v.computed)
	for _, c := range v.constants {
		sorts = append(sorts, fields.SortOf(c))
	}
	for _, p := range v.places {
		if sort := p.sort(); sort == fields.Either {
			sorts = append(sorts, fields.Number, fields.Text)
		} else {
			sorts = append(sorts, sort)
		}
	}
	if slices.Contains(sorts, "") {
		return nil
	}
	return sorts
}

// name is how a message calls the value.
func (v value) name() string {
	if len(v.places) > 0 {
		return v.places[0].path
	}
	if len(v.constants) > 0 {
		encoded, _ := json.Marshal(v.constants[0]) // It came from YAML or from CEL.
		return string(encoded)
	}
	return "the other side"
}
