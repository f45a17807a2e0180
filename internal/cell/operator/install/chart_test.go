package install

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// answers are those of the test server, by path.
var answers = map[string]string{
	"/version": `{"gitVersion":"v1.33.2","major":"1","minor":"33"}`,
	"/api":     `{"versions":["v1"]}`,
	"/api/v1":  `{"groupVersion":"v1","resources":[{"name":"configmaps","kind":"ConfigMap","namespaced":true}]}`,
	"/apis":    `{"groups":[{"name":"bank.example.com","versions":[{"groupVersion":"bank.example.com/v1","version":"v1"}]}]}`,

	"/apis/bank.example.com/v1":                    `{"groupVersion":"bank.example.com/v1","resources":[{"name":"loans","kind":"Loan"}]}`,
	"/api/v1/namespaces/shops/configmaps/settings": `{"apiVersion":"v1","kind":"ConfigMap","data":{"LEVEL":"debug","ZONE":"a"}}`,
}

// shop is a release of an operator with these files, which collects its stand-ins.
func shop(t *testing.T, files map[string]string) (r *Release, standIns *[]string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer, known := answers[r.URL.Path]
		if !known {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, answer)
	}))
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL, QPS: -1}
	definition := &program.Definition{Name: "shop", Role: program.Operator}
	definition.Installation = program.Installation{Release: "shop", Namespace: "shops", Deployment: "shop", Files: map[string][]byte{}}
	for name, content := range files {
		definition.Files[name] = []byte(content)
	}
	standIns = &[]string{}
	target := &Target{
		Client:  &kube.Client{Config: config, Typed: kubernetes.NewForConfigOrDie(config)},
		StandIn: func(name string) { *standIns = append(*standIns, name) },
	}
	return NewRelease(target, definition, artifacts.Entry{}, scenario.Install{}), standIns
}

// chartSaying is a chart whose one ConfigMap holds what a template gives.
func chartSaying(template string) map[string]string {
	return map[string]string{
		"Chart.yaml":          "{apiVersion: v2, name: shop, version: 1.0.0}",
		"templates/said.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: said}\ndata:\n  said: '" + template + "'\n",
	}
}

func render(t *testing.T, r *Release) (said string, kinds []string) {
	t.Helper()
	objects, err := r.objects(r.parts(map[string]any{})[0])
	if err != nil {
		t.Fatal(err)
	}
	for _, object := range objects {
		kinds = append(kinds, object.GetKind())
		if object.GetName() == "said" {
			said, _, _ = unstructured.NestedString(object.Object, "data", "said")
		}
	}
	return said, kinds
}

const cartsCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: carts.shop.example.com}
spec:
  group: shop.example.com
  names: {kind: Cart}
  versions: [{name: v1, served: true}, {name: v0, served: false}]
`

func TestAChartSeesTheAPIsOfTheClusterAndOfItsOwnCRDs(t *testing.T) {
	for api, want := range map[string]string{
		"bank.example.com/v1":      "true",
		"bank.example.com/v1/Loan": "true",
		"policy/v1beta1":           "false", // Helm's own list has it.
		"shop.example.com/v1":      "true",
		"shop.example.com/v1/Cart": "true",
		"shop.example.com/v0":      "false",
	} {
		files := chartSaying(`{{ .Capabilities.APIVersions.Has "` + api + `" }} on {{ .Capabilities.KubeVersion.Version }}`)
		files["crds/carts.yaml"] = cartsCRD
		r, _ := shop(t, files)
		if got, _ := render(t, r); got != want+" on v1.33.2" {
			t.Errorf("%s: got %s; want %s", api, got, want)
		}
	}
}

func TestASecondReleaseRendersAsAnUpgrade(t *testing.T) {
	r, _ := shop(t, chartSaying(`{{ .Release.Revision }} {{ if .Release.IsInstall }}install{{ end }}`+
		`{{ if .Release.IsUpgrade }}upgrade from {{ (lookup "v1" "ConfigMap" "shops" "settings").data.LEVEL }}{{ end }}`))
	for _, want := range []string{"1 install", "2 upgrade from debug"} {
		if got, _ := render(t, r); got != want {
			t.Errorf("got %q; want %q", got, want)
		}
		r.IsUpgrade = true
	}
}

func TestLaterValuesWinAndTheScenariosStayAsTheyWere(t *testing.T) {
	files := chartSaying("{{ .Values.x.a }} {{ .Values.x.b }} {{ .Values.x.c }} {{ .Values.x.d }}")
	files["values.yaml"] = "x: {a: chart, b: chart, c: chart, d: chart}"
	r, _ := shop(t, files)
	r.Definition.Values = `{"x": {"b": "definition", "c": "definition", "d": "definition"}}`
	variant := map[string]any{"d": "variant"}
	r.Settings = scenario.Install{Values: []map[string]any{{"x": map[string]any{"c": "scenario", "d": "scenario"}}, {"x": variant}}}
	if got, _ := render(t, r); got != "chart definition scenario variant" {
		t.Errorf("got %q", got)
	}
	if !maps.Equal(variant, map[string]any{"d": "variant"}) {
		t.Errorf("the variant's values became %v", variant)
	}
}

func TestCRDsComeFirstAndHooksAreLeftOutByName(t *testing.T) {
	files := chartSaying("")
	files["crds/carts.yaml"] = cartsCRD
	files["templates/NOTES.txt"] = "Thank you: for: installing."
	files["templates/hook.yaml"] = "{apiVersion: batch/v1, kind: Job, metadata: {name: migrate, annotations: {helm.sh/hook: pre-install}}}"
	r, standIns := shop(t, files)
	if _, kinds := render(t, r); !slices.Equal(kinds, []string{"CustomResourceDefinition", "ConfigMap"}) {
		t.Errorf("got %v", kinds)
	}
	if !slices.Equal(*standIns, []string{"the chart shop without its Helm hooks"}) {
		t.Errorf("the stand-ins are %q", *standIns)
	}
}

func TestManifestsMayHoldListsCommentsAndJSON(t *testing.T) {
	objects, err := decodeObjects(
		[]byte("# Only a comment.\n---\n---\napiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Secret}, {apiVersion: v1, kind: Service}]\n"),
		nil, []byte(`{"apiVersion": "v1", "kind": "Pod"}`),
	)
	var kinds []string
	for _, object := range objects {
		kinds = append(kinds, object.GetKind())
	}
	if err != nil || !slices.Equal(kinds, []string{"Secret", "Service", "Pod"}) {
		t.Errorf("got %v: %v", kinds, err)
	}
	if _, err := decodeObjects([]byte("metadata: {name: a}")); err == nil {
		t.Error("an object with no kind was taken")
	}
}
