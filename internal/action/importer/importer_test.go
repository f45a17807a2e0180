package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan/library"
)

// draftOf reads a report in which ~ stands for a backtick.
func draftOf(report string) (*Draft, error) {
	in := &input{from: "r.md"}
	in.add("r.md", strings.ReplaceAll(report, "~", "`"))
	return in.draft("r")
}

func load(t *testing.T, files map[string][]byte) (*scenario.Scenario, error) {
	dir := t.TempDir()
	if err := Save(dir, files); err != nil {
		t.Fatal(err)
	}
	return library.Alone(dir)
}

// everything is each file of a draft, below its name.
func everything(d *Draft) string {
	var all strings.Builder
	for _, name := range sortedKeys(d.Files) {
		fmt.Fprintf(&all, "== %s\n%s", name, d.Files[name])
	}
	return all.String()
}

const (
	configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	fenced    = "~~~yaml\n" + configMap + "~~~\n"
)

func TestWhatADraftHolds(t *testing.T) {
	for name, c := range map[string]struct {
		report string
		// A text that starts with ! must not be there.
		want []string
	}{
		"words mean nothing": {
			"Note the value, it is not right but wrong:\n~~~\n$ kubectl get cm a -o jsonpath='{.data.k}'\nv\n~~~\nThe pod is recreated again and again.",
			[]string{"reported: []", "!stdout"},
		},
		"a command in backticks beside a block": {"Run ~kubectl delete cm a~:\n~~~\nkubectl get cm\n~~~", []string{"r.md:1 was left out", `!"delete"`}},
		"an image stays": {
			"apiVersion: batch/v1\nkind: Job\nmetadata: {name: j}\nspec: {template: {spec: {containers: [{name: c, image: busybox, args: [--verbose, 'false']}]}}}\n",
			[]string{"image: busybox", "!example.invalid"},
		},
		"a chart called base":     {"~~~\nhelm install demo charts/base\nkubectl get cm\n~~~", []string{"!istio", "r.md:2 was left out"}},
		"Istio's own base":        {"~~~\nhelm install b istio/base --set a.b=1 --version 1.25.2\nkubectl get cm\n~~~", []string{"istio: \"*\"", "b: 1", "--with istio=1.25.2"}},
		"a here-document":         {"~~~\n$ cat <<EOF | kubectl apply -f -\n" + configMap + "EOF\nconfigmap/a created\n~~~", []string{"stdin: step-1.yaml", "== step-1.yaml\n" + configMap, "!objects.yaml"}},
		"a named file":            {"Save ~cm.yaml~:\n" + fenced + "~~~\nk apply -f ./cm.yaml\n~~~", []string{`"--filename=step-1/cm.yaml"`, "== step-1/cm.yaml\n" + configMap, "!guess"}},
		"a file that cat shows":   {"~~~\n$ cat /tmp/x.yaml\n" + configMap + "$ kubectl create -f /tmp/x.yaml\n~~~", []string{"== step-1/tmp/x.yaml\n" + configMap, "!objects.yaml"}},
		"a file with no name":     {fenced + "Run ~kubectl apply -f x.yaml~.", []string{"as a guess, r.md:2-4 is the file x.yaml"}},
		"a file that changes":     {"~~~\necho a > f.txt\nkubectl create cm a --from-file=k=f.txt\necho b > f.txt\nkubectl create cm b --from-file=f.txt\n~~~", []string{"step-1/f.txt\na", "step-2/f.txt\nb", "=k=step-1/f.txt"}},
		"a file that is lacking":  {"~~~\nkubectl apply -f x.yaml\nkubectl get cm\n~~~", []string{"r.md:2 was left out: a file that it reads was not pasted"}},
		"output is not applied":   {"~~~\n$ kubectl create cm a\n$ kubectl get cm a -o yaml\n" + configMap + "~~~", []string{"!objects.yaml"}},
		"output is all there is":  {"~~~\n$ kubectl get cm a -o yaml\n" + configMap + "~~~", []string{"- apply: objects.yaml", "!- kubectl"}},
		"a script in a manifest":  {"~~~\n" + configMap + "data:\n  run: |\n    kubectl delete ns a\n~~~", []string{"kubectl delete ns a", "!- kubectl"}},
		"a mention":               {"~kubectl get pods~ shows it.\n~~~\nkubectl create cm a\n~~~", []string{"!step-2"}},
		"a hint of the form":      {"<!--\nkubectl delete ns a\nKubernetes 1.21\n-->\n" + fenced, []string{"!delete", "!1.21"}},
		"holes":                   {"~~~\nkubectl create cm <my name> -n $NS\n~~~", []string{`"my-name", "--namespace=ns"`, "$NS was not filled in", "== namespaces.yaml"}},
		"a chart in parts":        {"templates/a.yaml\n" + fenced + "values.yaml\n~~~\na: 1\n~~~\n~~~\nhelm install demo ./demo\n~~~", []string{`"demo", "./step-1/demo"`, "step-1/demo/values.yaml", "step-1/demo/Chart.yaml"}},
		"helm create":             {"~~~\nhelm create c\nrm -r c/templates/*\ncat > c/templates/a.yaml <<E\n" + configMap + "E\nhelm template c\n~~~", []string{"c/templates/a.yaml", "!deployment.yaml"}},
		"a second form":           {fenced + strings.Replace(fenced, "a}", "a}\ndata: {k: v}", 1), []string{"it is a second form of ConfigMap a", "!objects-2"}},
		"a change that fails":     {fenced + strings.Replace(fenced, "a}", "a}\ndata: {k: v}", 1) + "~error: the field is immutable~", []string{"--filename=objects-2.yaml", "reported: [quoted-error]"}},
		"a slipped line":          {"apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n namespace: b\n", []string{"this line is moved 1 to the right", "  namespace: b"}},
		"the report's own braces": {"~~~\nkubectl create cm a --from-literal='k=${{ x }}'\n~~~", []string{`${{ '${{' }} x }}`}},
		"feature gates":           {"~~~\nkind: Cluster\napiVersion: kind.x-k8s.io/v1alpha4\nfeatureGates:\n  SomeGate: true\n~~~\n" + fenced, []string{"featureGates:\n    SomeGate: true"}},
		"a panic":                 {fenced + "~~~\npanic: runtime error: index out of range\n~~~", []string{"crashed('kube-scheduler')"}},
		"a namespace whose name is in other text": {
			"~~~\napiVersion: v1\nkind: Namespace\nmetadata: {name: shop, labels: {istio-injection: enabled}}\n---\napiVersion: v1\nkind: Pod\n" +
				"metadata: {name: shop-db, namespace: shop}\nspec: {containers: [{name: web, image: registry.example.com/shop/web:1}]}\n~~~\n",
			[]string{"control:\n  values: {injection: disabled}", "{name: shop-db, namespace: shop}", "registry.example.com/shop/web"},
		},
		"a later comment":         {"[ann]\n\n" + fenced + "\n[bob]\n\n~~~\nkubectl delete cm a\n~~~\nOn k8s 1.30.", []string{"it is in a later comment", "!delete", "kubernetes=1.30"}},
		"code that runs":          {"resource \"kubernetes_namespace\" \"a\" {\n  provisioner \"local-exec\" { command = \"id\" }\n}\n", []string{`provisioner "local-exec"`}},
		"a plan that must change": {"resource \"kubernetes_config_map\" \"a\" {\n  data = { at = timestamp() }\n}\n", []string{"!plan-never-empty:"}},
		"missing references": {
			"variable \"n\" { type = number }\nresource \"aws_vpc\" \"v\" {}\nresource \"kubernetes_pod\" \"a\" {\n  provider = kubernetes.eu\n  count = var.n\n  x = aws_vpc.v.id\n" +
				"  y = kubernetes_secret.key.metadata.0.name\n  z = local.here\n}\nlocals { here = 1 }\n",
			[]string{"count = 1\n  x = \"v\"\n  y = \"key\"\n  z = local.here", "!kubernetes.eu", "kind: Secret", "it needs the provider aws"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			d, err := draftOf(c.report)
			if err == nil {
				_, err = load(t, d.Files)
			}
			if err != nil {
				t.Fatal(err)
			}
			for _, want := range c.want {
				if text, isUnwanted := strings.CutPrefix(want, "!"); strings.Contains(everything(d), text) == isUnwanted {
					t.Errorf("want %q in:\n%s", want, everything(d))
				}
			}
		})
	}
}

