package podlife

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/kuberepro/kuberepro/internal/model/podref"
)

// rootCA is in the token's volume. No pod waits for the controller manager to publish it.
const rootCA = "kube-root-ca.crt"

// missingForVariables returns the kubelet's message for the first ConfigMap, Secret or key that a container's variables lack, or "".
func (l *Life) missingForVariables(c corev1.Container) string {
	var refs []*podref.Ref
	for _, from := range c.EnvFrom {
		refs = append(refs, podref.OfEnvFrom(from))
	}
	for _, variable := range c.Env {
		refs = append(refs, podref.OfVariable(variable))
	}
	for _, ref := range refs {
		if err := l.node.Resolve(l.pod.Namespace, ref); err != nil {
			return err.Error()
		}
	}
	return ""
}

// missingForVolumes does the same for the pod's volumes. Like a kubelet, it skips one that no container mounts.
func (l *Life) missingForVolumes() string {
	mounted := map[string]bool{}
	for _, c := range slices.Concat(l.pod.Spec.InitContainers, l.pod.Spec.Containers) {
		for _, mount := range c.VolumeMounts {
			mounted[mount.Name] = true
		}
	}
	for _, volume := range l.pod.Spec.Volumes {
		for _, source := range podref.Projected(volume).Sources {
			if !mounted[volume.Name] || source.ConfigMap != nil && source.ConfigMap.Name == rootCA {
				continue
			}
			if err := l.node.Resolve(l.pod.Namespace, podref.OfProjection(source)); err != nil {
				return fmt.Sprintf("MountVolume.SetUp failed for volume %q : %v", volume.Name, err)
			}
		}
	}
	return ""
}
