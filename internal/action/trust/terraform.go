package trust

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// This file lists what a Terraform configuration may hold without consent, since Terraform and its providers run with no sandbox.

var (
	// dataExtensions are those of the files in which Terraform looks for no block.
	dataExtensions = []string{"", ".md", ".tfvars", ".tpl", ".txt", ".yaml", ".yml"}
	harmlessBlocks = strings.Fields("import locals moved output variable")
	// settings lists the arguments and the blocks of each block that has a list.
	settings = map[string]string{
		"terraform":  "required_providers required_version",
		"provider":   "alias debug experiments ignore_annotations ignore_labels kubernetes version",
		"kubernetes": "",
		"helm_release": `count depends_on for_each lifecycle provider atomic chart cleanup_on_fail create_namespace description devel disable_crd_hooks
			disable_openapi_validation disable_webhooks force_update lint max_history name namespace recreate_pods render_subchart_notes replace reset_values
			reuse_values set set_list set_sensitive set_wo set_wo_revision skip_crds take_ownership timeout timeouts upgrade_install values version wait wait_for_jobs`,
	}
	pureFunctions = strings.Fields(`abs alltrue anytrue base64decode base64encode base64gzip base64sha256 base64sha512 basename bcrypt can ceil chomp chunklist
		cidrhost cidrnetmask cidrsubnet cidrsubnets coalesce coalescelist compact concat contains csvdecode dirname distinct element endswith flatten floor
		format formatdate formatlist indent index issensitive join jsondecode jsonencode keys length list log lookup lower map matchkeys max md5 merge min
		nonsensitive object one optional parseint plantimestamp pow range regex regexall replace reverse sensitive set setintersection setproduct setsubtract
		setunion sha1 sha256 sha512 signum slice sort split startswith strcontains strrev substr sum timeadd timecmp timestamp title tobool tolist tomap
		tonumber toset tostring transpose trim trimprefix trimspace trimsuffix try tuple upper urlencode uuid uuidv5 values yamldecode yamlencode zipmap
		provider::kubernetes::manifest_decode provider::kubernetes::manifest_decode_multi provider::kubernetes::manifest_encode`)
	// fileFunctions are allowed on a file of the scenario.
	fileFunctions = strings.Fields("file filebase64 filebase64sha256 filemd5 filesha1 filesha256")
)

// oldestHelmProvider holds a Helm no older than command.OldestHelm.
const oldestHelmProvider = "2.10.0"

// configuration is one file of a Terraform configuration, among all its files.
type configuration struct {
	*checker
	name  string
	files map[string][]byte
}

func (c *checker) terraform(files map[string][]byte) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		switch extension := path.Ext(name); {
		case extension == ".tf" || extension == ".tofu":
			configuration{c, name, files}.check()
		case extension == ".json" && slices.Contains([]string{"", ".schema", ".tfvars"}, path.Ext(strings.TrimSuffix(name, extension))):
		case !slices.Contains(dataExtensions, extension):
			c.add(name, "Terraform may load this file, which cannot be checked")
		}
	}
}

func (c configuration) note(at hcl.Range, format string, args ...any) {
	c.add(fmt.Sprint(c.name, ":", at.Start.Line), fmt.Sprintf(format, args...))
}

func (c configuration) check() {
	file, problems := hclsyntax.ParseConfig(c.files[c.name], c.name, hcl.InitialPos)
	if problems.HasErrors() {
		c.add(c.name, "it cannot be checked: "+problems[0].Error())
		return
	}
	body := file.Body.(*hclsyntax.Body)
	for _, block := range body.Blocks {
		c.block(block)
	}
	// Attributes are visited in no order.
	before := len(c.risks)
	_ = hclsyntax.VisitAll(body, func(node hclsyntax.Node) hcl.Diagnostics {
		c.node(node)
		return nil
	})
	slices.Sort(c.risks[before:])
}

