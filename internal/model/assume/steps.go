package assume

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// noteStep counts a command that waits for pods or shows them. It reads the node if its result can decide the verdict.
func (r *nodeReads) noteStep(step scenario.Step) {
	if step.Terraform != nil && acceptsTimeOut(step.Terraform.MayFailWith) {
		r.use = reads
	}
	if step.Command == nil {
		return
	}
	if step.Command.ReachesContainer() {
		r.use = reads
	}
	kinds := kindsIn(step.Command.Line)
	if !followsPods(step.Command.Line, kinds) {
		return
	}
	// No node decides whether a workload can be printed, unless a template picks from it.
	line := step.Command.Line
	prints := line.Tool == program.Kubectl && (line.Subcommand == "get" || line.Subcommand == "describe") && !strings.Contains(line.Value("output"), "=") && line.Value("template") == ""
	if prints && !slices.ContainsFunc(kinds, fedByNode) && !r.mentions("stdout", "output") && len(kinds) > 0 {
		return
	}
	r.use = max(r.use, awaits)
	r.kinds = append(r.kinds, kinds...)
	if step.Command.MayFail || slices.Contains(r.commands, step.Command.Name) && step.Command.OnlyReads || slices.Contains(r.commands, "") {
		r.use = reads
	}
}

// kindsIn lists the kinds in the first operand of kubectl, and in the others that are written KIND/NAME.
func kindsIn(line command.Line) (kinds []string) {
	for i, operand := range line.Operands {
		if written, _, named := strings.Cut(operand, "/"); line.Tool == program.Kubectl && (named || i == 0) {
			for kind := range strings.SplitSeq(written, ",") {
				kinds = append(kinds, kindOf(kind))
			}
		}
	}
	return kinds
}

// followsPods reports whether a command may wait for pods, or print what a node has written.
func followsPods(line command.Line, kinds []string) bool {
	has := func(names ...string) bool {
		return slices.ContainsFunc(line.Flags, func(flag command.Flag) bool {
			return slices.Contains(names, flag.Name) && flag.Value != "false" && flag.Value != "hookOnly"
		})
	}
	switch line.Tool + " " + line.Subcommand {
	case "kubectl get":
		format, template, _ := strings.Cut(line.Value("output"), "=")
		template += line.Value("template")
		picksSpec := format == "name" || (strings.Contains(template, "spec.") || strings.Contains(template, "metadata.")) && !strings.Contains(template, "status")
		return slices.ContainsFunc(kinds, fedByNode) || !picksSpec && !withoutStatus(kinds)
	case "kubectl wait", "kubectl describe":
		return !withoutStatus(kinds)
	case "kubectl delete":
		return has("timeout") && !withoutStatus(kinds)
	case "kubectl rollout status", "kubectl drain", "kubectl events", "helm test", "helm status":
		return true
	}
	return line.Tool == program.Helm && has("wait", "wait-for-jobs", "atomic", "rollback-on-failure")
}

// withoutStatus is true only of common kinds that say nothing about pods.
func withoutStatus(kinds []string) bool {
	known := []string{"cm", "configmap", "secret", "sa", "serviceaccount", "role", "rolebinding", "clusterrole", "clusterrolebinding", "crd", "customresourcedefinition"}
	return len(kinds) > 0 && !slices.ContainsFunc(kinds, func(kind string) bool { return !slices.Contains(known, strings.TrimSuffix(kind, "s")) })
}

// acceptsTimeOut reports whether the errors that a Terraform step may fail with could include that of a wait for pods.
// Any other error ends the cell with no verdict.
func acceptsTimeOut(pattern *regexp.Regexp) bool {
	if pattern == nil {
		return false
	}
	const timeOuts = "Error: Waiting for rollout to finish: 1 replicas wanted; 0 replicas Ready\ntimed out waiting for the condition: context deadline exceeded\n" +
		"job: is not in complete state, is in failed state\ntimeout while waiting for state to become 'Running' (last state: 'Pending')\nhas a failed status"
	return pattern.MatchString(timeOuts) || slices.ContainsFunc([]string{"wait", "timeout", "timed", "deadline", "roll", "ready", "complete", "failed state", "backoff"}, func(word string) bool {
		return strings.Contains(strings.ToLower(pattern.String()), word)
	})
}

// mayAwaitHook is true of a Helm command whose failure is evidence, since Helm waits for the pods of hooks to end.
func mayAwaitHook(step scenario.Step) bool {
	return step.Command != nil && step.Command.Tool == program.Helm && step.Command.MayFail && !step.Command.OnlyReads
}
