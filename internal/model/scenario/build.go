package scenario

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
	"github.com/kuberepro/kuberepro/reports"
)

var validValueName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// builder makes the script of one variant, or of its control.
type builder struct {
	*Scenario
	of variant
	// role is the variant's name, or "control".
	role        string
	subfolder   string
	namespace   string
	runs        func(when) bool
	allVersions bool

	made Script
	// static fills in placeholders, and live checks conditions.
	static, live *condition.Evaluator
	vars         map[string]any
	varPlaces    map[string]yamlfile.Place
}

func (b *builder) script() (*Script, error) {
	for _, part := range []func() error{b.buildScope, b.buildInstall, b.buildCluster, b.buildSimulation, b.buildTerraform, b.buildSteps, b.buildDraft} {
		if err := part(); err != nil {
			return nil, err
		}
	}
	b.made.Programs = b.Programs
	b.made.Axes = b.Axes()
	b.made.Calls = b.live.Calls()
	if b.allVersions {
		maps.Copy(b.used, b.static.Used())
		maps.Copy(b.used, b.live.Used())
	}
	b.made.StandIns = slices.Concat(b.format.StandIns, b.of.format.StandIns).Values()
	return &b.made, nil
}

func (b *builder) buildScope() (err error) {
	overrides := b.of.format.Values
	if b.role == reports.ControlVariant {
		overrides = b.format.Control.Values
	}
	values, nodes := map[string]any{}, map[string]*yaml.Node{}
	for i, entry := range slices.Concat(b.format.Values, b.of.format.Shared, overrides) {
		name := entry.Key.Value
		if nodes[name] == nil && i >= len(b.format.Values) {
			// A misspelt override would silently leave the trigger out, or in.
			return b.at(entry.Key).Errorf("%w; every value needs a default under the top-level \"values:\"", suggest.Unknown("value", name, b.format.Values.Keys()))
		}
		if !validValueName.MatchString(name) {
			return b.at(entry.Key).Errorf("CEL cannot refer to a value named %q; use letters, digits and underscores", name)
		}
		values[name], err = plainValue(b.atLine(0).File, &entry.Value, nil)
		if err != nil {
			return err
		}
		nodes[name] = &entry.Value
	}
	typed := map[string]string{}
	for name, node := range nodes {
		noteTyped(typed, "values."+name, node)
	}
	b.made.Scope = condition.Scope{Values: values, Typed: typed, Mixed: b.mixed, Namespace: cmp.Or(b.namespace, Namespace), Operators: b.operators()}
	b.static, err = condition.NewStatic(b.made.Scope)
	return err
}

func (b *builder) buildTerraform() error {
	if !b.Uses(program.Terraform) {
		return nil
	}
	dir, err := fillText(b.at(b.format.Terraform.Dir), cmp.Or(b.format.Terraform.Dir.Value, "."), b.static)
	if err != nil {
		return err
	}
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
			if err != nil {
				return err
			}
			b.made.TerraformFiles[name] = content
		}
	}
	if !configured {
		return b.at(b.format.Terraform.Dir).Errorf("%s holds no .tf file; add one, or name its folder under terraform.dir", b.folder.display(dir))
	}
	return b.setVars(b.format.Terraform.Vars)
}

// setVars makes a new map each time, since earlier steps keep the old one.
func (b *builder) setVars(format data) (err error) {
	vars := map[string]any{}
	places := map[string]yamlfile.Place{}
	maps.Copy(vars, b.vars)
	maps.Copy(places, b.varPlaces)
	for _, entry := range format {
		vars[entry.Key.Value], err = plainValue(b.atLine(0).File, b.asTyped(&entry.Value), b.static)
		if err != nil {
			return err
		}
		places[entry.Key.Value] = b.at(entry.Key)
	}
	b.vars, b.varPlaces = vars, places
	return nil
}

func (b *builder) duration(t text, otherwise time.Duration) (time.Duration, error) {
	if t.Line == 0 {
		return otherwise, nil
	}
	parsed, err := time.ParseDuration(t.Value)
	if err != nil || parsed < 0 {
		return 0, b.at(t).Errorf("%q is not a duration; write it like 15s or 2m", t.Value)
	}
	return parsed, nil
}