func (c configuration) block(block *hclsyntax.Block) {
	label := append(block.Labels, "")[0]
	switch isResource := block.Type == "resource"; {
	case slices.Contains(harmlessBlocks, block.Type):
	case block.Type == "terraform" || block.Type == "provider":
		c.checkSettings(block.Type, block.Body)
	case block.Type == "module":
		source := c.constant(block.Body, "source")
		if !strings.HasPrefix(source, "./") && !strings.HasPrefix(source, "../") || !isInside(path.Dir(c.name), source) {
			c.note(block.TypeRange, "this module is no folder of the scenario")
		}
	case isResource && label == "helm_release":
		c.checkSettings(label, block.Body)
		c.release(block)
	case isResource && label == "terraform_data", (isResource || block.Type == "data") && strings.HasPrefix(label, "kubernetes_"):
	default:
		c.note(block.TypeRange, "%s could run code, read files or call a server", strings.TrimSpace(block.Type+" "+label))
	}
}

// isInside reports whether a path stays in the scenario's folder. It refuses \ and ~, to which Terraform gives a meaning.
func isInside(dir, name string) bool {
	return filepath.IsLocal(path.Join(dir, name)) && !path.IsAbs(name) && !strings.ContainsAny(name, `\~`)
}

func (c configuration) checkSettings(of string, body *hclsyntax.Body) {
	check := func(name string, at hcl.Range) {
		if !slices.Contains(strings.Fields(settings[of]), name) {
			c.note(at, "%s of %s could run code, read files or call a server", name, of)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(body.Attributes)) {
		attribute := body.Attributes[name]
		// Newer Helm providers take this block as an argument, which must then be {}.
		if object, is := attribute.Expr.(*hclsyntax.ObjectConsExpr); name == "kubernetes" && (!is || len(object.Items) > 0) {
			name = "the argument kubernetes"
		}
		check(name, attribute.NameRange)
	}
	for _, inner := range body.Blocks {
		if inner.Type == "dynamic" && of == "helm_release" {
			check(append(inner.Labels, "")[0], inner.TypeRange)
			continue
		}
		check(inner.Type, inner.TypeRange)
		if inner.Type == "kubernetes" {
			c.checkSettings(inner.Type, inner.Body)
		}
	}
}

// release checks the chart of a helm_release by the rules of a helm step.
func (c configuration) release(block *hclsyntax.Block) {
	line, err := command.Parse(program.Helm, []string{"lint", c.constant(block.Body, "chart")})
	if err == nil {
		_, err = line.Gather(command.Source{Names: slices.Collect(maps.Keys(c.files)), Read: func(name string, _ bool) ([]byte, error) { return c.files[name], nil }})
	}
	if err != nil || len(line.Flags) > 0 {
		c.note(block.TypeRange, "its chart is no plain folder of the scenario, so Helm could fetch or read anything")
	}
	if release, known := c.Releases["provider-helm"]; known && version.Compare(release, version.MustParse(oldestHelmProvider)) < 0 {
		c.note(block.TypeRange, "before provider-helm %s, a chart can look up host names", oldestHelmProvider)
	}
}

func (c configuration) node(node hclsyntax.Node) {
	switch node := node.(type) {
	case *hclsyntax.Block:
		if node.Type == "provisioner" {
			c.note(node.TypeRange, "a provisioner would run as you")
		}
		if url := node.Body.Attributes["url"]; node.Type == "client_config" && url != nil {
			c.note(url.NameRange, "the API server would call %s", url.Expr.Range().SliceBytes(c.files[c.name]))
		}
	case *hclsyntax.FunctionCallExpr:
		readsOwnFile := slices.Contains(fileFunctions, node.Name) && len(node.Args) == 1 && c.isOwnFile(c.text(node.Args[0]))
		if !readsOwnFile && !slices.Contains(pureFunctions, node.Name) {
			c.note(node.NameRange, "%s() could read files outside the scenario", node.Name)
		}
	}
}

func (c configuration) isOwnFile(name string) bool {
	return isInside(".", name) && c.files[path.Clean(name)] != nil
}

func (c configuration) constant(body *hclsyntax.Body, name string) string {
	if body.Attributes[name] == nil {
		return ""
	}
	return c.text(body.Attributes[name].Expr)
}

// text is the value of an expression that depends on nothing but path.module and path.root, or "".
func (c configuration) text(expression hclsyntax.Expression) string {
	paths := cty.ObjectVal(map[string]cty.Value{"module": cty.StringVal(path.Dir(c.name)), "root": cty.StringVal(".")})
	value, problems := expression.Value(&hcl.EvalContext{Variables: map[string]cty.Value{"path": paths}})
	if problems.HasErrors() || !value.IsKnown() || value.IsNull() || value.Type() != cty.String {
		return ""
	}
	return value.AsString()
}
