package inspect

import (
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/lint/fields"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// ask follows the functions that look at a cell.
func (w *walk) ask(name string, args []value) (_ value, followed bool) {
	function, known := condition.Lookup(name)
	if !known {
		return value{}, false
	}
	if function.Takes == condition.StepName {
		return w.terraform(args[0]), true
	}
	if said, is := w.said(function, args); is {
		return said, true
	}
	w.Live = w.Live || function.Takes != condition.Nothing || function.Needs != 0
	if function.Takes == condition.ProgramAndPattern {
		w.logLines(args[0], args[1])
	}
	if function.Takes == condition.KindAndName || function.IsList() {
		if read := w.read(function, args); read != nil {
			return read.result(function.Gives)
		}
	}
	return value{}, false
}

// read returns nil unless the kind is known. It lists the call only if all its arguments are.
func (w *walk) read(function condition.Function, args []value) *Read {
	name, is := args[0].text()
	if !is {
		return nil
	}
	kind, err := w.Evidence.Kind(name)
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
		at = place{path: r.Function + "()[]", schema: rejectionType(), samples: r.Kind.Rejections, secret: at.secret}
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

func rejectionType() *fields.Type {
	text := &fields.Type{Sort: fields.Text}
	verb := &fields.Type{Sort: fields.Text, Enum: []string{"create", "update", "patch", "delete", "deletecollection"}}
	return &fields.Type{Sort: fields.Map, Fields: map[string]*fields.Type{
		"name": text, "verb": verb, "subresource": text, "actor": text, "message": text, "code": {Sort: fields.Number}, "object": nil,
	}}
}

// said follows command(), warnings() and events().
func (w *walk) said(function condition.Function, args []value) (_ value, followed bool) {
	text, number := &fields.Type{Sort: fields.Text}, &fields.Type{Sort: fields.Number}
	at := place{path: function.Name + "()[]", schema: &fields.Type{Sort: fields.Map}}
	switch {
	case function.Takes == condition.CommandName:
		name, _ := args[0].text()
		at.path, at.samples = "command('"+name+"')", w.Evidence.Said(function.Name, name)
		at.schema.Fields = map[string]*fields.Type{
			"ok": {Sort: fields.Boolean}, "exitCode": number, "stdout": text, "stderr": text, "output": text, "warnings": {Sort: fields.List, Item: text},
		}
		return value{places: []place{at}}, true
	case function.Gives == condition.Warnings:
		w.Warnings = true
		at.schema.Fields = map[string]*fields.Type{"text": text, "step": text}
	case function.Gives == condition.Events:
		w.Live = true
		at.schema.Fields = map[string]*fields.Type{
			"reason": text, "message": text, "type": {Sort: fields.Text, Enum: []string{"Normal", "Warning"}}, "kind": text, "namespace": text, "name": text, "count": number,
		}
	default:
		return value{}, false
	}
	at.samples = w.Evidence.Said(function.Name, "")
	return listOf(value{places: []place{at}}), true
}

func (w *walk) terraform(step value) value {
	name, is := step.text()
	if !is {
		return anything()
	}
	at := place{path: "terraform('" + name + "')", schema: w.Results[name]}
	if result := w.Evidence.Terraform(name); result != nil {
		at.samples = []any{result}
	}
	return value{places: []place{at}}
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

// Said answers Evidence.Said from an environment. What cannot be read gives nothing, and the judge has reported it.
func Said(environment condition.Environment, function, name string) (samples []any) {
	switch function {
	case "command":
		if result, err := environment.Command(name); err == nil {
			samples = append(samples, condition.Plain(result))
		}
	case "warnings":
		for _, warning := range environment.Warnings() {
			samples = append(samples, condition.Plain(warning))
		}
	case "events":
		events, _ := environment.ClusterEvents()
		for _, event := range events {
			samples = append(samples, condition.Plain(event))
		}
	}
	return samples
}
