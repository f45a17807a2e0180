package embedded

import (
	"context"
	"encoding/json"
	"net"
	"net/http"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/model/outside"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/loopback"
)

// This file is an admission webhook for a confined cluster. It refuses the volumes for which the controller manager would act on this machine.

// guardName is one that the API refuses, so no object can take the guard's place. Its key in etcd is
// another, so no request can change or delete it either.
const (
	guardName = "kuberepro:guard"
	guardKey  = "/registry/validatingwebhookconfigurations/kuberepro:stored-guard"
)

// installGuard writes an admission webhook straight into etcd, and returns the listener that the API server will call.
func (c *cluster) installGuard(ctx context.Context) (net.Listener, error) {
	listener, authority, err := loopback.ListenWithTLS(ctx)
	if err != nil {
		return nil, err
	}
	stored, _ := json.Marshal(registration.ValidatingWebhookConfiguration{ // It is made from API types.
		TypeMeta:   metav1.TypeMeta{APIVersion: registration.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{Name: guardName, UID: guardName},
		Webhooks: []registration.ValidatingWebhook{{
			Name: "guard.kuberepro.invalid", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registration.SideEffectClassNone),
			ClientConfig: registration.WebhookClientConfig{URL: new("https://" + listener.Addr().String()), CABundle: authority},
			Rules: []registration.RuleWithOperations{{
				Operations: []registration.OperationType{registration.Create, registration.Update},
				Rule:       registration.Rule{APIGroups: []string{"", "storage.k8s.io"}, APIVersions: []string{"v1"}, Resources: []string{"persistentvolumes", "storageclasses"}},
			}},
		}},
	})
	c.standIns = append(c.standIns, "a webhook that confines volumes")
	return listener, await.Success(ctx, await.StartLimit, "etcd to take the guard", func(ctx context.Context) error {
		return c.putRecords(ctx, []record{{[]byte(guardKey), stored}})
	})
}

func (c *cluster) reviewStorage(response http.ResponseWriter, request *http.Request) {
	var review admissionv1.AdmissionReview
	var object map[string]any
	if json.NewDecoder(request.Body).Decode(&review) != nil || review.Request == nil || json.Unmarshal(review.Request.Object.Raw, &object) != nil {
		http.Error(response, "this is no review of an object", http.StatusBadRequest)
		return
	}
	acts := outside.Storage(object)
	review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: acts == nil}
	if acts != nil {
		review.Response.Result = &metav1.Status{Message: c.refuse(review.Request.Kind.Kind + " " + review.Request.Name + ": " + strings.Join(acts, ", ")).Error()}
	}
	review.Request = nil
	response.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(response).Encode(review) // The API server refuses the object on a broken answer.
}
