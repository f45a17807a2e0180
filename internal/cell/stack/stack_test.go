package stack

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/cell/operator"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/testkit/loopbackapi"
)

func TestAProgramMustSayThatItIsTheReleaseThatWasAskedFor(t *testing.T) {
	for _, test := range []struct {
		answer, source    string
		existing, refused bool
	}{
		{answer: "1.33.2"},
		{answer: "v1.33.2"},
		{answer: "v1.33.2+k3s1"},
		{answer: "v1.33.2-dirty"},
		{answer: "v1.33.20", refused: true},
		{answer: "v1.33.2-rc.1", refused: true},
		{answer: "", refused: true},
		{answer: "v1.33.2-eks-1", existing: true},
		{answer: "v1.33.20-eks-1", existing: true, refused: true},
		{answer: "v0.0.0-master", source: artifacts.Imported},
	} {
		asked := map[string]artifacts.Entry{"kubernetes": {Version: "1.33.2", Source: test.source}}
		s := &Stack{Installation: &operator.Installation{Programs: asked}, Existing: test.existing, Reported: map[string]string{}}
		err := s.ConfirmVersion("kubernetes", test.answer)
		if (err != nil) != test.refused || err != nil && err.Error() != "kubernetes 1.33.2 was asked for, but the program says that it is "+test.answer {
			t.Errorf("%+v: got %v", test, err)
		}
		if s.Reported["kubernetes"] != test.answer {
			t.Errorf("%+v: it reported %v", test, s.Reported)
		}
	}
}

var answers = map[string]string{
	"/version":      `{"gitVersion":"v1.33.2"}`,
	"/api":          `{"versions":["v1"]}`,
	"/api/v1":       `{"groupVersion":"v1","resources":[{"name":"configmaps","kind":"ConfigMap","namespaced":true}]}`,
	"/apis":         `{"groups":[{"name":"apps","versions":[{"groupVersion":"apps/v1","version":"v1"}]}]}`,
	"/apis/apps/v1": `{"groupVersion":"apps/v1","resources":[{"name":"deployments","kind":"Deployment","namespaced":true}]}`,

	"/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations":   `{"kind":"List"}`,
	"/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations": `{"kind":"List"}`,
	"/apis/apiregistration.k8s.io/v1/apiservices":                           `{"kind":"List"}`,

	"/api/v1/namespaces":                              `{}`,
	"/api/v1/namespaces/shops/pods":                   `{}`,
	"/api/v1/namespaces/shops/configmaps":             `{"apiVersion":"v1","kind":"ConfigMap"}`,
	"/apis/apps/v1/namespaces/shops/deployments":      `{"apiVersion":"apps/v1","kind":"Deployment"}`,
	"/apis/apps/v1/namespaces/shops/deployments/shop": `{"status":{"readyReplicas":1}}`,
}

// connect gives a client of a server that has only those answers, and the names of the ConfigMaps that were sent to it.
func connect(t *testing.T) (client *kube.Client, sent func() []string) {
	t.Helper()
	var mu sync.Mutex
	var names []string
	file := loopbackapi.Serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		var object struct {
			Kind     string
			Metadata struct{ Name string }
		}
		if json.NewDecoder(r.Body).Decode(&object) == nil && object.Kind == "ConfigMap" {
			names = append(names, object.Metadata.Name)
		}
		_, _ = io.WriteString(w, answers[r.URL.Path])
	})
	client, err := kube.Connect(file, "default")
	if err != nil {
		t.Fatal(err)
	}
	return client, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(names)
	}
}

// nodes take any image.
type nodes struct{ clusters.Cluster }

func (nodes) LoadProgram(context.Context, string, string) error { return nil }
func (nodes) LoadStandIns(context.Context, ...string) error     { return nil }

// release is an operator with one add-on, whose ConfigMap is named after the release that it comes from.
func release(t *testing.T, version string) map[string]artifacts.Entry {
	t.Helper()
	addOns := artifacts.Entry{Name: "shop-addons", Version: version, Dir: t.TempDir()}
	for name, content := range map[string]string{
		"Chart.yaml":       "{apiVersion: v2, name: cart, version: " + version + "}",
		"templates/a.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Release.Name }}-{{ .Chart.Version }}{{ if .Release.IsUpgrade }}-upgraded{{ end }}\n",
	} {
		path := filepath.Join(addOns.Chart("cart"), name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return map[string]artifacts.Entry{"shop": {Name: "shop", Version: version, Dir: t.TempDir()}, "shop-addons": addOns}
}

func TestAddOnsAreUpgradedWithTheirOperator(t *testing.T) {
	const deployment = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: shop}\nspec: {template: {spec: {containers: [{name: manager}]}}}\n"
	shop := &program.Definition{
		Name: "shop", Role: program.Operator,
		Installation: program.Installation{Release: "shop", Namespace: "shops", Deployment: "shop", Files: map[string][]byte{"shop.yaml": []byte(deployment)}},
		AddOns:       &program.Definition{Name: "shop-addons", Role: program.AddOns, Installation: program.Installation{Release: "addon-"}},
	}
	script := &scenario.Script{Programs: program.Catalog{}.With(shop), Axes: []string{"shop"}, Install: map[string]scenario.Install{"shop": {AddOns: []string{"cart"}}}}
	client, sent := connect(t)
	s := &Stack{Wanted: release(t, "2.0.0"), Announce: func(string) {}, Installation: &operator.Installation{
		Target: install.Target{Client: client, StandIn: func(string) {}}, Script: script, Programs: release(t, "1.0.0"), Containers: nodes{},
		Servers: process.NewGroup(t.TempDir(), nil), StartLimit: time.Minute,
	}}
	if err := s.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	if err := s.Upgrade(t.Context(), "shop"); err != nil {
		t.Fatal(err)
	}
	if got := sent(); !slices.Equal(got, []string{"addon-cart-1.0.0", "addon-cart-2.0.0-upgraded"}) {
		t.Errorf("it created %v", got)
	}
}
