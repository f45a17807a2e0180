package scenario

import (
	"cmp"
	"maps"
	"path"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

func isConfiguration(name string) bool {
	ending := path.Ext(strings.TrimSuffix(name, ".json"))
	return ending == ".tf" || ending == ".tofu"
}

// parseTerraform returns as much of a file as it can read, also with errors.
func parseTerraform(name string, content []byte) (*hcl.File, hcl.Diagnostics) {
	if path.Ext(name) == ".json" {
		return hcljson.Parse(content, name)
	}
	return hclsyntax.ParseConfig(content, name, hcl.InitialPos)
}

// TerraformBlocks returns the blocks of one type, such as resource, in all the configuration's files. Terraform reports what is wrong with them.
func TerraformBlocks(files map[string][]byte, blockType string, labels ...string) (blocks hcl.Blocks) {
	for name, content := range files {
		if isConfiguration(name) {
			file, _ := parseTerraform(name, content)
			found, _, _ := file.Body.PartialContent(&hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{{Type: blockType, LabelNames: labels}}})
			blocks = append(blocks, found.Blocks...)
		}
	}
	return blocks
}

// TerraformAddresses names the resources of the Terraform files.
func (s *Script) TerraformAddresses() (addresses []string) {
	for _, block := range TerraformBlocks(s.TerraformFiles, "resource", "type", "name") {
		addresses = append(addresses, strings.Join(block.Labels, "."))
	}
	return distinct(addresses)
}

func (b *Builder) buildTerraform() {
	if !b.Uses(program.Terraform) {
		return
	}
	dir := cmp.Or(b.Text(b.format.Terraform.Dir), ".")
	b.made.TerraformFiles = map[string][]byte{}
	configured := false
	for _, from := range []string{dir, path.Join(b.subfolder, dir)} {
		for _, name := range b.folder.under(from) {
			// State from a run by hand would describe another cluster.
			if strings.Contains(path.Base(name), ".tfstate") {
				continue
			}
			content, err := b.folder.content(path.Join(from, name))
			if err == nil && (strings.HasSuffix(name, ".tf") || strings.HasSuffix(name, ".tf.json")) {
				configured = configured || path.Dir(name) == "."
				content, err = yamlfile.UTF8(b.folder.display(path.Join(from, name)), content)
			}
			b.fail(err)
			b.made.TerraformFiles[name] = content
		}
	}
	if !configured {
		b.failf(b.at(b.format.Terraform.Dir), "%s holds no .tf file; add one, or name its folder under terraform.dir", b.folder.display(dir))
	}
	b.vars, b.varPlaces = map[string]any{}, map[string]yamlfile.Place{}
	b.SetVars(b.format.Terraform.Vars)
}

// SetVars sets Terraform variables for this step and those after it. It returns them all, and where each was set.
func (b *Builder) SetVars(vars data) (map[string]any, map[string]yamlfile.Place) {
	for _, entry := range vars {
		b.vars[entry.Key.Value] = b.value(b.file(), b.asTyped(&entry.Value), b.static)
		b.varPlaces[entry.Key.Value] = b.at(entry.Key)
	}
	return maps.Clone(b.vars), maps.Clone(b.varPlaces)
}

// NameResult lets later conditions read a terraform step's result.
func (b *Builder) NameResult(name string) {
	b.made.Scope.TerraformSteps = append(b.made.Scope.TerraformSteps, name)
	b.live.AllowTerraform(name)
}
