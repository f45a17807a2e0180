package step

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	tfjson "github.com/hashicorp/terraform-json"
	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/cell/terraform"
	"github.com/kuberepro/kuberepro/internal/evidence/explain"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

type terraformFormat struct {
	Run         yamlfile.Text                   `yaml:"run" doc:"'apply', 'plan', 'import' or 'converge', which applies until the plan is empty, at most 4 times."`
	Name        yamlfile.Text                   `yaml:"name" doc:"The name by which conditions read the result, with 'terraform()'."`
	Vars        yamlfile.Entries[yaml.Node]     `yaml:"vars" doc:"Variables for this step and those after it."`
	Targets     yamlfile.Texts                  `yaml:"targets" doc:"Addresses to pass as '-target'."`
	Address     yamlfile.Text                   `yaml:"address" doc:"The resource into which an import imports."`
	ID          yamlfile.Text                   `yaml:"id" doc:"What an import imports."`
	MayFailWith yamlfile.Text                   `yaml:"mayFailWith" doc:"A regular expression for the errors after which the cell goes on. To allow a provider's panic, start it with '^panic: '."`
	Record      yamlfile.Entries[yamlfile.Text] `yaml:"record" doc:"Names, each with an expression that is evaluated after every apply."`
}

func buildTerraform(b *scenario.Builder, format terraformFormat) scenario.Step {
	if len(b.AxesOf(program.CLI)) == 0 {
		b.Failf(`a terraform step needs "terraform" under needs`)
		return scenario.Step{}
	}
	run := b.OneOf("run", format.Run, []string{scenario.RunApply, scenario.RunPlan, scenario.RunImport, scenario.RunConverge})
	switch imports := run == scenario.RunImport; {
	case imports != (format.Address.Value != "") || imports != (format.ID.Value != "") || imports && format.Targets != nil:
		b.Failf("import takes address and id, and the other runs take targets")
	case format.Record != nil && run != scenario.RunApply && run != scenario.RunConverge:
		b.Failf("record is evaluated after an apply; move it to an apply or converge step")
	}
	command := scenario.TerraformStep{Run: run, Targets: format.Targets.Values(), Address: format.Address.Value, ID: b.Text(format.ID)}
	vars, places := b.SetVars(format.Vars)
	command.Vars = vars
	step := scenario.Step{Summary: "terraform " + run, Lasting: true, Terraform: &command, Action: action{command, runTerraform}}
	// The action has its copy by now, so the fields below do not count as sent.
	command.Name, command.VarPlaces, command.Record = format.Name.Value, places, map[string]string{}
	command.MayFailWith = b.ErrorPattern("mayFailWith", format.MayFailWith)
	for _, entry := range format.Record {
		b.CheckCEL(entry.Value, condition.Anything)
		command.Record[entry.Key.Value] = entry.Value.Value
	}
	if command.Name != "" {
		b.NameResult(command.Name)
	}
	if run == scenario.RunApply {
		step.Milestone = timeline.TerraformApply
	}
	return step
}

const (
	// maxApplies is where a converge step gives up.
	maxApplies = 4
	// terraformLimit is past the Kubernetes provider's longest default timeout.
	terraformLimit = 15 * time.Minute
)

// terraformResult is what terraform('name') gives a condition.
// The fields about a plan are left out when there was none, so that reading them is an error and not "false".
type terraformResult struct {
	OK       bool     `json:"ok"`
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
	Applies  int      `json:"applies"`
	// Recorded holds the step's record expressions after each apply.
	Recorded  []map[string]any           `json:"recorded"`
	State     map[string]json.RawMessage `json:"state"`
	Actions   map[string]string          `json:"actions,omitzero"`
	PlanEmpty *bool                      `json:"planEmpty,omitempty"`
	Pending   *[]string                  `json:"pending,omitempty"`
	Plan      *tfjson.Plan               `json:"plan,omitempty"`

	step scenario.Step
}

// round names one apply or plan of a converge step. Each step counts from 1, as its conditions do, so the name says which step.
func (t *terraformResult) round(command string, number int) string {
	if name := t.step.Terraform.Name; name != "" {
		return fmt.Sprintf("terraform %s %d of step %q", command, number, name)
	}
	return fmt.Sprintf("terraform %s %d of step %d", command, number, t.step.Index+1)
}

func (t *terraformResult) add(diagnostics terraform.Diagnostics) {
	t.Errors = append(t.Errors, diagnostics.Errors...)
	t.Warnings = append(t.Warnings, diagnostics.Warnings...)
	t.OK = len(t.Errors) == 0
}

// takePanic makes a provider's panic the step's only error, if mayFailWith asks for a panic by name.
func (t *terraformResult) takePanic(err error) error {
	crash, is := errors.AsType[terraform.PanicError](err)
	if expected := t.step.Terraform.MayFailWith; !is || expected == nil || !strings.HasPrefix(expected.String(), "^panic: ") {
		return err
	}
	t.OK, t.Errors = false, []string{string(crash)}
	return nil
}