func TestAnInjectedAddOnGetsItsControlAndItsStages(t *testing.T) {
	d, err := draftOf("Kubeblocks 0.9.4-beta15\n\napiVersion: v1\nkind: Namespace\nmetadata:\n  name: db\n  labels:\n    istio-injection: enabled\n\nThen:\n\n" +
		"apiVersion: apps.kubeblocks.io/v1alpha1\nkind: Cluster\nmetadata: {name: db, namespace: db}\nspec: {clusterDefinitionRef: apecloud-mysql}\n")
	if err != nil {
		t.Fatal(err)
	}
	s, err := load(t, d.Files)
	if err != nil {
		t.Fatal(err)
	}
	first := s.Expansions[0]
	got := fmt.Sprint(d.Versions, d.Subjects, first.Control != nil, first.Script.StageNames(), len(first.Script.OwnStages()), len(first.Script.Assumptions))
	if want := "map[kubeblocks:0.9.4-beta.15] [kubeblocks] true [the simulated stage mysql-role-probe] 0 2"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
	if d.Files[scenario.FileName], err = d.Only(scenario.RecreationLoop, map[string]string{"kubeblocks": "0.9.4"}); err == nil {
		s, err = load(t, d.Files)
	}
	if err != nil || s.DraftWarning() != nil || len(s.Expansions[0].Script.Judge.Symptoms) != 1 {
		t.Errorf("%v in:\n%s", err, d.Files[scenario.FileName])
	}
}

