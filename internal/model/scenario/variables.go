package scenario

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"

	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// variables are those of a Terraform configuration's root module.
type variables struct {
	declared, used map[string]bool
	// loaded holds the names that each .tfvars file sets, if Terraform loads it unasked.
	loaded map[string][]string
	// broken is set when a file does not parse, and opaque when one is JSON, whose references are not followed.
	broken, opaque bool
}

func readVariables(files map[string][]byte) variables {
	v := variables{declared: map[string]bool{}, used: map[string]bool{}, loaded: map[string][]string{}}
	for name, content := range files {
		stem := strings.TrimSuffix(name, ".json")
		configures := isConfiguration(name)
		if path.Dir(name) != "." || !configures && stem != "terraform.tfvars" && !strings.HasSuffix(stem, ".auto.tfvars") {
			continue
		}
		file, problems := parseTerraform(name, content)
		switch {
		case problems.HasErrors():
			v.broken = true
		case configures:
			v.read(file.Body)
		default:
			attributes, _ := file.Body.JustAttributes()
			v.loaded[name] = slices.Sorted(maps.Keys(attributes))
		}
	}
	return v
}

func (v *variables) read(body hcl.Body) {
	content, _, _ := body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: "variable", LabelNames: []string{"name"}}}})
	for _, block := range content.Blocks {
		v.declared[block.Labels[0]] = true
	}
	native, is := body.(*hclsyntax.Body)
	if !is {
		v.opaque = true
		return
	}
	_ = hclsyntax.VisitAll(native, func(node hclsyntax.Node) hcl.Diagnostics {
		if reference, is := node.(*hclsyntax.ScopeTraversalExpr); is && reference.Traversal.RootName() == "var" && len(reference.Traversal) > 1 {
			attribute, is := reference.Traversal[1].(hcl.TraverseAttr)
			v.used[attribute.Name], v.opaque = true, v.opaque || !is
		}
		return nil
	})
}

// check says why setting a variable has no effect, or returns nil. A configuration that does not parse is left to Terraform.
func (v variables) check(name string, mustBeUsed bool) error {
	switch {
	case v.broken:
	case !v.declared[name]:
		return fmt.Errorf("the configuration does not declare a variable, so Terraform ignores it: %w", suggest.Unknown("variable", name, slices.Collect(maps.Keys(v.declared))))
	case mustBeUsed && !v.used[name] && !v.opaque:
		return fmt.Errorf("the configuration never uses the variable %s; write var.%s where it belongs, or do not set it", name, name)
	}
	return nil
}
