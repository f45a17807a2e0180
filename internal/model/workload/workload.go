// Package workload lists the built-in kinds that run pods.
package workload

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Kind is Pod, or a built-in kind with a pod template.
type Kind struct {
	// Name is as in a manifest, and Resource as in the timeline: Deployment, deployments.apps.
	Name, Resource string
	// PodSpec is the path of the pod's spec.
	PodSpec []string
}

// Kinds lists them all, with Pod first.
func Kinds() []Kind {
	template := []string{"spec", "template", "spec"}
	return []Kind{
		{"Pod", "pods", []string{"spec"}},
		{"Deployment", "deployments.apps", template},
		{"StatefulSet", "statefulsets.apps", template},
		{"DaemonSet", "daemonsets.apps", template},
		{"ReplicaSet", "replicasets.apps", template},
		{"Job", "jobs.batch", template},
		{"CronJob", "cronjobs.batch", []string{"spec", "jobTemplate", "spec", "template", "spec"}},
	}
}

// Resources lists the resource of each kind, with pods first.
func Resources() (resources []string) {
	for _, kind := range Kinds() {
		resources = append(resources, kind.Resource)
	}
	return resources
}

// Is reports whether a kind, such as Deployment, is a workload.
func Is(kind string) bool {
	return slices.ContainsFunc(Kinds(), func(k Kind) bool { return k.Name == kind })
}

// PodSpec returns the spec of an object's pods, not copied. It is nil if the object is no workload, or has none.
func PodSpec(object map[string]any) map[string]any {
	for _, kind := range Kinds() {
		if object["kind"] == kind.Name {
			found, _, _ := unstructured.NestedFieldNoCopy(object, kind.PodSpec...)
			spec, _ := found.(map[string]any)
			return spec
		}
	}
	return nil
}
