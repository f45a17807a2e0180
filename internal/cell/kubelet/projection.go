package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// projected gives every kind of volume that has a source in one form. It has no sources for the others.
func projected(volume corev1.Volume) corev1.ProjectedVolumeSource {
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

// project returns the files of a volume.
func (v *Volumes) project(ctx context.Context, object *corev1.Pod, volume corev1.ProjectedVolumeSource) (files, error) {
	resolver := Resolver{Client: v.Client, Pod: object, StandIn: v.StandIn}
	all := files{}
	add := func(path string, content []byte, mode *int32) {
		all[path] = file{string(content), fs.FileMode(ptr.Deref(cmp.Or(mode, volume.DefaultMode), corev1.ProjectedVolumeSourceDefaultMode))}
	}
	for _, source := range volume.Sources {
		var failure error
		switch {
		case source.Secret != nil:
			data, err := resolver.secret(ctx, source.Secret.Name, source.Secret.Optional)
			failure = cmp.Or(err, pick(data, source.Secret.Items, source.Secret.Optional, add))
		case source.ConfigMap != nil:
			data, binary, err := resolver.configMap(ctx, source.ConfigMap.Name, source.ConfigMap.Optional)
			maps.Copy(data, binary)
			failure = cmp.Or(err, pick(data, source.ConfigMap.Items, source.ConfigMap.Optional, add))
		case source.DownwardAPI != nil:
			for _, item := range source.DownwardAPI.Items {
				value, _ := resolver.downward(item.FieldRef, item.ResourceFieldRef, corev1.Container{}, "file "+item.Path)
				add(item.Path, []byte(value), item.Mode)
			}
		case source.ServiceAccountToken != nil:
			var token []byte
			token, failure = v.token(ctx, object, source.ServiceAccountToken.Audience)
			add(source.ServiceAccountToken.Path, token, nil)
		default:
			v.StandIn("without a part of a projected volume")
		}
		if failure != nil {
			return nil, failure
		}
	}
	return all, nil
}

// pick adds the items of a source, or all of it if none is named.
func pick(data values, items []corev1.KeyToPath, optional *bool, add func(path string, content []byte, mode *int32)) error {
	if len(items) == 0 {
		for key, content := range data {
			add(key, content, nil)
		}
	}
	for _, item := range items {
		if content, has := data[item.Key]; has {
			add(item.Path, content, item.Mode)
		} else if !ptr.Deref(optional, false) {
			return fmt.Errorf("its source has no key %s", item.Key)
		}
	}
	return nil
}

func (v *Volumes) token(ctx context.Context, object *corev1.Pod, audience string) (_ []byte, err error) {
	if v.tokens[audience] == nil {
		v.tokens[audience], err = Token(ctx, v.Client, object, strings.Fields(audience)...)
	}
	return v.tokens[audience], err
}

// Token is that of the pod's service account. It is bound to the pod, if that exists.
func Token(ctx context.Context, client kubernetes.Interface, object *corev1.Pod, audiences ...string) ([]byte, error) {
	spec := authenticationv1.TokenRequestSpec{Audiences: audiences, ExpirationSeconds: new(int64(tokenLifetime.Seconds()))}
	if object.UID != "" {
		spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: object.Name, UID: object.UID}
	}
	issued, err := client.CoreV1().ServiceAccounts(object.Namespace).CreateToken(ctx, object.Spec.ServiceAccountName, &authenticationv1.TokenRequest{Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	return []byte(issued.Status.Token), nil
}
