package scenario

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// Target reads the name of an object.
func (b *Builder) Target(format TargetFormat) Target { return b.target(b.Place, format, b.static) }

// Patch reads a change to an object.
func (b *Builder) Patch(format PatchFormat) Patch { return b.patch(b.Place, format, b.static) }

func (b *Builder) target(place yamlfile.Place, format TargetFormat, filler *condition.Evaluator) Target {
	target := Target{Kind: format.Kind.Value, Name: b.fill(place, format.Name.Value, filler)}
	if target.Kind == "" || target.Name == "" {
		b.failf(place, "kind and name are both needed, to say which object is meant")
	}
	return target
}

// patch reads the patch of a step, or with a nil filler that of an installation.
func (b *Builder) patch(place yamlfile.Place, format PatchFormat, filler *condition.Evaluator) Patch {
	patch := Patch{Target: b.target(place, format.TargetFormat, filler), Subresource: format.Subresource.Value}
	if patch.Subresource != "" && (patch.Subresource != "status" || filler == nil) {
		b.failf(place, "subresource is %q; only a step takes one, and only status", patch.Subresource)
	}
	if len(format.Ops) == 0 {
		b.failf(place, "ops is missing; list the changes, like {op: replace, path: /spec/replicas, value: 2}")
	}
	for _, lined := range format.Ops {
		patch.Operations = append(patch.Operations, b.operation(yamlfile.Place{File: place.File, Line: lined.Line}, lined.Value, filler))
	}
	return patch
}

func (b *Builder) operation(place yamlfile.Place, format operationFormat, filler *condition.Evaluator) jsonpatch.Operation {
	if ops := []string{"add", "replace", "remove", "test"}; !slices.Contains(ops, format.Op.Value) {
		b.failAt(place, suggest.Unknown("op", format.Op.Value, ops))
	}
	operation := jsonpatch.Operation{Op: format.Op.Value, Path: b.fill(place, format.Path.Value, filler)}
	switch {
	case !strings.HasPrefix(operation.Path, "/"):
		b.failf(place, "path is %q; write it like /spec/containers[name=app]/image", operation.Path)
	case (operation.Op == "remove") != format.Value.IsZero():
		b.failf(place, "add, replace and test need a value, and remove takes none")
	case operation.Op != "remove":
		operation.Value, _ = json.Marshal(b.value(place.File, &format.Value, filler)) // It was made from JSON.
	}
	return operation
}
