package command

import (
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func parse(text string) (Line, error) {
	words := strings.Fields(text)
	return Parse(words[0], words[1:])
}

func TestWhatRunsIsWrittenAnew(t *testing.T) {
	for written, want := range map[string]string{
		"kubectl -n shop apply -Rfweb.yaml --server-side":           "apply --namespace=shop --recursive --filename=web.yaml --server-side",
		"kubectl create -nshop cm web --from-file=k=a.txt":          "create configmap web --namespace=shop --from-file=k=a.txt",
		"kubectl create -f - --dry-run=server":                      "create --filename=- --dry-run=server",
		"kubectl get -Aowide pods -l=a=b":                           "get pods --all-namespaces --output=wide --selector=a=b",
		"kubectl run web --image x -- sh -c --server=y":             "run web --image=x -- sh -c --server=y",
		"kubectl patch pod web -p --kubeconfig":                     "patch pod web --patch=--kubeconfig",
		"kubectl label pod web old-":                                "label pod web old-",
		"helm upgrade -i --server-side true demo ./chart -f a.yaml": "upgrade demo ./chart --install --server-side=true --values=a.yaml",
		"kubectl explain pods -R --max-depth 2":                     "explain pods --recursive --max-depth=2",
		"kubectl get things a --subresource=report":                 "get things a --subresource=report",
		"helm ls -a": "list --all",
	} {
		line, err := parse(written)
		if got := strings.Join(line.Args(), " "); err != nil || got != want {
			t.Errorf("%s gives %q (%v)", written, got, err)
		}
	}
}

func TestOnlySomeCommandsReachAContainer(t *testing.T) {
	for written, want := range map[string]bool{
		"kubectl exec sts/web -c app -- ls":          true,
		"kubectl logs -l app=web --tail 5":           true,
		"kubectl run web --image x --rm -i":          true,
		"kubectl run web --image x --attach=T":       true,
		"kubectl run web --image x -i --stdin=false": false,
		"kubectl run web --image x -- ls -i":         false,
		"helm upgrade -i demo ./chart":               false,
	} {
		if line, err := parse(written); err != nil || line.ReachesContainer() != want {
			t.Errorf("%s: got %t (%v)", written, line.ReachesContainer(), err)
		}
	}
}

func TestEachWayOutIsRefused(t *testing.T) {
	for written, want := range map[string]string{
		"sh -c true":              "only kubectl and helm",
		"kubectl":                 "needs a subcommand",
		"kubectl myplugin":        "unknown subcommand",
		"kubectl create myplugin": "unknown subcommand",
		"kubectl apply -f a.yaml edit-last-applied":           "another program",
		"kubectl create --dry-run token x":                    "credentials",
		"kubectl create secret":                               "unknown subcommand",
		"kubectl diff -f a.yaml":                              "another program",
		"kubectl --server=x get pods":                         "before the subcommand",
		"kubectl get pods -s x":                               "another server",
		"kubectl get pods -Asx":                               "another server",
		"kubectl get pods --serv=x":                           "unknown flag",
		"kubectl get pods --cache_dir=x":                      "unknown flag",
		"kubectl get pods --kuberc x":                         "outside the scenario",
		"kubectl get --raw https://example.invalid/a":         "a path on the cell's API server",
		"kubectl get --raw //example.invalid/a":               "a path on the cell's API server",
		"kubectl exec web ls":                                 "its command after --",
		"kubectl exec -it web -- sh":                          "needs a terminal",
		"kubectl logs web --follow":                           "never ends",
		"kubectl cp web:a b":                                  "outside the scenario",
		"kubectl get pods -w":                                 "never ends",
		"kubectl get pods -- --server=x":                      "takes no --",
		"kubectl get svc a --subresource=proxy":               `"proxy" is not allowed`,
		"kubectl get pods -ogo-template-file=a":               `"go-template-file" is not allowed`,
		"kubectl get pods -o templatefile --template a":       `"templatefile" is not allowed`,
		"kubectl get pods -Ao=custom-columns-file=a":          "is not allowed",
		"kubectl get pods -o":                                 "needs a value",
		"kubectl apply -f https://example.invalid/a":          "is an address",
		"kubectl apply -f a.yaml,/b.yaml":                     "outside",
		"kubectl apply -Rf=a/../../b":                         "outside",
		`kubectl apply -f "a"`:                                "no plain path",
		"kubectl apply -f *":                                  "no plain path",
		"kubectl apply -k GitHub.com/a/b":                     "is an address",
		"kubectl apply -k git@example.invalid/a":              "no plain path",
		"kubectl kustomize . --enable-helm":                   "another program",
		"kubectl kustomize . -o out":                          "unknown flag",
		"kubectl create cm a --from-file=k=/b":                "outside",
		"kubectl create cm a --from-env-file ../b":            "outside",
		"kubectl create secret tls a --cert=a --key=/b":       "outside",
		"kubectl patch pod a --patch-file /b":                 "outside",
		"helm repo add a b":                                   "another server",
		"helm install a oci://example.invalid/a":              "is an address",
		"helm install a ../chart":                             "outside",
		"helm install a chart extra":                          "the folder of a chart",
		"helm install a chart --post-renderer=x":              "another program",
		"helm install a chart --enable-dns":                   "another server",
		"helm install -g chart --name-template x":             "another server",
		"helm install a chart --dependency-update":            "another server",
		"helm install a chart -fhttp://example.invalid":       "is an address",
		"helm install a chart --set-file a=b,c=/d":            "outside",
		"helm install a chart --set-file a={/b}":              "no plain path",
		`helm install a chart --set-file a\=b=c`:              "no plain key",
		"helm template chart --output-dir x":                  "outside the scenario",
		"helm lint chart /other":                              "outside",
		"helm list --kube-apiserver=https://example.invalid/": "another server",
	} {
		if _, err := parse(written); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %q", written, err, want)
		}
	}
}

