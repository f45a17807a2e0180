package shrink

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclwrite"
	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// A cut that starts with one of these takes out a step, or all or part of a file that kubectl, Helm or Terraform reads.
const (
	stepMark = "step:"
	fileMark = "file:"
)

// toolFiles lists the files that the kubectl and helm steps name, and the Terraform files.
func (d Draft) toolFiles() (names []string) {
	documents, _ := yamlfile.Documents(scenario.FileName, d.files[scenario.FileName]) // It has been loaded.
	var paths []string
	for index, step := range field(yamlfile.WithoutAliases(documents[0]), "steps").Content {
		var tool struct {
			Args  []string
			Stdin string
		}
		_, runs := d.steps[0][index]
		if fields := field(step, d.verbs[index]); runs && isTool(d.verbs[index]) && fields.Decode(&tool) == nil {
			for _, arg := range append(tool.Args, tool.Stdin) {
				paths = append(paths, path.Clean(arg[strings.LastIndex(arg, "=")+1:]))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		if path.Ext(name) == ".tf" || slices.ContainsFunc(paths, func(named string) bool { return name == named || strings.HasPrefix(name, named+"/") }) {
			names = append(names, name)
		}
	}
	return names
}

func isTool(verb string) bool { return verb == "kubectl" || verb == "helm" }

// toolCuts adds the cuts of steps and of files.
func (d Draft) toolCuts(found candidates) {
	for index := range d.steps[0] {
		if isTool(d.verbs[index]) || d.verbs[index] == "terraform" {
			// A step goes before any part of a file, which may go with it.
			found.add(cut{fmt.Sprint(stepMark, index+1)}, 1<<30)
		}
	}
	for _, name := range d.toolFiles() {
		at, content := cut{fileMark + name}, d.files[name]
		if strings.Contains(name, "/") && path.Base(name) != "Chart.yaml" {
			found.add(at, len(content))
		}
		if file, problems := hclwrite.ParseConfig(content, name, hcl.InitialPos); path.Ext(name) == ".tf" && !problems.HasErrors() {
			terraformCuts(at, file.Body(), found.add)
		}
		found.addObjects(at, objectsIn(name, content))
	}
}

// objectsIn parses a file of manifests or values. It gives none for a file that is a template, or that would not mean the same once it is written again.
func objectsIn(name string, content []byte) (objects []object) {
	documents, err := yamlfile.Documents(name, content)
	if err != nil || bytes.Contains(content, []byte("{{")) || path.Base(name) == "Chart.yaml" || path.Ext(name) == ".tf" {
		return nil
	}
	for number, document := range documents {
		o := object{name: fmt.Sprint("document-", number+1)}
		if document.Kind != yaml.MappingNode || document.Decode(&o.fields) != nil {
			return nil
		}
		if _, err := json.Marshal(o.fields); err != nil {
			return nil
		}
		if metadata, is := o.fields["metadata"].(map[string]any); is {
			o.name = fmt.Sprint(o.fields["kind"], "/", metadata["name"])
		}
		objects = append(objects, o)
	}
	return objects
}

// blockNames numbers the blocks that have the same type and labels.
func blockNames(body *hclwrite.Body) (names []string) {
	counts := map[string]int{}
	for _, block := range body.Blocks() {
		name := strings.Join(append([]string{block.Type()}, block.Labels()...), ".")
		names = append(names, fmt.Sprintf("%s[#%d]", name, counts[name]))
		counts[name]++
	}
	return names
}

func terraformCuts(at cut, body *hclwrite.Body, note func(cut, int)) {
	for name, attribute := range body.Attributes() {
		if name != "name" {
			note(at.and(name), len(attribute.BuildTokens(nil).Bytes()))
		}
	}
	for i, name := range blockNames(body) {
		block := body.Blocks()[i]
		if block.Type() == "terraform" {
			continue
		}
		// These come once, and a resource cannot do without them.
		if !slices.Contains([]string{"metadata", "spec", "template", "content"}, block.Type()) {
			note(at.and(name), len(block.BuildTokens(nil).Bytes()))
		}
		terraformCuts(at.and(name), block.Body(), note)
	}
}

func cutTerraform(body *hclwrite.Body, parts []string) {
	switch at := slices.Index(blockNames(body), parts[0]); {
	case at < 0:
		body.RemoveAttribute(parts[0])
	case len(parts) == 1:
		body.RemoveBlock(body.Blocks()[at])
	default:
		cutTerraform(body.Blocks()[at].Body(), parts[1:])
	}
}

func (d Draft) afterFileCut(name string, parts cut) Draft {
	d.files = maps.Clone(d.files)
	switch {
	case len(parts) == 0:
		delete(d.files, name)
	case path.Ext(name) == ".tf":
		file, _ := hclwrite.ParseConfig(d.files[name], name, hcl.InitialPos) // It parsed when the cut was found.
		cutTerraform(file.Body(), parts)
		d.files[name] = file.Bytes()
	default:
		d.files[name] = encode(cutObjects(objectsIn(name, d.files[name]), parts))
	}
	return d
}
