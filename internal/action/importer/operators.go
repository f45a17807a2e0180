package importer

import (
	"cmp"
	"errors"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

// This file holds all that the reader knows of the built-in operators beyond their definitions.

const mesh = "istio"

// injection matches the label with which a namespace asks for Istio's sidecars, in YAML or in a command.
var injection = regexp.MustCompile(`istio-injection(: "?enabled"?|=enabled)`)

// operatorOf returns the built-in operator that serves an API group, or "".
func operatorOf(group string) string {
	for suffix, axis := range map[string]string{
		"istio.io": mesh, "kubeblocks.io": "kubeblocks", "jobset.x-k8s.io": "jobset", "ray.io": "kuberay", "monitoring.coreos.com": "prometheus-operator",
	} {
		if strings.HasSuffix("."+group, "."+suffix) {
			return axis
		}
	}
	return ""
}

// install is one entry of a scenario's install.
type install struct {
	Values       map[string]any `yaml:"values,omitempty"`
	AddOns       []string       `yaml:"addOns,omitempty,flow"`
	MayCrashWith string         `yaml:"mayCrashWith"`
}

func (r *reader) need(axis string) *install {
	if r.installs[axis] == nil {
		r.needs[axis] = "*"
		r.installs[axis] = &install{Values: map[string]any{}, MayCrashWith: "panic: "}
	}
	return r.installs[axis]
}

// findOperators works out which operators and add-ons the objects need.
func (r *reader) findOperators() {
	served := map[string]bool{"apiextensions.k8s.io": true, "apiregistration.k8s.io": true, "kustomize.config.k8s.io": true}
	for _, o := range r.objects {
		if o.get("kind") == "CustomResourceDefinition" {
			served[o.get("spec", "group")] = true
		}
	}
	for _, o := range r.objects {
		walk(o.Node, func(node *yaml.Node) {
			if node.Value == "istio-injection" || node.Value == "istio.io/rev" || strings.HasPrefix(node.Value, "sidecar.istio.io/") {
				r.need(mesh)
			}
		})
		switch axis := operatorOf(o.group()); {
		case served[o.group()] || scheme.Scheme.IsGroupRegistered(o.group()):
		case axis != "":
			r.needFor(axis, o)
		default:
			served[o.group()] = true // Once is enough.
			r.notes.gap(o.at, "%s needs the operator of %s; define that under programs, as docs/programs.md shows", o, o.group())
		}
	}
}

// needFor also installs each add-on that a field of the object's spec names.
func (r *reader) needFor(axis string, o object) {
	install := r.need(axis)
	r.needs[axis] = cmp.Or(map[string]string{"apps.kubeblocks.io/v1alpha1": "<1", "apps.kubeblocks.io/v1": ">=1"}[o.get("apiVersion")], r.needs[axis])
	addOns := program.BuiltIn()[axis].AddOns
	for _, node := range field(o.Node, "spec").Content {
		if addOns != nil && slices.Contains(addOns.Charts, node.Value) && !slices.Contains(install.AddOns, node.Value) {
			install.AddOns = append(install.AddOns, node.Value)
			r.notes.remark(o.at, "the add-on %s is installed for %s", node.Value, o)
		}
	}
}

// installedBy returns the built-in operator whose chart a command installs from a repository, or "".
// The chart must have its name, and the address must name the operator too, as istio/base does.
func (r *reader) installedBy(line command.Line) string {
	if line.Tool != program.Helm || line.Subcommand != "install" && line.Subcommand != "upgrade" || len(line.Operands) == 0 {
		return ""
	}
	chart := line.Operands[len(line.Operands)-1]
	if strings.HasPrefix(chart, ".") || !strings.Contains(chart, "/") || len(r.disk.under(r.disk.path(chart))) > 0 {
		return ""
	}
	catalog := program.BuiltIn()
	for _, axis := range catalog.Among(catalog.Names(), program.Operator) {
		if name := path.Base(chart); strings.Contains(chart, axis) && (name == axis || slices.Contains(catalog[axis].Charts, name)) {
			return axis
		}
	}
	return ""
}

// addInstall puts the values of a helm command under install.
func (r *reader) addInstall(s *step, axis string) error {
	install := r.need(axis)
	r.notes.remark(s.at, "the cell installs %s itself, with this command's values", axis)
	for _, flag := range s.line.Flags {
		var err error
		switch flag.Name {
		case "version":
			r.versions[axis] = strings.TrimPrefix(flag.Value, "v")
		case "set":
			err = strvals.ParseInto(flag.Value, install.Values)
		case "set-string":
			err = strvals.ParseIntoString(flag.Value, install.Values)
		case "set-json":
			err = strvals.ParseJSON(flag.Value, install.Values)
		case "values":
			err = r.addValues(s, flag.Value, install)
		case "set-file", "set-literal":
			err = errors.New("write it under install")
		}
		if err != nil {
			r.notes.gap(s.at, "--%s is left out: %v", flag.Name, err)
		}
	}
	return nil
}

func (r *reader) addValues(s *step, file string, install *install) error {
	r.fillPath(s, command.Path{Name: file, Use: command.Values})
	if r.disk.files[r.disk.path(file)] == nil {
		return errors.New("its file was not pasted")
	}
	text, _ := r.readFile(s, file) // It is there.
	values, err := chartutil.ReadValues([]byte(text))
	install.Values = chartutil.CoalesceTables(values, install.Values)
	return err
}

func (r *reader) addIstioctl(s *step, args []string) error {
	if slices.Index(args, "install") != 0 {
		return errors.New("of istioctl, only install is read")
	}
	r.need(mesh)
	r.notes.gap(s.at, "the cell installs %s from its charts, without this command's flags; write what they set under install", mesh)
	return nil
}

func isInstallSettings(o object) bool { return o.group() == "install.istio.io" }

// takeInstallSettings turns an IstioOperator into Helm values.
func (r *reader) takeInstallSettings(o object) {
	var settings struct {
		Spec struct {
			Values     map[string]any `yaml:"values"`
			MeshConfig map[string]any `yaml:"meshConfig"`
		} `yaml:"spec"`
	}
	if o.Decode(&settings) != nil {
		r.notes.leaveOut(o.at, "its values and meshConfig are no mappings")
		return
	}
	install := r.need(mesh)
	install.Values = chartutil.CoalesceTables(install.Values, settings.Spec.Values)
	if settings.Spec.MeshConfig != nil {
		install.Values["meshConfig"] = settings.Spec.MeshConfig
	}
	r.notes.gap(o.at, "only the values and meshConfig of this %s are taken, as Helm values", o.get("kind"))
}

// withTrigger makes the injection label a value of the scenario, which the control turns off.
func withTrigger(text string) string {
	return injection.ReplaceAllStringFunc(text, func(label string) string {
		if strings.Contains(label, "=") {
			return "istio-injection=${{ values.injection }}"
		}
		return `istio-injection: "${{ values.injection }}"`
	})
}
