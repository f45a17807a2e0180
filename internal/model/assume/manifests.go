package assume

import (
	"cmp"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/workload"
)

// FromManifests returns the cell that the manifests of a script and of its control show. The control may be nil.
// Pods that Helm, Terraform or an operator makes show only in a run.
func FromManifests(script, control *scenario.Script) Cell {
	cell := Cell{Script: script, Simulated: true, Containers: Cluster{}.Containers(templates(script))}
	if len(cell.Containers) > 0 && control != nil {
		cell.Control = Cluster{}.Containers(templates(control))
	}
	return cell
}

// templates returns the pods that the manifests of a script ask for at once.
func templates(script *scenario.Script) (pods []Pod) {
	for _, step := range script.Steps {
		if step.Command != nil && (step.Command.MayFail || step.Command.OnlyReads || step.Command.Value("dry-run") != "") {
			continue
		}
		for _, manifest := range step.Sent() {
			sent := manifest.Object
			spec, top := workload.PodSpec(sent.Object), object(sent.Object["spec"])
			if spec != nil && sent.GetKind() != "CronJob" && !strings.Contains(sent.GroupVersionKind().Group, ".") && top["replicas"] != int64(0) && top["suspend"] != true {
				name := cmp.Or(sent.GetName(), sent.GetGenerateName())
				if sent.GetKind() != "Pod" {
					name = "of " + sent.GetKind() + " " + name
				}
				pods = append(pods, Pod{Name: name, Spec: spec})
			}
		}
	}
	return pods
}
