package tool

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/model/override"
)

// override keeps a simulated node from undoing a write. A dry run tells what the write will change.
func (g *Gateway) override(request *http.Request, about target) error {
	resource := about.Key().Resource
	simulated := resource == "nodes" || about.Namespace == corev1.NamespaceNodeLease || about.Resource.Group == "" && about.subresource == "status"
	if g.hooks.Node == nil || !simulated {
		return nil
	}
	made := override.Override{Object: override.Object{Resource: resource, Namespace: about.Namespace, Name: about.Name}, Fields: []string{override.Existence}}
	if request.Method != http.MethodDelete {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return err
		}
		request.Body = io.NopCloser(bytes.NewReader(body))
		before, unread := g.dryRun(request, http.MethodGet, nil)
		after, untried := g.dryRun(request, request.Method, body)
		if err := errors.Join(unread, untried); err != nil || after.Object == nil {
			return err
		}
		made.Name, made.UID, made.Fields = after.GetName(), before.GetUID(), override.Fields(before.Object, after.Object, nil)
	}
	if len(made.Fields) > 0 {
		g.hooks.Node.Yield(made)
	}
	return nil
}

// dryRun reads the object of a request, or writes it as a dry run. A refusal gives an empty object.
func (g *Gateway) dryRun(request *http.Request, method string, body []byte) (object unstructured.Unstructured, _ error) {
	address := *g.upstream
	address.Path = request.URL.Path
	if method != http.MethodGet {
		address.RawQuery = request.URL.RawQuery + "&" + url.Values{"dryRun": {"All"}}.Encode()
	}
	trial, err := http.NewRequestWithContext(request.Context(), method, address.String(), bytes.NewReader(body))
	if err != nil {
		return object, err
	}
	trial.Header = request.Header.Clone()
	trial.Header.Set("Accept", "application/json")
	trial.Header.Del("Accept-Encoding")
	response, err := g.transport.RoundTrip(trial)
	if err != nil {
		return object, err
	}
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode < http.StatusMultipleChoices {
		err = object.UnmarshalJSON(answer)
	}
	return object, errors.Join(err, response.Body.Close())
}