func TestWhatIsAllowedReadsBackTheSameAndHoldsOnlyListedFlags(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	allowed := 0
	for tool, rules := range map[string]grammar{"kubectl": kubectl(), "helm": helm()} {
		names := slices.Sorted(maps.Keys(rules.subcommands))
		for range 10_000 {
			name := names[random.IntN(len(names))]
			words := append(slices.Sorted(maps.Keys(rules.subcommands[name].options)), "", "-", "--", "a", "a", "json", "/a", "-n", "-s", "--server", "=", "é", "-é", "a b")
			args := strings.Fields(name)
			for range random.IntN(5) {
				word := words[random.IntN(len(words))] + []string{"", "", "=a", "s"}[random.IntN(4)]
				args = slices.Insert(args, len(args)-random.IntN(2), word)
			}
			line, err := Parse(tool, args)
			if err != nil {
				continue
			}
			allowed++
			if again, err := Parse(tool, line.Args()); err != nil || !reflect.DeepEqual(again, line) {
				t.Fatalf("%q runs as %q, which reads as %+v (%v)", args, line.Args(), again, err)
			}
			if slices.ContainsFunc(line.Operands, func(word string) bool { return strings.HasPrefix(word, "-") }) ||
				slices.ContainsFunc(line.Flags, func(flag Flag) bool { return flag.Name == "server" }) {
				t.Fatalf("%q runs as %q", args, line.Args())
			}
		}
	}
	if allowed < 2000 {
		t.Errorf("only %d lines were allowed", allowed)
	}
}

func gather(t *testing.T, written string, files map[string]string) ([]string, error) {
	t.Helper()
	line, err := parse(written)
	if err != nil {
		t.Fatal(err)
	}
	taken, err := line.Gather(Source{Names: slices.Sorted(maps.Keys(files)), Read: func(name string, _ bool) ([]byte, error) { return []byte(files[name]), nil }})
	return slices.Sorted(maps.Keys(taken)), err
}

