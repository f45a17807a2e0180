package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
)

// This file puts a value in place of each reference to something that the Terraform does not declare.

// hole is a reference to something that the Terraform does not declare.
type hole struct {
	hcl.Range
	// address is what it refers to, and written the whole reference.
	address, written string
	// use is the attribute that takes it whole, or "" inside a longer expression.
	use string
}

// valueFor gives a value that fits an attribute or a type. Any other takes the name of what is missing.
func valueFor(use, address string) string {
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(use, suffix) })
	}
	switch {
	case endsIn("map", "labels", "annotations", "selector", "data", "for_each"):
		return `{ guessed = "guessed" }`
	case endsIn("list", "set", "args", "command"):
		return `["guessed"]`
	case endsIn("port"):
		return "8080"
	case endsIn("number", "count", "replicas", "seconds", "limit", "completions", "parallelism"):
		return "1"
	case endsIn("bool") || strings.HasPrefix(use, "wait") || strings.HasPrefix(use, "enable") || strings.HasPrefix(use, "automount"):
		return "true"
	}
	known := map[string]string{"memory": "1Gi", "storage": "1Gi", "cpu": "100m", "schedule": "0 0 * * *", "image": "example.invalid/guessed:1"}
	return strconv.Quote(cmp.Or(known[use], NameOf(address[strings.LastIndex(address, ".")+1:])))
}

// addressOf returns what a reference refers to, or "" for one that Terraform itself supplies.
func addressOf(traversal hcl.Traversal) string {
	names := []string{traversal.RootName()}
	for _, step := range traversal[1:] {
		attribute, isAttribute := step.(hcl.TraverseAttr)
		if !isAttribute {
			break
		}
		names = append(names, attribute.Name)
	}
	switch root := names[0]; {
	case len(names) < 2:
		return ""
	case root == "data" && len(names) > 2:
		return strings.Join(names[:3], ".")
	// The iterator of a dynamic block looks like a resource: init_container.value.
	case (names[1] == "key" || names[1] == "value") && strings.Contains(root, "_") && !strings.HasPrefix(root, "kubernetes_"):
	case root == "var" || root == "local" || root == "module" || strings.Contains(root, "_"):
		return strings.Join(names[:2], ".")
	}
	return ""
}

// holes lists the references to what is not declared, from the end of the block to its start.
// A depends_on or a provider that has one is a hole as a whole, with no address.
func (b *resource) holes(declared map[string]bool) (found []hole) {
	inBody := func(body *hclsyntax.Body) {
		for name, attribute := range body.Attributes {
			uses := usesIn(name, attribute.Expr)
			for _, traversal := range attribute.Expr.Variables() {
				at, address := traversal.SourceRange(), addressOf(traversal)
				if name == "ignore_changes" || declared[address] || address == "" && (name != "provider" || body != b.Body) {
					continue
				}
				if slices.Contains([]string{"depends_on", "replace_triggered_by", "provider"}, name) {
					found = append(found, hole{Range: attribute.Range(), written: name})
					break
				}
				found = append(found, hole{at, address, string(at.SliceBytes([]byte(b.source))), uses[at]})
			}
		}
	}
	inBody(b.Body)
	eachBlock(b.Body, func(inner *hclsyntax.Block) { inBody(inner.Body) })
	slices.SortFunc(found, func(a, b hole) int { return b.Start.Byte - a.Start.Byte })
	return found
}

// usesIn maps an attribute's value, and each value of an object in it, to its key.
func usesIn(name string, expression hclsyntax.Expression) map[hcl.Range]string {
	uses := map[hcl.Range]string{expression.Range(): name}
	_ = hclsyntax.VisitAll(expression, func(node hclsyntax.Node) hcl.Diagnostics {
		if object, is := node.(*hclsyntax.ObjectConsExpr); is && name != "data" && !strings.HasSuffix(name, "labels") {
			for _, item := range object.Items {
				uses[item.ValueExpr.Range()] = hcl.ExprAsKeyword(item.KeyExpr)
			}
		}
		return nil
	})
	return uses
}

// fillReferences gives each reference one value, from its variable's type or the first attribute that takes it whole.
func (r *reader) fillReferences() {
	declared, uses := map[string]bool{}, map[string]string{}
	r.terraform = slices.DeleteFunc(r.terraform, func(b *resource) bool {
		unset := b.Type == "variable" && b.Body.Attributes["default"] == nil
		for _, address := range b.addresses() {
			declared[address] = !unset
			if kind := b.Body.Attributes["type"]; unset && kind != nil && hcl.ExprAsKeyword(kind.Expr) != "string" {
				uses[address], _, _ = strings.Cut(string(kind.Expr.Range().SliceBytes([]byte(b.source))), "(")
			}
		}
		return unset
	})
	for _, b := range r.terraform {
		for _, h := range slices.Backward(b.holes(declared)) {
			uses[h.written] = cmp.Or(uses[h.written], h.use)
		}
	}
	noted := map[string]bool{}
	for i, b := range r.terraform {
		if b.Type != "moved" && b.Type != "removed" { // These name what is rightly gone.
			r.terraform[i] = r.fill(b, b.holes(declared), uses, noted)
		}
	}
}

func (r *reader) fill(b *resource, holes []hole, uses map[string]string, noted map[string]bool) *resource {
	var parts []string
	var needed []hole
	end := len(b.source)
	for _, h := range holes {
		if h.End.Byte > end {
			continue
		}
		value := ""
		if h.address == "" {
			r.notes.gap(b.at, "%s names something that was not pasted, so it is left out", h.written)
		} else if value = valueFor(uses[h.written], h.address); !noted[h.written] {
			noted[h.written], needed = true, append(needed, h)
			r.notes.guess(b.at, "%s was not pasted, so %s is a guess", h.written, value)
		}
		parts, end = append(parts, b.source[h.End.Byte:end], value), h.Start.Byte
	}
	slices.Reverse(parts)
	filled, _ := parseResource(b.at, b.source[:end]+strings.Join(parts, ""))
	filled = cmp.Or(filled, b)
	for _, h := range needed {
		r.createEmpty(h, filled)
	}
	return filled
}

// createEmpty adds a missing object that needs no more than a name, in the namespace of the resource that refers to it.
func (r *reader) createEmpty(h hole, user *resource) {
	kind, name, _ := strings.Cut(strings.TrimPrefix(h.address, "data."), ".")
	kind = map[string]string{
		"kubernetes_service_account": "ServiceAccount", "kubernetes_config_map": "ConfigMap", "kubernetes_secret": "Secret",
	}[strings.TrimSuffix(kind, "_v1")]
	if kind == "" || !strings.HasSuffix(h.written, ".name") {
		return
	}
	namespace := "default"
	for _, metadata := range user.Body.Blocks {
		namespace = cmp.Or(literal(metadata.Body, "namespace"), namespace)
	}
	empty, _ := parseObjects(user.at, fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: %q, namespace: %q}}", kind, NameOf(name), NameOf(namespace)))
	r.objects = append(r.objects, empty...)
	r.steps = append(r.steps, &step{at: user.at, objects: empty})
	r.notes.guess(user.at, "as a guess, the %s %s is created empty", kind, NameOf(name))
}
