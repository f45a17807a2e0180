package importer

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/kuberepro/kuberepro/internal/action/importer/repair"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// resource is one top-level block of Terraform, of any type.
type resource struct {
	*hclsyntax.Block
	at     place
	source string
}

func parseResource(at place, source string) (*resource, hcl.Diagnostics) {
	file, problems := hclsyntax.ParseConfig([]byte(source), at.file, hcl.InitialPos)
	body := file.Body.(*hclsyntax.Body)
	if problems.HasErrors() || len(body.Blocks) != 1 {
		return nil, problems
	}
	return &resource{body.Blocks[0], at, source}, nil
}

// addresses lists the names by which other blocks refer to this one.
func (b *resource) addresses() (addresses []string) {
	name := strings.Join(b.Labels, ".")
	switch b.Type {
	case "resource":
		return []string{name}
	case "variable":
		return []string{"var." + name}
	case "data", "output":
		return []string{b.Type + "." + name}
	case "locals":
		for _, local := range sortedKeys(b.Body.Attributes) {
			addresses = append(addresses, "local."+local)
		}
	}
	return addresses
}

// provider is the name of the provider that serves the block, or "".
func (b *resource) provider() string {
	if b.Type != "resource" && b.Type != "data" || len(b.Labels) == 0 {
		return ""
	}
	name, _, _ := strings.Cut(b.Labels[0], "_")
	return name
}

// literal returns the value of an attribute that is plain text, or "".
func literal(body *hclsyntax.Body, name string) string {
	if attribute := body.Attributes[name]; attribute != nil {
		if value, problems := attribute.Expr.Value(nil); !problems.HasErrors() && value.Type() == cty.String && value.IsKnown() && !value.IsNull() {
			return value.AsString()
		}
	}
	return ""
}

// eachBlock visits the blocks inside a body, at any depth.
func eachBlock(body *hclsyntax.Body, visit func(*hclsyntax.Block)) {
	for _, inner := range body.Blocks {
		visit(inner)
		eachBlock(inner.Body, visit)
	}
}

// readTerraform keeps the first form of each block that the built-in providers can serve.
func (r *reader) readTerraform() {
	declared := map[string]bool{}
	for _, b := range r.blocks {
		if b.kind != terraformBlock {
			continue
		}
		read, err := r.readResource(b)
		switch {
		case err != nil:
			r.saveUnused(b, "%v", err)
		case read.Type == "terraform" || read.Type == "provider":
			r.skipSettings(read)
		case read.Type == "module":
			r.saveUnused(b, "the module's own files were not pasted")
		case read.provider() != "" && read.provider() != "terraform" && !program.BuiltIn().Plays("provider-"+read.provider(), program.Provider):
			r.saveUnused(b, "it needs the provider %s; define that under programs, as docs/programs.md shows", read.provider())
		case slices.ContainsFunc(read.addresses(), func(address string) bool { return declared[address] }):
			r.saveUnused(b, "it is a second form of %s", strings.Join(read.addresses(), ", "))
		default:
			for _, address := range read.addresses() {
				declared[address] = true
			}
			r.terraform = append(r.terraform, read)
		}
	}
	r.needProviders()
	r.fillReferences()
}

func (r *reader) needProviders() {
	found := false
	for _, b := range r.terraform {
		if axis := "provider-" + b.provider(); program.BuiltIn().Plays(axis, program.Provider) {
			r.needs[axis], r.needs["terraform"], found = "*", "*", true
		}
	}
	if !found {
		for _, b := range r.terraform {
			r.notes.leaveOut(b.at, "no resource of Kubernetes or Helm goes with it")
		}
		r.terraform = nil
	}
}

func (r *reader) readResource(b *block) (*resource, error) {
	read, problems := parseResource(b.at, b.text())
	switch {
	case read != nil:
		return read, nil
	case slices.ContainsFunc(b.lines, isEllipsis):
		return nil, errCutShort
	}
	if r.repairs++; r.repairs <= maxRepairs {
		if repaired, found := repair.Brace(b.lines); found {
			if read, _ := parseResource(b.at, strings.Join(repaired.Lines, "\n")+"\n"); read != nil {
				r.notes.guess(place{file: b.at.file, first: b.at.first + repaired.Line}, "the Terraform does not parse, so as a guess %s", repaired.What)
				return read, nil
			}
		}
	}
	if len(problems) == 0 || problems[0].Subject == nil {
		return nil, errors.New("it is not one block of Terraform")
	}
	return nil, fmt.Errorf("it is no valid Terraform at line %d: %s", b.at.first+problems[0].Subject.Start.Line-1, problems[0].Summary)
}

// skipSettings leaves out what chooses a cluster, a provider's release or a place for the state.
func (r *reader) skipSettings(b *resource) {
	if strings.Contains(b.source, "ignore_") || strings.Contains(b.source, "experiments") {
		r.saveUnused(&block{at: b.at, lines: []string{b.source}}, "the cell supplies the cluster; copy the block's other settings to main.tf")
	} else {
		r.notes.skip(b.at, "the cell supplies the cluster and the providers")
	}
}

// terraformNamespaces adds the namespaces that the resources name, and those that they create.
func (r *reader) terraformNamespaces(names, created map[string]bool) {
	for _, b := range r.terraform {
		if b.provider() == "helm" && b.Body.Attributes["create_namespace"] == nil {
			names[literal(b.Body, "namespace")] = true
		}
		for _, metadata := range b.Body.Blocks {
			if metadata.Type != "metadata" {
				continue
			}
			names[literal(metadata.Body, "namespace")] = true
			if b.Type == "resource" && len(b.Labels) > 0 && strings.HasPrefix(b.Labels[0], "kubernetes_namespace") {
				created[literal(metadata.Body, "name")] = true
			}
		}
	}
}

// containers lists the names of the resources' containers.
func (r *reader) containers() []string {
	names := map[string]bool{}
	for _, b := range r.terraform {
		eachBlock(b.Body, func(inner *hclsyntax.Block) {
			if name := literal(inner.Body, "name"); strings.HasSuffix(inner.Type, "container") && name == NameOf(name) {
				names[name] = true
			}
		})
	}
	return sortedKeys(names)
}

// changesByDesign reports whether the configuration calls a function that has a new value in each plan.
func (r *reader) changesByDesign() (changes bool) {
	for _, b := range r.terraform {
		_ = hclsyntax.VisitAll(b.Body, func(node hclsyntax.Node) hcl.Diagnostics {
			call, is := node.(*hclsyntax.FunctionCallExpr)
			changes = changes || is && slices.Contains([]string{"timestamp", "plantimestamp", "uuid", "bcrypt"}, call.Name)
			return nil
		})
	}
	return changes
}

// writeTerraform also writes each file of the report whose name, or whose folder's, is in the configuration.
func (r *reader) writeTerraform() {
	var sources []string
	for _, b := range r.terraform {
		sources = append(sources, b.source)
	}
	if sources == nil {
		return
	}
	configuration := strings.Join(sources, "\n")
	r.files["main.tf"] = configuration
	for name, b := range r.disk.files {
		top, _, _ := strings.Cut(name, "/")
		isOwn := slices.Contains([]string{scenario.FileName, namespacesFile, notesFile, "main.tf", "unused", "."}, top)
		if !isOwn && (strings.Contains(configuration, top+`"`) || strings.Contains(configuration, top+"/")) {
			b.used, r.files[name] = true, b.text()
		}
	}
}
