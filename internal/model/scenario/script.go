package scenario

import (
	"encoding/json"
	"regexp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// Script is what one cell does. It holds neither the cell's versions nor the table
// of known behaviour, so the code that finds an outcome can be swayed by neither.
type Script struct {
	// Programs defines the Axes that the script needs. Both are the same for all scripts of a scenario.
	Programs program.Catalog `json:"-"`
	Axes     []string        `json:"-"`
	// Calls are those in its conditions.
	Calls   []condition.Call `json:"-"`
	Scope   condition.Scope
	Install map[string]Install
	// Earlier maps each axis that a step upgrades to the release on which the cell starts.
	Earlier map[string]string
	// Via holds, for an axis that is upgraded several times, the release that each later step starts from.
	Via map[string][]string `json:",omitempty"`
	// StandIns are what the scenario itself does in place of the real thing.
	StandIns   []string
	Cluster    Cluster
	Simulation clusters.Simulation
	// Assumptions are those that the scenario states under simulate.assume.
	Assumptions []program.Assumption `json:",omitempty"`
	// TerraformFiles maps paths in the working folder to their content.
	TerraformFiles map[string][]byte
	Steps          []Step
	Judge          Judge
	// Tests are the conditions under which steps are taken or left out.
	Tests []Test
	// Draft is set when the scenario was guessed from a report.
	Draft *Draft
	// Proxied is set if the operators reach the API server through the harness, which can then disturb them.
	Proxied bool `json:"-"`

	// addOnStages is the number of stages, at the start of the list, that add-ons bring.
	addOnStages int
}

// Fingerprint is equal for scripts that install and do the same.
func (s *Script) Fingerprint() string {
	encoded, _ := json.Marshal(s) // A script is made from JSON values.
	return string(encoded)
}

// Preconditions lists the expression of each require step.
func (s *Script) Preconditions() (sources []string) {
	for _, step := range s.Steps {
		if step.Require != nil {
			sources = append(sources, step.Require.CEL)
		}
	}
	return sources
}

// Manifests lists the objects of all steps.
func (s *Script) Manifests() (all []Manifest) {
	for _, step := range s.Steps {
		all = append(all, step.Sent()...)
	}
	return all
}

// NeedsCollector reports whether the garbage collector must know the operators' kinds from the first step on.
func (s *Script) NeedsCollector() bool {
	return s.Proxied || slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Verb == "delete" })
}

// Patched reports whether the script changes what a release installs.
func (s *Script) Patched() bool {
	for _, install := range s.Install {
		if len(install.Patches) > 0 {
			return true
		}
	}
	return false
}

// Install adjusts how a program is installed.
type Install struct {
	// Values are Helm values, later ones over earlier ones.
	Values  []map[string]any
	Patches []InstallPatch
	// AddOns are charts of the operator's add-ons.
	AddOns []string
	Env    []Variable
	// MayCrashWith matches the log of a crash after which the cell goes on. When nil there is none.
	MayCrashWith *regexp.Regexp
}

// Variable is part of a program's environment.
type Variable struct{ Name, Value string }

// InstallPatch changes an object of a chart before it is installed.
type InstallPatch struct {
	// StandIn is how results name the change.
	StandIn string
	Patch
}

// Step is one step of a script.
type Step struct {
	Place yamlfile.Place
	// Index is its place among the steps of the file.
	Index int
	Verb  string
	// Summary is a few words for progress and the timeline.
	Summary string
	Action  Action `json:"-"`
	// Lasting is set if deleting what the step made does not undo it.
	Lasting bool
	// OnlyDeletes is set if the step asks for no rollout, so that whatever replaces an object afterwards is a recreation.
	OnlyDeletes bool
	Milestone   timeline.Milestone
	Reach       Reach

	// A verb sets those of these that describe it. Lint, the node's rules and the check for consent see only what is here.
	Apply     []Manifest `json:"-"`
	Patch     *Patch
	Terraform *TerraformStep
	Command   *Command
	Require   *Requirement
}

// MarshalJSON makes what a step sends part of its script's fingerprint.
func (s Step) MarshalJSON() ([]byte, error) {
	type fields Step
	return json.Marshal([]any{fields(s), s.Action.Sends()})
}

// Action is what a verb has made of a step.
type Action interface {
	// Sends has the same JSON form for actions that do the same to a cluster.
	Sends() any
}

// Test is the "if" of a step.
type Test struct {
	CEL   string
	Place yamlfile.Place
}

// Manifest is one object of a file.
type Manifest struct {
	Place  yamlfile.Place
	Object *unstructured.Unstructured
}

// Target names an object.
type Target struct{ Kind, Name string }

// Patch changes an object.
type Patch struct {
	Target
	Subresource string
	Operations  []jsonpatch.Operation
}

// What a terraform step can run.
const (
	RunApply    = "apply"
	RunPlan     = "plan"
	RunImport   = "import"
	RunConverge = "converge"
)

// TerraformStep is one Terraform command, or for RunConverge applies and plans until a plan is empty.
type TerraformStep struct {
	Run, Name string
	// Vars are the scenario's, with those of this step and all earlier ones on top.
	Vars map[string]any
	// VarPlaces says where each was set.
	VarPlaces   map[string]yamlfile.Place
	Targets     []string
	Address, ID string
	// MayFailWith matches the errors after which the cell goes on. When nil there are none.
	MayFailWith *regexp.Regexp
	// Record maps names to expressions that are evaluated after each apply.
	Record map[string]string
}

// Requirement is a precondition.
type Requirement struct {
	That, CEL string
	Within    time.Duration
	// Place is that of CEL.
	Place yamlfile.Place
}

// Judge tells the bug from healthy behaviour.
type Judge struct {
	Healthy  Condition
	Symptoms []Condition
	Within   time.Duration
}

// All lists healthy behaviour first, and then the symptoms in their order.
func (j Judge) All() []Condition { return append([]Condition{j.Healthy}, j.Symptoms...) }

// Condition is healthy behaviour or one symptom.
type Condition struct {
	Name string
	CEL  string
	// Place is that of CEL.
	Place yamlfile.Place
	// Hold is the least time for which CEL must stay true.
	Hold time.Duration
	// Rising is a count that must grow once more after the hold, if it is set.
	Rising string
	// Say is the sentence of evidence, with placeholders.
	Say string
}