func TestQuotes(t *testing.T) {
	for _, c := range []struct{ quoted, same, other string }{
		{`Error from server (NotFound): pods "web" not found`, `Error from server (NotFound): pods "web" not found`, `pods "db" not found`},
		{`Error from server (Invalid): error when creating "a.yaml": Pod "web" is invalid: x: Required value`, `Pod "web" is invalid: x: Required value`, `Pod "web" is invalid: y: Required value`},
		{`The Job "web" is invalid: spec: Invalid value: core.Spec{A:{B:"c"}}: field is immutable`, `The Job "web" is invalid: spec: Invalid value: {"a":1}: field is immutable`, `The Job "web" is invalid: spec: Invalid value: 1`},
		{`Error: UPGRADE FAILED: cannot reach 10.0.0.7:443 any more`, `cannot reach 127.0.0.1:6443 any more`, `cannot find it any more`},
		{`error: Invalid value: -7: must be positive`, `Invalid value: -7: must be positive`, `Invalid value: -8: must be positive`},
		{`5s  Warning  FailedCreate  replicaset/web-5d9c  Error creating: pods "web-x2k9p" is forbidden`, `Error creating: pods "web-aaaaa" is forbidden`, `Error creating: pods is late`},
		{`E0102 10:00:00.1  7 a.go:12] sync of shop/web failed: no such owner`, `sync of default/web failed: no such owner`, `sync failed: timeout`},
		{`{"level":"error","error":"the \"web\" thing is gone"}`, `the \"web\" thing is gone`, `the thing is here`},
		{"│ Error: Bad block\n│\n│   on a.tf line 3:\n│    3: x {\n│\n│ Blocks of this type\n│ are not expected.\n╵", "Bad block: Blocks of this type are not expected.", "Bad block: It lacks a label."},
		{"Error: Bad block\n\n  on a.tf line 3:\n\nIt lacks a label.\n\nI tried twice.", "Bad block: It lacks a label.", "Bad block: It is odd."},
		{"Error: the chart is broken\n\nI tried twice.", "the chart is broken", "the chart is fine"},
	} {
		found := quotesIn(&block{lines: strings.Split(c.quoted, "\n")})
		if len(found) != 1 {
			t.Errorf("%s: found %v", c.quoted, found)
			continue
		}
		if pattern := regexp.MustCompile(found[0].pattern("name: web\nreplicas: -7")); !pattern.MatchString(c.same) || pattern.MatchString(c.other) {
			t.Errorf("%s: %s should match %q, and not %q", c.quoted, pattern, c.same, c.other)
		}
	}
}

func TestVersionsThatAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"On k8s 1.30, and KubeBlocks v0.9.4-beta15.":                                      "kubeblocks:0.9.4-beta.15 kubernetes:1.30",
		"Kubernetes 1.29 has it.\nKubernetes version: 1.19":                               "kubernetes:1.19",
		"### Kubernetes version\n\n<details>\n\n```console\nv1.31.4-eks-2d5f260":          "kubernetes:1.31.4",
		"Client Version: v1.33.1\nKustomize Version: v5.6.0\nServer Version: v1.32.3":     "kubectl:1.33.1 kubernetes:1.32.3",
		`Server Version: version.Info{Major:"1", Minor:"27+", GitVersion:"v1.27.3", Go`:   "kubernetes:1.27.3",
		"$ helm version\nversion.BuildInfo{Version:\"v3.14.2\", GoVersion:\"go1.21.7\"}":  "helm:3.14.2",
		"Terraform v1.6.2\n+ provider registry.terraform.io/hashicorp/kubernetes v2.27.0": "provider-kubernetes:2.27.0 terraform:1.6.2",
		"Helm provider version: 2.9.0, the server 1.2.3.4, nginx 1.27":                    "provider-helm:2.9.0",
	} {
		found := mentions(text)
		delete(found, "")
		if got := fmt.Sprint(found); got != "map["+want+"]" {
			t.Errorf("%q: got %s; want %s", text, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	prose := strings.Repeat("It's a `word` of version 1.2, which isn't code.\n\n", 100_000)
	if _, err := draftOf(prose); err == nil || len(err.Error()) > 200 {
		t.Errorf("prose gives %.300v", err)
	}
	d, err := draftOf("~~~\n" + strings.Repeat("kubectl get cm\n", 3*maxCommands) + "~~~")
	if err != nil || len(d.content.Steps) != maxCommands || len(d.Notes) != maxListed+1 || strings.Count(string(d.Files[notesFile]), "\n") != 2*maxCommands {
		t.Errorf("got %v, %d steps and %d notes", err, len(d.content.Steps), len(d.Notes))
	}
	if len(d.Listing.Gaps) != maxInListing || d.Listing.Omitted != 2*maxCommands-maxInListing {
		t.Errorf("the listing has %d gaps, and omits %d", len(d.Listing.Gaps), d.Listing.Omitted)
	}
	file := filepath.Join(t.TempDir(), "big.md")
	if err := os.WriteFile(file, make([]byte, maxFileBytes+1), 0o644); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(file, "r"); err == nil || !strings.Contains(err.Error(), "over the limit of 8 MiB") {
		t.Error(err)
	}
}
