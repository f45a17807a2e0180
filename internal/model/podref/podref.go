// Package podref resolves a pod's references to ConfigMaps and Secrets, and fails with the kubelet's own messages.
package podref

import (
	"context"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

const (
	configMap = "ConfigMap"
	secret    = "Secret"
)

// Ref is one use of a ConfigMap or a Secret.
type Ref struct {
	Kind, Name string
	Optional   *bool
	// Items are the keys that are used. With none, all are.
	Items []corev1.KeyToPath
	// Mounted is set for a volume, which unlike a variable can use a ConfigMap's binaryData.
	Mounted bool
}

// OfEnvFrom returns the source of an envFrom, or nil.
func OfEnvFrom(from corev1.EnvFromSource) *Ref {
	if ref := from.ConfigMapRef; ref != nil {
		return &Ref{Kind: configMap, Name: ref.Name, Optional: ref.Optional}
	} else if ref := from.SecretRef; ref != nil {
		return &Ref{Kind: secret, Name: ref.Name, Optional: ref.Optional}
	}
	return nil
}

// OfVariable returns the key that a variable reads, or nil.
func OfVariable(variable corev1.EnvVar) *Ref {
	from := ptr.Deref(variable.ValueFrom, corev1.EnvVarSource{})
	if ref := from.ConfigMapKeyRef; ref != nil {
		return &Ref{Kind: configMap, Name: ref.Name, Optional: ref.Optional, Items: []corev1.KeyToPath{{Key: ref.Key}}}
	} else if ref := from.SecretKeyRef; ref != nil {
		return &Ref{Kind: secret, Name: ref.Name, Optional: ref.Optional, Items: []corev1.KeyToPath{{Key: ref.Key}}}
	}
	return nil
}

// OfProjection returns the ConfigMap or Secret that a part of a volume reads, or nil.
func OfProjection(source corev1.VolumeProjection) *Ref {
	if ref := source.ConfigMap; ref != nil {
		return &Ref{Kind: configMap, Name: ref.Name, Optional: ref.Optional, Items: ref.Items, Mounted: true}
	} else if ref := source.Secret; ref != nil {
		return &Ref{Kind: secret, Name: ref.Name, Optional: ref.Optional, Items: ref.Items, Mounted: true}
	}
	return nil
}

// Projected rewrites a secret, configMap or downwardAPI volume as a projected one. Any other kind has no sources.
func Projected(volume corev1.Volume) corev1.ProjectedVolumeSource {
	one := func(source corev1.VolumeProjection, mode *int32) corev1.ProjectedVolumeSource {
		return corev1.ProjectedVolumeSource{Sources: []corev1.VolumeProjection{source}, DefaultMode: mode}
	}
	switch {
	case volume.Secret != nil:
		from := volume.Secret
		name := corev1.LocalObjectReference{Name: from.SecretName}
		return one(corev1.VolumeProjection{Secret: &corev1.SecretProjection{LocalObjectReference: name, Items: from.Items, Optional: from.Optional}}, from.DefaultMode)
	case volume.ConfigMap != nil:
		from := volume.ConfigMap
		return one(corev1.VolumeProjection{ConfigMap: &corev1.ConfigMapProjection{LocalObjectReference: from.LocalObjectReference, Items: from.Items, Optional: from.Optional}}, from.DefaultMode)
	case volume.DownwardAPI != nil:
		return one(corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{Items: volume.DownwardAPI.Items}}, volume.DownwardAPI.DefaultMode)
	}
	return ptr.Deref(volume.Projected, corev1.ProjectedVolumeSource{})
}

// Get returns the data of the object. That is nil for a nil Ref, and for an optional object that is missing.
// It fails if the object or one of the items is missing, unless the reference is optional.
func (r *Ref) Get(ctx context.Context, client kubernetes.Interface, namespace string) (map[string][]byte, error) {
	if r == nil {
		return nil, nil
	}
	data, err := r.read(ctx, client, namespace)
	switch missing := apierrors.IsNotFound(err); {
	case ptr.Deref(r.Optional, false) && (missing || err == nil):
		return data, nil
	case missing:
		return nil, fmt.Errorf("%s %q not found", strings.ToLower(r.Kind), r.Name)
	case err != nil:
		return nil, err
	}
	for _, item := range r.Items {
		switch _, found := data[item.Key]; {
		case found:
		case !r.Mounted:
			return nil, fmt.Errorf("couldn't find key %s in %s %s/%s", item.Key, r.Kind, namespace, r.Name)
		case r.Kind == configMap:
			return nil, fmt.Errorf("configmap references non-existent config key: %s", item.Key)
		default:
			return nil, fmt.Errorf("references non-existent secret key: %s", item.Key)
		}
	}
	return data, nil
}

func (r *Ref) read(ctx context.Context, client kubernetes.Interface, namespace string) (map[string][]byte, error) {
	if r.Kind == secret {
		found, err := client.CoreV1().Secrets(namespace).Get(ctx, r.Name, metav1.GetOptions{})
		return found.Data, err
	}
	found, err := client.CoreV1().ConfigMaps(namespace).Get(ctx, r.Name, metav1.GetOptions{})
	data := map[string][]byte{}
	for key, value := range found.Data {
		data[key] = []byte(value)
	}
	if r.Mounted {
		maps.Copy(data, found.BinaryData)
	}
	return data, err
}
