package kubelet

import (
	"cmp"
	"context"
	"io/fs"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"

	"github.com/kuberepro/kuberepro/internal/model/podref"
)

// project returns the files of a volume.
func (v *Volumes) project(ctx context.Context, object *corev1.Pod, volume corev1.ProjectedVolumeSource) (files, error) {
	resolver := Resolver{Client: v.Client, Pod: object, StandIn: v.StandIn}
	all := files{}
	add := func(path string, content []byte, mode *int32) {
		all[path] = file{string(content), fs.FileMode(ptr.Deref(cmp.Or(mode, volume.DefaultMode), corev1.ProjectedVolumeSourceDefaultMode))}
	}
	for _, source := range volume.Sources {
		switch ref := podref.OfProjection(source); {
		case ref != nil:
			data, err := ref.Get(ctx, v.Client, object.Namespace)
			if err != nil {
				return nil, err
			}
			for key, content := range data {
				if len(ref.Items) == 0 {
					add(key, content, nil)
				}
			}
			for _, item := range ref.Items {
				if content, found := data[item.Key]; found {
					add(item.Path, content, item.Mode)
				}
			}
		case source.DownwardAPI != nil:
			for _, item := range source.DownwardAPI.Items {
				value, _ := resolver.downward(item.FieldRef, item.ResourceFieldRef, corev1.Container{}, "file "+item.Path)
				add(item.Path, []byte(value), item.Mode)
			}
		case source.ServiceAccountToken != nil:
			token, err := v.token(ctx, object, source.ServiceAccountToken.Audience)
			if err != nil {
				return nil, err
			}
			add(source.ServiceAccountToken.Path, token, nil)
		default:
			v.StandIn("without a part of a projected volume")
		}
	}
	return all, nil
}

func (v *Volumes) token(ctx context.Context, object *corev1.Pod, audience string) (_ []byte, err error) {
	if v.tokens[audience] == nil {
		v.tokens[audience], err = Token(ctx, v.Client, object, strings.Fields(audience)...)
	}
	return v.tokens[audience], err
}

// Token requests a token for the pod's service account. It is bound to the pod, if that exists.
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
