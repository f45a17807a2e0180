package kube

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/testkit/loopbackapi"
)

var served = map[string]string{
	"/api": `{"versions":["v1"]}`,
	"/apis": `{"groups":[{"name":"apps","versions":[{"groupVersion":"apps/v1","version":"v1"}],"preferredVersion":{"version":"v1"}},
		{"name":"shop.example.com","preferredVersion":{"version":"v2"},
		"versions":[{"groupVersion":"shop.example.com/v2","version":"v2"},{"groupVersion":"shop.example.com/v1","version":"v1"}]}]}`,
	"/api/v1":                   `{"groupVersion":"v1","resources":[{"name":"pods","singularName":"pod","kind":"Pod","namespaced":true,"shortNames":["po"]}]}`,
	"/apis/apps/v1":             `{"groupVersion":"apps/v1","resources":[{"name":"deployments","kind":"Deployment","namespaced":true,"shortNames":["deploy"]}]}`,
	"/apis/shop.example.com/v1": `{"groupVersion":"shop.example.com/v1","resources":[{"name":"carts","kind":"Cart","shortNames":["ct","pod"]}]}`,
	"/apis/shop.example.com/v2": `{"groupVersion":"shop.example.com/v2","resources":[{"name":"carts","kind":"Cart","shortNames":["ct","pod"]}]}`,
}

func connect(t *testing.T) *Client {
	file := loopbackapi.Serve(t, func(answer http.ResponseWriter, request *http.Request) {
		_, _ = answer.Write([]byte(served[request.URL.Path]))
	})
	client, err := Connect(file, "default")
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestKindsAreWrittenAsForKubectl(t *testing.T) {
	client := connect(t)
	for want, kinds := range map[string]string{
		"/v1/pods":                  "Pod pods pod po PO pods.v1. pods.",
		"apps/v1/deployments":       "Deployment deploy deploy.apps deployments.apps deployments.v1.apps Deployment.v1.apps deploy.v1.apps",
		"shop.example.com/v2/carts": "Cart ct carts.shop.example.com ct.shop.example.com carts.shop",
		"shop.example.com/v1/carts": "carts.v1.shop.example.com Cart.v1.shop.example.com",
	} {
		for kind := range strings.FieldsSeq(kinds) {
			ref, err := client.Ref(kind, "a")
			if got := ref.Resource.Group + "/" + ref.Resource.Version + "/" + ref.Resource.Resource; err != nil || got != want {
				t.Errorf("%s: %s, %v; want %s", kind, got, err, want)
			}
		}
	}
	for _, kind := range []string{"dep", "deployments.v2.apps", "po.apps"} {
		if _, err := client.Ref(kind, "a"); !errors.Is(err, ErrUnknownKind) {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestOnlyListKeysSendAnApplyToTheClientSide(t *testing.T) {
	const (
		prefix    = "failed to create typed patch object (default/web; apps/v1, Kind=Deployment): "
		duplicate = `.spec.env: duplicate entries for key [name="A"]`
	)
	for message, want := range map[string]bool{
		prefix + duplicate: true,
		prefix + `.spec.imagePullSecrets: element 0: associative list with keys has an element that omits key field "name"`: true,
		prefix + duplicate + "\n.spec.replicaz: field not declared in schema":                                               false,
		prefix + ".spec.replicas: expected numeric (int or float), got string":                                              false,
		"a webhook denied the request: duplicate entries for key A":                                                         false,
	} {
		if NeedsClientSide(errors.New(message)) != want {
			t.Errorf("%s: want %t", message, want)
		}
	}
}

func TestAClientSideApplyRemovesOnlyWhatWasAppliedBefore(t *testing.T) {
	for kind, want := range map[string]string{"apiVersion: v1, kind: Pod": "strategic-merge-patch", "apiVersion: shop/v1, kind: Cart": "/merge-patch"} {
		object := func(labels string) *unstructured.Unstructured {
			var decoded unstructured.Unstructured
			if err := yaml.Unmarshal([]byte("{"+kind+", metadata: {name: a, labels: {"+labels+"}}}"), &decoded); err != nil {
				t.Fatal(err)
			}
			return &decoded
		}
		original, _ := object("old: a").MarshalJSON()
		patchType, patch, err := threeWayPatch(original, withLastApplied(object("new: b")), object("old: a, foreign: c"))
		var sent struct {
			Metadata struct{ Labels json.RawMessage }
		}
		if err := errors.Join(err, json.Unmarshal(patch, &sent)); err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(patchType), want) || string(sent.Metadata.Labels) != `{"new":"b","old":null}` || !strings.Contains(string(patch), "last-applied") {
			t.Errorf("%s: %s %s", kind, patchType, patch)
		}
	}
}