func TestAKustomizationBringsItsFilesAndNoOthers(t *testing.T) {
	got, err := gather(t, "kubectl apply -k prod", map[string]string{
		"prod/kustomization.yaml": "resources: [../base]\npatches: [{path: more.yaml}, {patch: '- {op: remove, path: /spec}'}]\nconfigMapGenerator: [{name: a, files: [k=a.txt]}]",
		"base/Kustomization":      "resources: [web.yaml, ../prod]\npatchesStrategicMerge: [\"kind: Pod\\nspec: {}\"]",
		"base/web.yaml":           "", "prod/more.yaml": "", "prod/a.txt": "", "prod/unused.yaml": "",
	})
	if want := "base/Kustomization base/web.yaml prod/a.txt prod/kustomization.yaml prod/more.yaml"; err != nil || strings.Join(got, " ") != want {
		t.Errorf("got %v (%v)", got, err)
	}
}

func TestAKustomizationThatLeadsOutIsRefused(t *testing.T) {
	for content, want := range map[string]string{
		"resources: [https://example.invalid/a.yaml]":          "is an address",
		"bases: [github.com/a/b]":                              "is an address",
		"components: [../a]":                                   "outside",
		"resources: [example.invalid/a]":                       "no file of the scenario",
		"Resources: [/a]":                                      "field Resources is not allowed",
		"resources: []\nresources: [/a]":                       "resources",
		"resources: []\n---\nresources: [/a]":                  "2 documents",
		"metadata: &a {resources: [/a]}\n<<: *a":               "outside",
		"patches: [{PATH: /a}]":                                "outside",
		"openapi: {path: 'http://example.invalid'}":            "is an address",
		`patchesStrategicMerge: ["/a\n"]`:                      "outside",
		"secretGenerator: [{name: a, Envs: [/a]}]":             "outside",
		"configMapGenerator: [{name: a, files: [k=../a]}]":     "outside",
		"helmCharts: [{name: a}]":                              "helmCharts is not allowed",
		"generators: [a.yaml]":                                 "generators is not allowed",
		"transformers: [a.yaml]":                               "transformers is not allowed",
		"replacements: [{path: 'https://example.invalid/a'}]":  "is an address",
		"configurations: ['https://example.invalid/a.yaml']\n": "is an address",
	} {
		if _, err := gather(t, "kubectl kustomize", map[string]string{"kustomization.yaml": content, "a.yaml": ""}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %q", content, err, want)
		}
	}
}

func TestAChartsSchemaMayReferOnlyToItself(t *testing.T) {
	for schema, want := range map[string]string{
		`{"$schema": "http://json-schema.org/draft-07/schema#", "properties": {"id": {"$ref": "#/definitions/a"}}, "required": ["id"]}`: "",
		`{"$id": "https://example.invalid/a"}`:                   "",
		`{"allOf": [{"$ref": "https://example.invalid/a"}]}`:     "outside this file",
		`{"\u0024ref": "file:///a"}`:                             "outside this file",
		`{"$ref": "urn:example:size"}`:                           "",
		`{"$dynamicRef": "a.json"}`:                              "outside this file",
		`{"$schema": "https://json-schema.org.example.invalid"}`: "would download",
		`{"$id": "https://example.invalid/a", "$ref": "#/b"}`:    "would make an address",
		`{} {"$ref": "/a"}`:                                      "no JSON",
	} {
		_, err := gather(t, "helm template c", map[string]string{"c/Chart.yaml": "", "c/charts/inner/values.schema.json": schema})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v; want %q", schema, err, want)
		}
	}
	for chart, want := range map[string]string{"c": "is an archive", "repository/redis": "no chart is downloaded"} {
		if _, err := gather(t, "helm template "+chart, map[string]string{"c/Chart.yaml": "", "c/charts/a.tgz": ""}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", chart, err)
		}
	}
}