func runTerraform(ctx context.Context, c *Cell, step scenario.Step) error {
	ctx, cancel := context.WithTimeout(ctx, terraformLimit)
	defer cancel()
	command := step.Terraform
	result := &terraformResult{Errors: []string{}, Warnings: []string{}, Recorded: []map[string]any{}, step: step}
	if err := c.Stack.Workspace.SetVars(command.Vars); err != nil {
		return err
	}
	run := map[string]func(context.Context, *scenario.TerraformStep, *terraformResult) error{
		scenario.RunApply: c.terraformApply, scenario.RunPlan: c.terraformPlan,
		scenario.RunImport: c.terraformImport, scenario.RunConverge: c.terraformConverge,
	}[command.Run]
	if err := result.takePanic(run(ctx, command, result)); err != nil {
		return fmt.Errorf("%s: %w", step.Place, err)
	}
	for _, complaint := range result.Errors {
		if command.MayFailWith == nil || !command.MayFailWith.MatchString(complaint) {
			return outcome.Undecided(step.Place.Errorf("%s failed in a way that the scenario does not expect: %s", step.Summary, complaint))
		}
	}
	var err error
	result.State, err = c.Stack.Workspace.State()
	if err == nil {
		c.Observer.Results[command.Name], err = json.Marshal(result)
	}
	return err
}

func (c *Cell) terraformImport(ctx context.Context, command *scenario.TerraformStep, result *terraformResult) error {
	c.recordPlainTerraform(command, "import")
	diagnostics, err := c.Stack.Workspace.Import(ctx, command.Address, command.ID)
	result.add(diagnostics)
	return err
}

func (c *Cell) terraformApply(ctx context.Context, command *scenario.TerraformStep, result *terraformResult) error {
	c.recordPlainTerraform(command, "apply")
	if c.Stack.Existing {
		// An apply would stop at the same errors, since it plans first.
		if refusal, err := c.checkTerraformStaysInside(ctx, command); err != nil || len(refusal.Errors) > 0 {
			result.add(refusal)
			result.Applies++
			return err
		}
	}
	diagnostics, err := c.Stack.Workspace.Apply(ctx, command.Targets)
	result.add(diagnostics)
	result.Applies++
	if err != nil || !result.OK {
		return err
	}
	if err := c.Observer.Refresh(ctx); err != nil {
		return err
	}
	recorded := map[string]any{}
	for name, expression := range command.Record {
		recorded[name], err = c.Observer.Evaluator.Value(ctx, expression)
		if err != nil {
			return outcome.Undecided(fmt.Errorf("cannot record %s after apply %d: %w", name, result.Applies, err))
		}
	}
	result.Recorded = append(result.Recorded, recorded)
	return nil
}

func (c *Cell) terraformPlan(ctx context.Context, command *scenario.TerraformStep, result *terraformResult) error {
	c.recordPlainTerraform(command, "plan")
	plan, diagnostics, err := c.Stack.Workspace.Plan(ctx, command.Targets)
	result.add(diagnostics)
	if err == nil && result.OK {
		result.PlanEmpty, result.Pending, result.Plan = &plan.Empty, new(append([]string{}, plan.Pending...)), plan.JSON
		result.Actions = plan.Actions
		if result.Applies > 0 {
			c.Plans = append(c.Plans, explain.Plan{Step: result.round("plan", result.Applies), JSON: plan.JSON, StepIndex: result.step.Index})
		}
	}
	return err
}

func (c *Cell) terraformConverge(ctx context.Context, command *scenario.TerraformStep, result *terraformResult) error {
	for result.Applies < maxApplies {
		c.announce(result.round("apply", result.Applies+1), timeline.TerraformApply)
		if err := c.terraformApply(ctx, command, result); err != nil || !result.OK {
			return err
		}
		c.announce(result.round("plan", result.Applies), "")
		if err := c.terraformPlan(ctx, command, result); err != nil || !result.OK || *result.PlanEmpty {
			return err
		}
	}
	return nil
}

// recordPlainTerraform adds a command to the plain ones.
func (c *Cell) recordPlainTerraform(step *scenario.TerraformStep, command string) {
	words := []string{"terraform", "-chdir=terraform", command}
	for _, name := range slices.Sorted(maps.Keys(step.Vars)) {
		value, isText := step.Vars[name].(string)
		if !isText {
			encoded, _ := json.Marshal(step.Vars[name])
			value = string(encoded)
		}
		words = append(words, "-var="+name+"="+value)
	}
	for _, target := range step.Targets {
		words = append(words, "-target="+target)
	}
	c.Plain.Run(append(words, map[string][]string{"apply": {"-auto-approve"}, "import": {step.Address, step.ID}}[command]...)...)
}
