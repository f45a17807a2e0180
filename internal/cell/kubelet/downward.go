package kubelet

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/kubectl/pkg/util/fieldpath"
	"k8s.io/kubectl/pkg/util/resource"
)

// downward reads a field of the pod, or a resource of a container. If it is unknown, a field is set to "" and a resource is left unset.
func (r Resolver) downward(field *corev1.ObjectFieldSelector, resourceValue *corev1.ResourceFieldSelector, container corev1.Container, user string) (value string, set bool) {
	known := false
	if field != nil {
		value, known = r.field(field.FieldPath)
	} else if resourceValue != nil {
		value, known = r.resourceValue(resourceValue, container)
	}
	if !known {
		r.StandIn("without a value for its " + user)
		return "", field != nil
	}
	return value, true
}

func (r Resolver) field(path string) (value string, known bool) {
	if value, err := fieldpath.ExtractFieldPathAsString(r.Pod, path); err == nil {
		// A pod that is only a description has no name or UID, but a label or an annotation may be empty.
		return value, value != "" || strings.HasPrefix(path, "metadata.labels") || strings.HasPrefix(path, "metadata.annotations")
	}
	value = map[string]string{
		"spec.nodeName": r.Pod.Spec.NodeName, "spec.serviceAccountName": r.Pod.Spec.ServiceAccountName,
		"status.podIP": r.Pod.Status.PodIP, "status.podIPs": r.Pod.Status.PodIP,
		"status.hostIP": r.Pod.Status.HostIP, "status.hostIPs": r.Pod.Status.HostIP,
	}[path]
	return value, value != ""
}

// resourceValue returns a request or a limit. A limit that is not set is unknown, since a kubelet would give the size of its node.
func (r Resolver) resourceValue(selector *corev1.ResourceFieldSelector, container corev1.Container) (value string, known bool) {
	for _, other := range slices.Concat(r.Pod.Spec.InitContainers, r.Pod.Spec.Containers) {
		if other.Name == selector.ContainerName {
			container = other
		}
	}
	value, err := resource.ExtractContainerResourceValue(selector, &container)
	return value, err == nil && (value != "0" || !strings.HasPrefix(selector.Resource, "limits."))
}
