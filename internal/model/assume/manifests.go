package assume

import (
	"cmp"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// FromManifests returns the cell that the manifests of a script and of its control show. The control may be nil.
// Pods that Helm, Terraform or an operator makes show only in a run.
func FromManifests(script, control *scenario.Script) Cell {
	cell := Cell{Script: script, Containers: Cluster{}.Containers(templates(script))}
	if len(cell.Containers) > 0 && control != nil {
		cell.Control = Cluster{}.Containers(templates(control))
	}
	return cell
}

// templates returns the pods that the manifests of a script ask for at once.
func templates(script *scenario.Script) (pods []Pod) {
	template := []string{"spec", "template", "spec"}
	paths := map[string][]string{
		"Pod": {"spec"}, "Deployment.apps": template, "StatefulSet.apps": template, "DaemonSet.apps": template, "ReplicaSet.apps": template, "Job.batch": template,
	}
	for _, step := range script.Steps {
		if step.Command != nil && (step.Command.MayFail || step.Command.OnlyReads || step.Command.Value("dry-run") != "") {
			continue
		}
		for _, manifest := range step.Sent() {
			sent := manifest.Object
			path := paths[sent.GroupVersionKind().GroupKind().String()]
			spec, _, _ := unstructured.NestedFieldNoCopy(sent.Object, path...)
			if top := object(sent.Object["spec"]); path != nil && top["replicas"] != int64(0) && top["suspend"] != true {
				name := cmp.Or(sent.GetName(), sent.GetGenerateName())
				if len(path) > 1 {
					name = "of " + sent.GetKind() + " " + name
				}
				pods = append(pods, Pod{Name: name, Spec: object(spec)})
			}
		}
	}
	return pods
}
