package inspect

import (
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// cellFunction returns what a function of the package condition may yield, and false if only its type is known.
func (w *walk) cellFunction(function condition.Function, args []value) (_ value, followed bool) {
	var first string
	if len(args) > 0 {
		first, _ = args[0].text()
	}
	switch function.Takes {
	case condition.StepName:
		return w.stepResult(function, first, w.Results[first]), true
	case condition.CommandName:
		return w.stepResult(function, first, fields.Of[condition.CommandResult]()), true
	}
	if function.Gives == condition.Warnings {
		w.Warnings = true
		return w.items(function, fields.Of[condition.Warning]()), true
	}
	w.Live = w.Live || function.Name != "audited"
	switch {
	case function.Gives == condition.Events:
		return w.items(function, fields.Of[condition.Event]()), true
	case function.Gives == condition.Lines && first != "":
		if pattern, is := args[1].text(); is {
			lines, _ := w.Evaluator.Sample(function, first, "").([]string)
			w.checkPattern("the log of "+first, pattern, pattern, lines)
		}
	case function.Takes == condition.KindAndName || function.IsList():
		if read := w.read(function, args); read != nil {
			return read.result(function.Gives)
		}
	}
	return value{}, false
}

// stepResult is the value of command(step) or terraform(step).
func (w *walk) stepResult(function condition.Function, step string, schema *fields.Type) value {
	at := place{path: function.Name + "('" + step + "')", schema: schema}
	if result := w.Evaluator.Sample(function, step, ""); result != nil {
		at.samples = []any{result}
	}
	return value{places: []place{at}}
}

// items is the value of warnings() or events().
func (w *walk) items(function condition.Function, schema *fields.Type) value {
	samples, _ := w.Evaluator.Sample(function, "", "").([]any)
	return listOf(value{places: []place{{path: function.Name + "()[]", schema: schema, samples: samples}}})
}

// read describes a call that asks for objects, or returns nil if its kind is not known.
// It adds the call to Reads only if all its arguments are known.
func (w *walk) read(function condition.Function, args []value) *Read {
	name, is := args[0].text()
	if !is {
		return nil
	}
	kind, err := w.Kind(name)
	if err != nil && !w.Sent(name) {
		w.fault(false, "%v", err)
	}
	if kind == nil {
		return nil
	}
	read := &Read{Function: function.Name, KindName: name, Kind: kind}
	if len(args) > 1 {
		argument, is := args[1].known()
		if !is {
			return read
		}
		if function.IsList() {
			where, _ := argument.(map[string]any)
			read.Namespace, _ = where["namespace"].(string)
			read.Selector, _ = where["selector"].(string)
		} else {
			read.Name, _ = argument.(string)
		}
	}
	if namespace, bare, qualified := strings.Cut(read.Name, "/"); qualified {
		read.Namespace, read.Name = namespace, bare
	}
	if function.Needs&condition.History != 0 && !timeline.Follows(kind.Resource) {
		w.fault(false, "the timeline keeps no history of %s, so %s() has no answer; use object() or exists()", kind.Resource, function.Name)
	}
	w.Reads = append(w.Reads, read)
	return read
}

func (r *Read) result(gives condition.Result) (_ value, followed bool) {
	newest := fields.BuiltIn(r.Kind.GVK)
	at := place{path: r.Kind.GVK.Kind, schema: r.Kind.Schema, newest: newest, samples: r.Kind.Objects, custom: newest == nil, secret: r.Kind.Resource == "secrets"}
	switch gives {
	case condition.OneObject:
		return value{places: []place{at}}, true
	case condition.ManyObjects:
	case condition.Rejections:
		at = place{path: r.Function + "()[]", schema: fields.Of[timeline.Rejection](), samples: r.Kind.Rejections, secret: at.secret}
	case condition.Actors:
		at = place{path: r.Function + "()[]", schema: &fields.Type{Sort: fields.Text}}
		for _, deleter := range r.Kind.Deleters {
			at.samples = append(at.samples, deleter)
		}
	default:
		return value{}, false
	}
	list := listOf(value{places: []place{at}})
	list.reads = []*Read{r}
	return list, true
}

// ResultType is the type of what terraform() gives for a step that records these names, and may end in a plan.
func ResultType(recorded []string, plans bool) *fields.Type {
	truth := &fields.Type{Sort: fields.Boolean}
	texts := &fields.Type{Sort: fields.List, Item: &fields.Type{Sort: fields.Text}}
	record := &fields.Type{Sort: fields.Map, Fields: map[string]*fields.Type{}}
	for _, name := range recorded {
		record.Fields[name] = nil
	}
	result := &fields.Type{Sort: fields.Map, Fields: map[string]*fields.Type{
		"ok": truth, "errors": texts, "warnings": texts, "applies": {Sort: fields.Number},
		"recorded": {Sort: fields.List, Item: record}, "state": {Sort: fields.Map, Open: true},
	}}
	if plans {
		action := &fields.Type{Sort: fields.Text, Enum: []string{"create", "update", "replace", "delete", "read", "forget"}}
		result.Fields["planEmpty"], result.Fields["pending"], result.Fields["plan"] = truth, texts, nil
		result.Fields["actions"] = &fields.Type{Sort: fields.Map, Open: true, Item: action}
	}
	return result
}
