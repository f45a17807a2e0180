package tool

import (
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/command"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

const secret = "canary-7f3a"

// outside is what a scenario must not reach: a server, a file and a program, all the test's own.
type outside struct {
	dir  string
	url  string
	hits atomic.Int32
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir string, files map[string]string) {
	t.Helper()
	for name, content := range files {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o755))
	}
}

func newOutside(t *testing.T) *outside {
	o := &outside{dir: t.TempDir()}
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		o.hits.Add(1)
		response.WriteHeader(http.StatusNotFound)
	}))
	t.Cleanup(server.Close)
	o.url = server.URL
	program := "#!/bin/sh\n: >" + o.dir + "/ran\n"
	write(t, o.dir, map[string]string{
		"file":                    "key: " + secret,
		"base/kustomization.yaml": "configMapGenerator: [{name: a, literals: [a=" + secret + "]}]",
		"bin/program":             program, "bin/git": program, "bin/helm": program, "bin/kubectl-mine": program,
		"home/.kube/kuberc": "apiVersion: kubectl.config.k8s.io/v1beta1\nkind: Preference\n" +
			"defaults: [{command: create secret generic, options: [{name: type, default: " + secret + "}]}]",
		"home/.kube/config": "{apiVersion: v1, kind: Config, current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: '" + o.url + "'}}]}",
	})
	return o
}

func (o *outside) environment() map[string]string {
	return map[string]string{"PATH": o.dir + "/bin", "HOME": o.dir + "/home", "KUBECONFIG": o.dir + "/home/.kube/config", "CANARY": secret}
}

// reached also forgets what it has found.
func (o *outside) reached(output string) bool {
	ran := os.Remove(o.dir+"/ran") == nil
	return o.hits.Swap(0) > 0 || ran || strings.Contains(output, secret) || strings.Contains(output, "resolved=1") || strings.Contains(output, "resolved=:")
}

func obtain(t *testing.T, name, release string) Tool {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs the real tools")
	}
	store, err := artifacts.Open(os.Getenv)
	must(t, err)
	entry, err := store.Get(t.Context(), artifacts.Request{Program: name, Version: version.MustParse(release), Report: func(string) {}})
	must(t, err)
	return Tool{Name: name, Executable: entry.Binary(), Dir: t.TempDir(), LogDir: t.TempDir()}
}

func openGateway(t *testing.T, cluster http.HandlerFunc) *Gateway {
	t.Helper()
	server := httptest.NewTLSServer(cluster)
	t.Cleanup(server.Close)
	config := &rest.Config{Host: server.URL}
	config.CAData = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	gateway, err := OpenGateway(t.Context(), &kube.Client{Config: config, Namespace: "default"}, Hooks{Watch: func(kube.Ref) {}})
	must(t, err)
	t.Cleanup(func() { _ = gateway.Close() })
	return gateway
}

// attack is a command with its files, in which URL and OUTSIDE stand for the test's server and folder.
type attack struct {
	args  string
	files map[string]string
	// runs is set if the command is allowed, and so has to be harmless.
	runs bool
}

// try shows that an attack works on the bare tool, and then that it does not as a step.
func (a attack) try(t *testing.T, tool Tool) {
	o := newOutside(t)
	fill := strings.NewReplacer("URL", o.url, "OUTSIDE", o.dir)
	args := strings.Fields(fill.Replace(a.args))
	files := map[string]string{}
	dir := filepath.Join(o.dir, "scenario")
	must(t, os.Mkdir(dir, 0o755))
	for name, content := range a.files {
		files[name] = fill.Replace(content)
	}
	write(t, dir, files)
	bare := process.Confined{Path: tool.Executable, Args: args, Dir: dir}
	for name, value := range o.environment() {
		bare.Env = append(bare.Env, name+"="+value)
		t.Setenv(name, value)
	}
	ended, err := bare.Run(t.Context())
	must(t, err)
	if !o.reached(ended.Stdout + ended.Stderr) {
		t.Fatalf("the attack does not work on the bare tool, so it proves nothing: %+v", ended)
	}

	line, refusal := command.Parse(tool.Name, args)
	if refusal == nil {
		_, refusal = line.Gather(command.Source{Names: slices.Sorted(maps.Keys(files)), Read: func(name string, _ bool) ([]byte, error) { return []byte(files[name]), nil }})
	}
	if (refusal == nil) != a.runs {
		t.Fatalf("the refusal is %v", refusal)
	}
	if a.runs {
		result, err := tool.Run(t.Context(), &scenario.Command{Line: line, Files: files}, openGateway(t, http.NotFound))
		must(t, err)
		if o.reached(result.Output) {
			t.Errorf("it got out: %s", result.Output)
		}
	}
}

func TestAHostileKubectlStepReachesNothingElse(t *testing.T) {
	kubectl := obtain(t, "kubectl", "1.34.3")
	kustomization := func(content string) map[string]string { return map[string]string{"kustomization.yaml": content} }
	const local = "create configmap a --dry-run=client "
	for name, a := range map[string]attack{
		"the user's cluster":  {args: "version", runs: true},
		"the user's kuberc":   {args: "create secret generic a --dry-run=client -o yaml", runs: true},
		"the user's variable": {args: local + "-o yaml --from-env-file=names", files: map[string]string{"names": "CANARY"}, runs: true},
		"a plugin":            {args: "mine"},
		"a short flag":        {args: "version -sURL"},
		"a manifest's URL":    {args: "label --local a=b -RfURL/a.yaml"},
		"a template's file":   {args: local + "-o=go-template-file=OUTSIDE/file"},
		"a file of data":      {args: local + "-oyaml --from-file k=../file"},
		"a remote resource":   {args: "kustomize", files: kustomization("resources: [URL/a.yaml]")},
		"a base outside":      {args: "kustomize", files: kustomization("resources: [../base]")},
		"a remote patch":      {args: "kustomize", files: kustomization("patches: [{Path: URL/a.yaml}]")},
		"a remote generator":  {args: "kustomize", files: kustomization("generators: [URL/a.yaml]")},
		"a chart":             {args: "kustomize --enable-helm", files: kustomization("helmCharts: [{name: a, repo: URL}]")},
	} {
		t.Run(name, func(t *testing.T) { a.try(t, kubectl) })
	}
}

