package scenario

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
	"github.com/kuberepro/kuberepro/reports"
)

var validValueName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// Builder makes the script of one variant, or of its control. Verbs use it to read their fields.
// Its methods record the first mistake, with its file and line, and what they return after that is not used.
type Builder struct {
	loader
	// Place is that of the step that is being built.
	Place yamlfile.Place

	of variant
	// role is the variant's name, or "control".
	role                 string
	subfolder, namespace string
	// runs reports whether a step is taken. With allVersions, those of all versions are.
	runs        func(when) bool
	allVersions bool
	// versioned is set, with allVersions, from the first step whose when names a version.
	versioned bool

	made Script
	// static fills in placeholders, and live checks conditions.
	static, live *condition.Evaluator
	// leftOut names the polled commands that this cell does not run.
	leftOut   []string
	vars      map[string]any
	varPlaces map[string]yamlfile.Place
}

func (b *Builder) script() (*Script, error) {
	if err := b.inTurn(b.buildScope, b.buildInstall, b.buildCluster, b.buildSimulation, b.buildTerraform, b.buildSteps, b.buildDraft); err != nil {
		return nil, err
	}
	b.made.Programs = b.Programs
	b.made.Axes = b.Axes()
	b.made.Scope.Commands = append(b.made.Scope.Commands, b.leftOut...)
	b.made.Calls = b.live.Calls()
	if b.allVersions {
		maps.Copy(b.used, b.static.Used())
		maps.Copy(b.used, b.live.Used())
	}
	b.made.StandIns = slices.Concat(b.format.StandIns, b.of.format.StandIns).Values()
	return &b.made, nil
}

func (b *Builder) buildScope() {
	overrides := b.of.format.Values
	if b.role == reports.ControlVariant {
		overrides = b.format.Control.Values
	}
	values, nodes := map[string]any{}, map[string]*yaml.Node{}
	for _, entry := range slices.Concat(b.format.Values, b.of.format.Shared, overrides) {
		name := entry.Key.Value
		if nodes[name] == nil {
			// A misspelt override would silently leave the trigger out, or in.
			b.among("value", entry.Key, b.format.Values.Keys(), `every value needs a default under the top-level "values:"`)
		}
		if !validValueName.MatchString(name) {
			b.failf(b.at(entry.Key), "CEL cannot refer to a value named %q; use letters, digits and underscores", name)
		}
		values[name], nodes[name] = b.value(b.file(), &entry.Value, nil), &entry.Value
	}
	typed := map[string]string{}
	for name, node := range nodes {
		noteTyped(typed, "values."+name, node)
	}
	b.made.Scope = condition.Scope{Values: values, Typed: typed, Mixed: b.mixed, Namespace: cmp.Or(b.namespace, Namespace), Operators: b.AxesOf(program.Operator)}
	var err error
	b.static, err = condition.NewStatic(b.made.Scope)
	b.fail(err)
}

func (b *Builder) duration(field text, otherwise time.Duration) time.Duration {
	if field.Line == 0 {
		return otherwise
	}
	parsed, err := time.ParseDuration(field.Value)
	if err != nil || parsed < 0 {
		b.failf(b.at(field), "%q is not a duration; write it like 15s or 2m", field.Value)
	}
	return parsed
}
