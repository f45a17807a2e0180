// Package injector adds a sidecar to new pods, as the admission webhook of a service mesh does.
package injector

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net/http"
	"path"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/loopback"
)

// The kinds of sidecar. A classic one is a container, and a native one an init container that keeps running.
const (
	Classic = "classic"
	Native  = "native"
)

// Name is that of the sidecar's container.
const Name = "injected-sidecar"

const image = "example.invalid/sidecar:1"

// Injector serves the webhook on loopback.
type Injector struct {
	// Address is where it listens.
	Address   string
	server    *http.Server
	authority []byte
}

// Start serves until Close.
func Start(ctx context.Context) (*Injector, error) {
	listener, authority, err := loopback.ListenWithTLS(ctx)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: http.HandlerFunc(review), ErrorLog: log.New(io.Discard, "", 0)}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	return &Injector{listener.Addr().String(), server, authority}, nil
}

// Close stops serving.
func (i *Injector) Close() error { return i.server.Close() }

// Enable returns once the new pods of a namespace get a sidecar.
func (i *Injector) Enable(ctx context.Context, client kubernetes.Interface, namespace, kind string) error {
	_, err := client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(ctx, &registration.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "kuberepro-sidecar-" + namespace},
		Webhooks: []registration.MutatingWebhook{{
			Name: "sidecar.kuberepro.invalid", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registration.SideEffectClassNone),
			ClientConfig:      registration.WebhookClientConfig{URL: new("https://" + i.Address + "/" + kind), CABundle: i.authority},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
			Rules: []registration.RuleWithOperations{{
				Operations: []registration.OperationType{registration.Create},
				Rule:       registration.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods"}},
			}},
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	trial := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "kuberepro-"}, Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: image}}}}
	return await.Success(ctx, await.StartLimit, "the sidecar's webhook", func(ctx context.Context) error {
		pod, err := client.CoreV1().Pods(namespace).Create(ctx, trial, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil && len(pod.Spec.InitContainers) == 0 {
			return errors.New("it is not called yet")
		}
		return err
	})
}

func review(to http.ResponseWriter, r *http.Request) {
	var asked admissionv1.AdmissionReview
	var pod corev1.Pod
	if json.NewDecoder(r.Body).Decode(&asked) != nil || asked.Request == nil || json.Unmarshal(asked.Request.Object.Raw, &pod) != nil {
		http.Error(to, "this is no review of a pod", http.StatusBadRequest)
		return
	}
	asked.Response = &admissionv1.AdmissionResponse{UID: asked.Request.UID, Allowed: true}
	if pod.Annotations[Name] == "" {
		asked.Response.Patch = patchFor(pod, path.Base(r.URL.Path))
		asked.Response.PatchType = new(admissionv1.PatchTypeJSONPatch)
	}
	asked.Request = nil
	to.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(to).Encode(asked) // The API server reports a broken answer.
}

// patchFor returns a JSON patch that adds the sidecar, an init container, and an annotation that marks the pod as done.
func patchFor(pod corev1.Pod, kind string) []byte {
	var patch []map[string]any
	add := func(path string, value any) {
		patch = append(patch, map[string]any{"op": "add", "path": path, "value": value})
	}
	metav1.SetMetaDataAnnotation(&pod.ObjectMeta, Name, kind)
	add("/metadata/annotations", pod.Annotations)
	if pod.Spec.InitContainers == nil {
		add("/spec/initContainers", []corev1.Container{})
	}
	sidecar := corev1.Container{Name: Name, Image: image}
	if kind == Native {
		sidecar.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
		add("/spec/initContainers/0", sidecar)
	} else {
		add("/spec/containers/-", sidecar)
	}
	add("/spec/initContainers/0", corev1.Container{Name: Name + "-init", Image: placeholder.Succeed})
	encoded, _ := json.Marshal(patch) // It is made from API types.
	return encoded
}