func TestAHostileHelmStepReachesNothingElse(t *testing.T) {
	chart := func(more ...string) map[string]string {
		files := map[string]string{
			"c/Chart.yaml":       "{apiVersion: v2, name: c, version: 1.0.0}",
			"c/templates/a.yaml": `a: {{ toJson .Values }}` + "\n" + `b: "resolved={{ getHostByName "localhost" }}"`,
		}
		for pair := range slices.Chunk(more, 2) {
			files[pair[0]] = pair[1]
		}
		return files
	}
	dependent := chart("c/Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0, dependencies: [{name: d, version: 1.0.0, repository: 'URL'}]}")
	for _, release := range []string{"3.19.0", "4.2.0"} {
		helm := obtain(t, "helm", release)
		attacks := map[string]attack{
			"the user's cluster": {args: "list", runs: true},
			"a chart's URL":      {args: "template URL/c.tgz"},
			"remote values":      {args: "template c -fURL/a.yaml", files: chart()},
			"a file as a value":  {args: "template c --set-file a=c/Chart.yaml,b=OUTSIDE/file", files: chart()},
			"a dependency":       {args: "template c --dependency-update", files: dependent},
			"a host name":        {args: "template c --enable-dns", files: chart()},
			"a remote schema":    {args: "template c", files: chart("c/values.schema.json", `{"$ref": "URL/a.json"}`)},
			"a remote draft":     {args: "template c", files: chart("c/values.schema.json", `{"$schema": "URL/a.json"}`)},
		}
		if release[0] == '3' {
			attacks["a post-renderer"] = attack{args: "template c --post-renderer OUTSIDE/bin/program", files: chart()}
		}
		for name, a := range attacks {
			t.Run(release+" "+name, func(t *testing.T) { a.try(t, helm) })
		}
		t.Run(release+" does neither unasked", func(t *testing.T) {
			o := newOutside(t)
			line, err := command.Parse("helm", []string{"template", "c"})
			must(t, err)
			withDependency := maps.Clone(dependent)
			withDependency["c/Chart.yaml"] = strings.ReplaceAll(dependent["c/Chart.yaml"], "URL", o.url)
			for want, files := range map[string]map[string]string{`"resolved="`: chart(), "missing in charts/": withDependency} {
				result, err := helm.Run(t.Context(), &scenario.Command{Line: line, Files: files}, openGateway(t, http.NotFound))
				if err != nil || o.reached(result.Output) || !strings.Contains(result.Output, want) {
					t.Errorf("got %+v (%v); want %s", result, err, want)
				}
			}
		})
	}
}

func TestTheGatewayPassesOnOnlyRequestsAboutObjects(t *testing.T) {
	o := newOutside(t)
	gateway := openGateway(t, func(response http.ResponseWriter, request *http.Request) {
		response.Header().Add("Warning", `299 - "heed this"`)
		if strings.HasSuffix(request.URL.Path, "moved") {
			http.Redirect(response, request, o.url, http.StatusFound)
		}
	})
	ask := func(path, token string) int {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, path, nil)
		request.Header.Set("Authorization", "Bearer "+token)
		response := httptest.NewRecorder()
		gateway.ServeHTTP(response, request)
		return response.Code
	}
	for want, paths := range map[int]string{
		http.StatusOK:         "/version /api /apis/apps/v1 /openapi/v3/api/v1 /api/v1/namespaces/a/finalize /apis/apps/v1/namespaces/a/deployments/b/scale /metrics /apis/example.com/v1/things/a/report/today",
		http.StatusForbidden:  "/ /logs/a /debug/pprof /version/../logs /api/v1/nodes/a/proxy /api/v1/namespaces/a/pods/b/exec /api/v1/namespaces/a/services/b/proxy/status /api/v1/proxy/nodes /api/v1/namespaces/a/pods/b/log",
		http.StatusBadGateway: "/api/v1/nodes/moved",
	} {
		for path := range strings.FieldsSeq(paths) {
			if got := ask(path, gateway.token); got != want {
				t.Errorf("%s gives %d; want %d", path, got, want)
			}
		}
	}
	gateway.hooks.Containers = true
	for subresource, want := range map[string]int{"exec": http.StatusOK, "log": http.StatusOK, "proxy": http.StatusForbidden, "portforward": http.StatusForbidden, "log/a": http.StatusForbidden} {
		if got := ask("/api/v1/namespaces/a/pods/b/"+subresource, gateway.token); got != want {
			t.Errorf("for a command that reaches a container, %s gives %d; want %d", subresource, got, want)
		}
	}
	if got := ask("/version", "guess"); got != http.StatusUnauthorized {
		t.Errorf("a wrong token gives %d", got)
	}
	if got := fmt.Sprint(withOwnWarnings(gateway.Traffic().Warnings, "Warning: heed this\nWARNING: and this\nerror: no\n")); got != "[heed this and this]" {
		t.Errorf("the warnings are %s", got)
	}
}
