package podlife

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// The kinds of Source.
const (
	ConfigMap = "ConfigMap"
	Secret    = "Secret"
)

// Source names a ConfigMap or a Secret.
type Source struct {
	Kind, Name string
	// Mounted is set for a volume, which unlike a variable can use a ConfigMap's binaryData.
	Mounted bool
}

// reference is a pod's use of a source, and of some of its keys.
type reference struct {
	kind, name string
	optional   *bool
	items      []corev1.KeyToPath
}

// missing gives the kubelet's message for the first reference that cannot be resolved, or "".
func (l *Life) missing(references []reference, mounted bool) string {
	for _, r := range references {
		if r.optional != nil && *r.optional {
			continue
		}
		keys, err := l.node.Keys(l.pod.Namespace, Source{r.kind, r.name, mounted})
		at := slices.IndexFunc(r.items, func(item corev1.KeyToPath) bool { return !slices.Contains(keys, item.Key) })
		switch {
		case apierrors.IsNotFound(err):
			return fmt.Sprintf("%s %q not found", strings.ToLower(r.kind), r.name)
		case err != nil:
			return err.Error()
		case at < 0:
		case !mounted:
			return fmt.Sprintf("couldn't find key %s in %s %s/%s", r.items[at].Key, r.kind, l.pod.Namespace, r.name)
		case r.kind == ConfigMap:
			return "configmap references non-existent config key: " + r.items[at].Key
		default:
			return "references non-existent secret key: " + r.items[at].Key
		}
	}
	return ""
}

func (l *Life) missingForVariables(c corev1.Container) string {
	var references []reference
	for _, from := range c.EnvFrom {
		if ref := from.ConfigMapRef; ref != nil {
			references = append(references, reference{ConfigMap, ref.Name, ref.Optional, nil})
		}
		if ref := from.SecretRef; ref != nil {
			references = append(references, reference{Secret, ref.Name, ref.Optional, nil})
		}
	}
	for _, variable := range c.Env {
		if variable.ValueFrom == nil {
			continue
		}
		if ref := variable.ValueFrom.ConfigMapKeyRef; ref != nil {
			references = append(references, reference{ConfigMap, ref.Name, ref.Optional, []corev1.KeyToPath{{Key: ref.Key}}})
		}
		if ref := variable.ValueFrom.SecretKeyRef; ref != nil {
			references = append(references, reference{Secret, ref.Name, ref.Optional, []corev1.KeyToPath{{Key: ref.Key}}})
		}
	}
	return l.missing(references, false)
}

// missingForVolumes passes over a volume that no container mounts, as a kubelet does.
func (l *Life) missingForVolumes() string {
	mounted := map[string]bool{}
	for _, c := range slices.Concat(l.pod.Spec.InitContainers, l.pod.Spec.Containers) {
		for _, mount := range c.VolumeMounts {
			mounted[mount.Name] = true
		}
	}
	for _, volume := range l.pod.Spec.Volumes {
		if !mounted[volume.Name] {
			continue
		}
		if failure := l.missing(referencesOf(volume), true); failure != "" {
			return fmt.Sprintf("MountVolume.SetUp failed for volume %q : %s", volume.Name, failure)
		}
	}
	return ""
}

// rootCA is in the token's volume. No pod waits for the controller manager to publish it.
const rootCA = "kube-root-ca.crt"

func referencesOf(volume corev1.Volume) (references []reference) {
	switch {
	case volume.ConfigMap != nil:
		return []reference{{ConfigMap, volume.ConfigMap.Name, volume.ConfigMap.Optional, volume.ConfigMap.Items}}
	case volume.Secret != nil:
		return []reference{{Secret, volume.Secret.SecretName, volume.Secret.Optional, volume.Secret.Items}}
	case volume.Projected == nil:
		return nil
	}
	for _, source := range volume.Projected.Sources {
		if ref := source.ConfigMap; ref != nil && ref.Name != rootCA {
			references = append(references, reference{ConfigMap, ref.Name, ref.Optional, ref.Items})
		}
		if ref := source.Secret; ref != nil {
			references = append(references, reference{Secret, ref.Name, ref.Optional, ref.Items})
		}
	}
	return references
}
