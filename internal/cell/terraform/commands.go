package terraform

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-exec/tfexec"
	tfjson "github.com/hashicorp/terraform-json"

	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

// Diagnostics are Terraform's complaints, each as "summary: detail".
type Diagnostics struct {
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
}

// Plan is what a plan still wants.
type Plan struct {
	Empty bool
	// Pending lists the addresses of the resources that would change.
	Pending []string
	// Actions maps those addresses to create, update, replace or delete.
	Actions map[string]string
	JSON    *tfjson.Plan
}

// SetVars sets the input variables of the commands that follow.
func (w *Workspace) SetVars(vars map[string]any) error {
	w.noteSensitiveVariables(vars)
	w.noteSensitiveState()
	encoded, err := json.Marshal(vars)
	if err != nil {
		return err
	}
	return os.WriteFile(w.path("vars.tfvars.json"), encoded, 0o600)
}

func (w *Workspace) varFile() *tfexec.VarFileOption {
	return tfexec.VarFile(w.path("vars.tfvars.json"))
}

// Apply returns an error only when Terraform broke down. Errors that it reported are in the diagnostics.
func (w *Workspace) Apply(ctx context.Context, targets []string) (Diagnostics, error) {
	options := []tfexec.ApplyOption{w.varFile()}
	for _, target := range targets {
		options = append(options, tfexec.Target(target))
	}
	return w.diagnose("apply", targets, func(out io.Writer) error { return w.cli.ApplyJSON(ctx, out, options...) })
}

// Plan plans, and keeps the JSON plan beside the logs. The plan is meaningless if the diagnostics hold errors.
func (w *Workspace) Plan(ctx context.Context, targets []string) (Plan, Diagnostics, error) {
	options := []tfexec.PlanOption{w.varFile(), tfexec.Out(w.path("plan"))}
	for _, target := range targets {
		options = append(options, tfexec.Target(target))
	}
	changes := false
	diagnostics, err := w.diagnose("plan", targets, func(out io.Writer) (err error) {
		changes, err = w.cli.PlanJSON(ctx, out, options...)
		return err
	})
	if err != nil || len(diagnostics.Errors) > 0 {
		return Plan{}, diagnostics, err
	}
	w.plans++
	saved, err := os.Create(filepath.Join(w.setup.LogDir, fmt.Sprintf("terraform-plan-%d.json", w.plans)))
	if err != nil {
		return Plan{}, diagnostics, err
	}
	w.cli.SetStdout(saved)
	plan := Plan{Empty: !changes, Actions: map[string]string{}}
	plan.JSON, err = w.cli.ShowPlanFile(ctx, w.path("plan"))
	err = errors.Join(err, saved.Close())
	if err != nil {
		return Plan{}, diagnostics, fmt.Errorf("terraform show: %w", err)
	}
	for _, resource := range plan.JSON.ResourceChanges {
		w.noteMasked([]any{resource.Change.Before, resource.Change.After}, []any{resource.Change.BeforeSensitive, resource.Change.AfterSensitive})
		if actions := resource.Change.Actions; !actions.NoOp() && !actions.Read() {
			plan.Pending = append(plan.Pending, resource.Address)
			plan.Actions[resource.Address] = string(actions[0])
			if actions.Replace() {
				plan.Actions[resource.Address] = "replace"
			}
		}
	}
	return plan, diagnostics, nil
}

// Import adopts an existing object. The command has no JSON output, so its text is the one diagnostic.
func (w *Workspace) Import(ctx context.Context, address, id string) (Diagnostics, error) {
	w.cli.SetStdout(w.log)
	err := w.cli.Import(ctx, address, id, w.varFile())
	if err == nil {
		return Diagnostics{}, nil
	}
	if _, complaint, found := strings.Cut(err.Error(), "Error: "); found && exitedWithError(err) {
		diagnostics := Diagnostics{Errors: []string{printable.Line(complaint)}}
		return diagnostics, providerDeath(diagnostics)
	}
	return Diagnostics{}, fmt.Errorf("terraform import: %w", err)
}

func (w *Workspace) diagnose(command string, targets []string, run func(out io.Writer) error) (Diagnostics, error) {
	var output bytes.Buffer
	err := run(io.MultiWriter(&output, w.log))
	diagnostics := parseDiagnostics(output.Bytes())
	if err != nil && (len(diagnostics.Errors) == 0 || !exitedWithError(err)) {
		return diagnostics, fmt.Errorf("terraform %s: %w", command, err)
	}
	if match := providerPanic.FindStringSubmatch(fmt.Sprint(err)); match != nil {
		return diagnostics, PanicError(match[1])
	}
	if err == nil {
		diagnostics.Errors = append(diagnostics.Errors, unmatchedTargets(output.Bytes(), targets)...)
	}
	return diagnostics, providerDeath(diagnostics)
}

// PanicError is the first line of a provider's panic.
type PanicError string

func (e PanicError) Error() string { return "the provider died: " + string(e) }

var providerPanic = regexp.MustCompile(`Stack trace from the \S+ plugin:\s+(panic: .*)`)

// unmatchedTargets returns an error for each of the targets that match no resource. Terraform accepts them, does nothing, and plans nothing.
func unmatchedTargets(output []byte, targets []string) []string {
	idle := slices.Clone(targets)
	for line := range bytes.Lines(output) {
		var message struct {
			Hook, Change struct{ Resource struct{ Addr string } }
		}
		if json.Unmarshal(line, &message) != nil {
			continue
		}
		address := cmp.Or(message.Hook.Resource.Addr, message.Change.Resource.Addr)
		idle = slices.DeleteFunc(idle, func(target string) bool {
			return address == target || strings.HasPrefix(address, target+".") || strings.HasPrefix(address, target+"[")
		})
	}
	for i, target := range idle {
		idle[i] = "the target " + target + " matches no resource"
	}
	return idle
}

func exitedWithError(err error) bool {
	exit, is := errors.AsType[*exec.ExitError](err)
	return is && exit.ExitCode() == 1
}

// providerDeath returns an error if a provider died or never started, and nil if it only refused something.
func providerDeath(diagnostics Diagnostics) error {
	for _, complaint := range diagnostics.Errors {
		if strings.HasPrefix(complaint, "Plugin did not respond") || strings.HasPrefix(complaint, "Failed to load plugin schemas") {
			return fmt.Errorf("the provider died: %s", complaint)
		}
	}
	return nil
}

func parseDiagnostics(output []byte) Diagnostics {
	var diagnostics Diagnostics
	for line := range bytes.Lines(output) {
		var message struct{ Diagnostic *tfjson.Diagnostic }
		if json.Unmarshal(line, &message) != nil || message.Diagnostic == nil {
			continue
		}
		text := strings.TrimSuffix(printable.Line(message.Diagnostic.Summary+": "+message.Diagnostic.Detail), ":")
		if message.Diagnostic.Severity == tfjson.DiagnosticSeverityError {
			diagnostics.Errors = append(diagnostics.Errors, text)
		} else {
			diagnostics.Warnings = append(diagnostics.Warnings, text)
		}
	}
	return diagnostics
}
