package scenario

import (
	"regexp"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// StepBuilder gives a verb what it needs to build one step of one script. Its errors name the file and the line.
type StepBuilder struct {
	// Place is that of the step.
	Place yamlfile.Place
	of    *builder
}

// At is the place of a field.
func (b StepBuilder) At(field yamlfile.Text) yamlfile.Place { return b.of.at(field) }

// Text fills in the placeholders of a field.
func (b StepBuilder) Text(field yamlfile.Text) (string, error) {
	return fillText(b.At(field), field.Value, b.of.static)
}

// Within reads how long something may take, which is a minute if the field was left out.
func (b StepBuilder) Within(field yamlfile.Text) (time.Duration, error) {
	return b.of.duration(field, defaultWithin)
}

// Manifests reads the objects of a file.
func (b StepBuilder) Manifests(file yamlfile.Text) ([]Manifest, error) { return b.of.manifests(file) }

// Target reads the name of an object.
func (b StepBuilder) Target(format TargetFormat) (Target, error) {
	return buildTarget(b.Place, format, b.of.static)
}

// Patch reads a change to an object.
func (b StepBuilder) Patch(format PatchFormat) (Patch, error) {
	return buildPatch(b.Place, format, b.of.static)
}

// CheckCEL compiles an expression that is evaluated while the cell runs.
func (b StepBuilder) CheckCEL(field yamlfile.Text, wanted condition.Type) error {
	return b.of.checkCEL(field, wanted)
}

// ErrorPattern reads a regular expression for one specific error.
func (b StepBuilder) ErrorPattern(name string, field yamlfile.Text) (*regexp.Regexp, error) {
	return b.of.specificPattern(name, field)
}

// Axes lists the scenario's axes that have a role.
func (b StepBuilder) Axes(role program.Role) []string { return b.of.Programs.Among(b.of.Axes(), role) }

// SetVars sets Terraform variables for this step and those after it. It returns them all, and where each was set.
func (b StepBuilder) SetVars(vars yamlfile.Entries[yaml.Node]) (map[string]any, map[string]yamlfile.Place, error) {
	err := b.of.setVars(vars)
	return b.of.vars, b.of.varPlaces, err
}

// NameResult lets later conditions read the step's result.
func (b StepBuilder) NameResult(name string) {
	b.of.made.Scope.TerraformSteps = append(b.of.made.Scope.TerraformSteps, name)
	b.of.live.AllowTerraform(name)
}

// StartOn makes the cell start on an earlier release of an axis.
func (b StepBuilder) StartOn(axis string, release version.Version) error {
	made := &b.of.made
	// Steps for other versions are built together, so there it is no mistake.
	if _, twice := made.Earlier[axis]; twice && !b.of.allVersions {
		return b.Place.Errorf("%s is upgraded twice; a cell starts on one release and ends on its own", axis)
	}
	if made.Earlier == nil {
		made.Earlier = map[string]string{}
	}
	made.Earlier[axis] = release.String()
	return nil
}

// UseProxy has the operators reach the API server through the harness.
func (b StepBuilder) UseProxy() { b.of.made.Proxied = true }
