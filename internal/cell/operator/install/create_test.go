package install

import (
	"io"
	"net/http"
	"slices"
	"testing"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/testkit/loopbackapi"
)

func TestAnUpgradeRemovesWhatTheChartNoLongerHas(t *testing.T) {
	var deleted []string
	client, err := kube.Connect(loopbackapi.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		answer := map[string]string{
			"/api": `{"versions":["v1"]}`, "/apis": `{}`,
			"/api/v1": `{"groupVersion":"v1","resources":[{"name":"configmaps","singularName":"configmap","kind":"ConfigMap","namespaced":true}]}`,
		}[r.URL.Path]
		if r.Method == http.MethodDelete {
			deleted = append(deleted, r.URL.Path)
		}
		_, _ = io.WriteString(w, answer)
	}), "default")
	if err != nil {
		t.Fatal(err)
	}
	in := &Target{Client: client}
	for _, release := range [][]string{
		{"name: stays", "name: goes", "name: kept, annotations: {helm.sh/resource-policy: keep}", "name: hook, annotations: {helm.sh/hook: pre-install}"},
		{"name: stays, namespace: shops", "name: new"},
	} {
		var documents [][]byte
		for _, metadata := range release {
			documents = append(documents, []byte("apiVersion: v1\nkind: ConfigMap\nmetadata: {"+metadata+"}"))
		}
		objects, err := decodeObjects(documents...)
		if err == nil {
			err = in.prune(t.Context(), "shop", "shops", objects)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"/api/v1/namespaces/shops/configmaps/goes"}; !slices.Equal(deleted, want) {
		t.Errorf("deleted %v; want %v", deleted, want)
	}
}
