package condition

import (
	"cmp"
	"regexp"
	"slices"
)

// This file holds the CEL functions that read what steps and programs have put out.

// CommandResult is what command() gives.
type CommandResult struct {
	OK       bool   `json:"ok"`
	ExitCode int    `json:"exitCode"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	// Output is Stdout and then Stderr.
	Output   string   `json:"output"`
	Warnings []string `json:"warnings"`
}

// commandFunction gives the result of a named kubectl or helm step.
var commandFunction = Function{
	Name: "command", Takes: CommandName, Gives: StepResult,
	call: func(environment Environment, given arguments) (any, error) {
		result, err := environment.Command(given.first)
		if err != nil {
			return nil, err
		}
		return Plain(result), nil
	},
	check: func(scope Scope, call Call) error {
		return call.firstAmong("earlier kubectl or helm step", scope.Commands)
	},
}

// terraformFunction gives the result of a named terraform step.
var terraformFunction = Function{
	Name: "terraform", Takes: StepName, Gives: StepResult,
	call: func(environment Environment, given arguments) (any, error) {
		result, err := environment.Terraform(given.first)
		if err != nil {
			return nil, err
		}
		return Decode(result)
	},
	check: func(scope Scope, call Call) error {
		return call.firstAmong("earlier terraform step", scope.TerraformSteps)
	},
}

// Warning is an item of warnings().
type Warning struct {
	Text string `json:"text"`
	// Step is the summary of the one that got it.
	Step string `json:"step"`
}

// warningsFunction lists those that the API server gave to the steps.
var warningsFunction = Function{
	Name: "warnings", Takes: Nothing, Gives: Warnings,
	call: func(environment Environment, _ arguments) (any, error) {
		return asJSON(environment.Warnings())
	},
}

// Event is an item of events(). Kind, Namespace and Name are those of the object that it is about.
type Event struct {
	Reason    string `json:"reason"`
	Message   string `json:"message"`
	Type      string `json:"type"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Count     int    `json:"count"`
}

// eventsFunction lists the Events since the first step.
var eventsFunction = Function{
	Name: "events", Takes: Nothing, Gives: Events,
	call: func(environment Environment, _ arguments) (any, error) {
		events, err := environment.ClusterEvents()
		if err != nil {
			return nil, err
		}
		return asJSON(events)
	},
}

// logLinesFunction gives the lines of a program's log that match a pattern.
var logLinesFunction = Function{
	Name: "logLines", Takes: ProgramAndPattern, Gives: Lines, Needs: ProgramLog,
	call: func(environment Environment, given arguments) (any, error) {
		return environment.LogLines(given.first, given.second)
	},
	check: func(scope Scope, call Call) error {
		_, err := regexp.Compile(call.Literals[1])
		return cmp.Or(call.firstAmong("program", slices.Concat(ControlPlane(), scope.Operators)), err)
	},
}

// ControlPlane lists the parts of Kubernetes whose logs a condition can read.
func ControlPlane() []string {
	return []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}
}

// crashedFunction tells whether an operator has ended in the way that the scenario allows, or a part of the control plane has crashed.
var crashedFunction = Function{
	Name: "crashed", Takes: Operator, Gives: Truth, Needs: ProgramLog,
	call: func(environment Environment, given arguments) (any, error) {
		return environment.Crashed(given.first)
	},
	check: func(scope Scope, call Call) error {
		return call.firstAmong("part of the control plane or operator with mayCrashWith", slices.Concat(scope.MayCrash, ControlPlane()))
	},
}
