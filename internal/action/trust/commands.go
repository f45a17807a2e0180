package trust

import (
	"errors"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/strvals"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
	"github.com/kuberepro/kuberepro/internal/model/outside"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// This file finds the objects that kubectl and Helm would send. Package command has already refused their other ways out.

// transparentVerbs holds the first words of the kubectl commands that put nothing into a pod's spec but what their manifests and --image say.
var transparentVerbs = strings.Fields("annotate apply autoscale cordon create delete drain expose label replace rollout run scale taint uncordon")

func (c *checker) command(where string, run *scenario.Command) {
	if run.OnlyReads {
		return
	}
	if c.Containers && run.Subcommand == "exec" {
		c.add(where, "it would run "+strings.Join(run.Written, " "))
	} else if c.Containers && !podsAreKnown(run) {
		c.unknownPods(where)
	}
	for _, flag := range run.Flags {
		c.flag(where, flag, run.Files)
	}
	for _, named := range run.Paths {
		if named.Use == command.Chart {
			c.chart(where, run, named)
		}
	}
	if run.Tool != program.Kubectl {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(run.Files)) {
		isData := slices.ContainsFunc(run.Paths, func(p command.Path) bool { return p.Use == command.Data && p.Holds(name) })
		if sendsFiles := run.Value("filename") != ""; (sendsFiles || !isData) && !c.documents(where, run.Files[name]) {
			c.unknownPods(where)
		}
	}
}

func podsAreKnown(run *scenario.Command) bool {
	verb, _, _ := strings.Cut(run.Subcommand, " ")
	return run.Tool == program.Kubectl && slices.Contains(transparentVerbs, verb) && !strings.HasSuffix(run.Subcommand, "rolebinding") &&
		!isSystemNamespace(run.Value("namespace")) &&
		!slices.ContainsFunc(run.Flags, func(flag command.Flag) bool {
			return slices.Contains([]string{"kustomize", "overrides", "privileged"}, flag.Name)
		})
}

func (c *checker) flag(where string, flag command.Flag, files map[string]string) {
	switch flag.Name {
	case "image":
		if c.Containers {
			c.add(where, imageRisks(flag.Value)...)
		}
	case "external-name":
		c.add(where, outside.Calls("externalName", flag.Value)...)
	case "patch", "overrides":
		c.patch(where, flag.Value)
	case "patch-file":
		c.patch(where, files[path.Clean(flag.Value)])
	}
}

func (c *checker) patch(where, text string) {
	var operations []jsonpatch.Operation
	var merged map[string]any
	if yaml.Unmarshal([]byte(text), &operations) == nil {
		c.operations(where, operations)
	} else if yaml.Unmarshal([]byte(text), &merged) == nil {
		c.add(where, outside.Calls("", merged)...)
	}
}

// documents checks the objects of a file, read with kubectl's own decoder. It reports whether all could be read.
func (c *checker) documents(where, content string) bool {
	decoder := yaml.NewYAMLOrJSONDecoder(strings.NewReader(content), 4096)
	for {
		var object map[string]any
		if err := decoder.Decode(&object); err != nil {
			return errors.Is(err, io.EOF)
		}
		if object != nil {
			c.object(where, object)
		}
	}
}

// chart checks what a chart renders with no cluster. What it renders only in the cell is left to the cell's confinement.
func (c *checker) chart(where string, run *scenario.Command, folder command.Path) {
	var files []*loader.BufferedFile
	for name, content := range run.Files {
		if folder.Holds(name) {
			files = append(files, &loader.BufferedFile{Name: strings.TrimPrefix(name, folder.Name+"/"), Data: []byte(content)})
		}
	}
	loaded, err := loader.LoadFiles(files)
	if err != nil {
		return
	}
	for _, crd := range loaded.CRDObjects() {
		c.documents(where, string(crd.File.Data))
	}
	release := chartutil.ReleaseOptions{Name: run.Operands[0], Namespace: scenario.Namespace, IsInstall: true}
	scope, err := chartutil.ToRenderValuesWithSchemaValidation(loaded, helmValues(run), release, nil, true)
	if err != nil {
		return
	}
	rendered, _ := engine.Render(loaded, scope) // Helm says what is wrong with it.
	for _, name := range slices.Sorted(maps.Keys(rendered)) {
		c.documents(where, rendered[name])
	}
}

// helmValues passes over what it cannot read, which Helm refuses.
func helmValues(run *scenario.Command) map[string]any {
	values := map[string]any{}
	for _, named := range run.Paths {
		if layer, err := chartutil.ReadValues([]byte(run.Files[named.Name])); err == nil && named.Use == command.Values {
			values = chartutil.MergeTables(layer, values)
		}
	}
	setters := map[string]func(string, map[string]any) error{
		"set": strvals.ParseInto, "set-string": strvals.ParseIntoString, "set-json": strvals.ParseJSON, "set-literal": strvals.ParseLiteralInto,
		"set-file": func(setting string, into map[string]any) error {
			return strvals.ParseIntoFile(setting, into, func(name []rune) (any, error) { return run.Files[path.Clean(string(name))], nil })
		},
	}
	for _, flag := range run.Flags {
		if set := setters[flag.Name]; set != nil {
			_ = set(flag.Value, values)
		}
	}
	return values
}
