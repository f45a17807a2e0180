package trust

import (
	"errors"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
)

// expect wants no risk if says is empty.
func expect(t *testing.T, input string, risks []string, says string) {
	t.Helper()
	if listed := strings.Join(risks, "\n"); says == "" && listed != "" || !strings.Contains(listed, says) {
		t.Errorf("%s\ngave %q; want %q", input, risks, says)
	}
}

func TestTerraform(t *testing.T) {
	release := func(body string) string { return "resource \"helm_release\" \"r\" {\n" + body + "\n}" }
	for text, says := range map[string]string{
		`resource "kubernetes_config_map" "c" { data = { provisioner = upper(file("${path.module}/own.txt")) } }`: "",
		"terraform {\nrequired_providers { k = { source = \"hashicorp/kubernetes\" } }\n}":                        "",
		`provider "kubernetes" { ignore_labels = ["a"] }`:                                                         "",
		`provider "helm" { kubernetes = {} }`:                                                                     "",
		`module "m" { source = "./inner" }`:                                                                       "",
		release("chart = \"${path.module}/chart\"\ndynamic \"set\" {}"):                                           "",

		`locals { a = "${file("/own.txt")}" }`:                               "file()",
		`locals { a = file("../own.txt") }`:                                  "file()",
		`locals { a = file("~/../own.txt") }`:                                "file()",
		`locals { a = file(var.name) }`:                                      "file()",
		"locals {\na = <<X\n%{ if core::fileexists(\"x\") }%{ endif }\nX\n}": "core::fileexists()",
		`locals { a = templatefile("own.txt", {}) }`:                         "templatefile()",
		`locals { a = invented_later() }`:                                    "invented_later()",
		`data "terraform_remote_state" "s" {}`:                               "terraform_remote_state",
		`data "helm_template" "t" {}`:                                        "helm_template",
		`check "c" {}`:                                                       "check c",
		"removed {\nprovisioner \"local-exec\" {}\n}":                        "provisioner",
		"terraform {\nbackend \"local\" {}\n}":                               "backend of terraform",
		`provider "kubernetes" { host = "x" }`:                               "host of provider",
		"provider \"kubernetes\" {\nexec {}\n}":                              "exec of provider",
		"provider \"kubernetes\" {\ndynamic \"exec\" {}\n}":                  "dynamic of provider",
		"provider \"helm\" {\nkubernetes { host = \"x\" }\n}":                "host of kubernetes",
		`provider "helm" { kubernetes = local.anything }`:                    "the argument kubernetes",
		`module "m" { source = "git::https://example.invalid" }`:             "this module",
		`module "m" { source = "./a/../.." }`:                                "this module",
		`module "m" { source = "./a\\..\\.." }`:                              "this module",
		release(`chart = "oci://example.invalid/../../chart"`):               "its chart",
		release(`chart = var.chart`):                                         "its chart",
		release(`chart = "./fetching"`):                                      "its chart",
		release("chart = \"./chart\"\nrepository = \"x\""):                   "repository of helm_release",
		release("chart = \"./chart\"\ndynamic \"postrender\" {}"):            "postrender of helm_release",
		`resource "kubernetes_pod" {`:                                        "cannot be checked",
	} {
		files := map[string][]byte{
			"main.tf": []byte(text), "own.txt": {}, "chart/Chart.yaml": {},
			"fetching/Chart.yaml": {}, "fetching/values.schema.json": []byte(`{"$ref": "https://example.invalid/schema"}`),
		}
		expect(t, text, Check(&scenario.Script{TerraformFiles: files}, Setting{}), says)
	}
	for _, name := range []string{"a.tf.json", "a.tofu.json", "tests/a.tftest.hcl", "a.tftest.json", "inner/a.tofu"} {
		expect(t, name, Check(&scenario.Script{TerraformFiles: map[string][]byte{name: []byte(`action "a" "b" {}`)}}, Setting{}), name)
	}
	script := &scenario.Script{TerraformFiles: map[string][]byte{"main.tf": []byte(release(`chart = "chart"`)), "chart/Chart.yaml": {}}}
	expect(t, "an old provider", Check(script, Setting{Releases: scenario.Versions{"provider-helm": version.MustParse("2.8.0")}}), "host names")
}

func TestWherePodsRunOnlyPlainPlaceholdersNeedNoConsent(t *testing.T) {
	pod := func(container, spec string) string {
		return "{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: example.invalid/a:1, " + container + "}], " + spec + "}}"
	}
	const apply, kubectl = "- apply: f.yaml", "- kubectl: {args: [apply, -f, f.yaml]}"
	for _, test := range []struct{ step, file, says string }{
		{apply, pod("readinessProbe: {httpGet: {port: 80}}", "volumes: [{name: v, emptyDir: {}}]"), ""},
		{kubectl, pod("securityContext: {capabilities: {drop: [ALL]}}", ""), ""},
		{"- kubectl: {args: [create, deploy, d, --image=example.invalid/a:1]}", "", ""},
		{"- kubectl: {args: [create, cm, c, --from-file=f.yaml]}", "[", ""},
		{"- kubectl: {args: [get, pods, -n, kube-system]}", "", ""},

		{apply, pod("", "initContainers: [{name: i, image: busybox}]"), "container of busybox"},
		{apply, pod("securityContext: {privileged: true}", ""), "securityContext.privileged"},
		{apply, pod("securityContext: {capabilities: {add: [SYS_ADMIN]}}", ""), "capabilities.add"},
		{apply, pod("lifecycle: {preStop: {httpGet: {host: example.invalid, port: 80}}}", ""), "httpGet.host"},
		{apply, pod("", "volumes: [{name: v, hostPath: {path: /}}]"), "volumes.hostPath"},
		{apply, pod("", "volumes: [{name: v, image: {reference: busybox}}]"), "volumes.image"},
		{apply, pod("", "inventedLater: true"), "spec.inventedLater"},
		{kubectl, "{apiVersion: v1, kind: ConfigMap, items: [" + pod("", "hostPID: true") + "]}", "spec.hostPID"},
		{kubectl, "a: b\n---\n[", "any container"},
		{apply, "{apiVersion: batch/v1, kind: CronJob, metadata: {name: c}, spec: {jobTemplate: {spec: {template: {spec: {containers: [{image: busybox}]}}}}}}", "busybox"},
		{apply, "{apiVersion: v1, kind: ReplicationController, metadata: {name: r}}", "this kind"},
		{apply, "{apiVersion: v1, kind: ConfigMap, metadata: {name: coredns, namespace: kube-system}}", "own containers"},
		{"- kubectl: {args: [create, cm, c, -nkube-system]}", "", "any container"},
		{"- kubectl: {args: [run, p, --image, busybox]}", "", "container of busybox"},
		{"- kubectl: {args: [run, p, --image=example.invalid/a:1, --privileged]}", "", "any container"},
		{"- kubectl: {args: [run, p, --image=example.invalid/a:1, '--overrides={}']}", "", "any container"},
		{"- kubectl: {args: [set, image, deploy/d, c=busybox]}", "", "any container"},
		{"- helm: {args: [rollback, r]}", "", "any container"},
		{"- patch: {kind: Pod, name: p, ops: [{op: remove, path: /spec/a}]}", "", "any container"},
	} {
		script := load(t, "", test.step, map[string]string{"f.yaml": test.file}).Expansions[0].Script
		expect(t, test.step+" "+test.file, Check(script, Setting{Containers: true}), test.says)
		expect(t, "with simulated pods, "+test.step+" "+test.file, Check(script, Setting{}), "")
	}
}

func TestOperatorsStagesAndVolumes(t *testing.T) {
	files := map[string]string{
		"stage.yaml": "{apiVersion: kwok.x-k8s.io/v1alpha1, kind: Stage, metadata: {name: mine}}",
		"patch.yaml": "{apiVersion: kuberepro/v1alpha1, kind: InstallPatch, standIn: x, patch: {kind: Deployment, name: d, ops: [{op: remove, path: /a}]}}",
		"main.tf":    `resource "kubernetes_pod" "p" {}`,
		"class.yaml": "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: c}, provisioner: kubernetes.io/glusterfs}",
		"rbd.yaml":   "{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {rbd: {}}}",
		"kept.yaml":  "{apiVersion: v1, kind: PersistentVolume, metadata: {name: v}, spec: {hostPath: {path: /tmp/data}}}",
	}
	const settle, ray, terraform = "- settle: {}", "needs: {kuberay: '*'}\n", "needs: {terraform: '*'}"
	for _, test := range []struct {
		fields, step string
		setting      Setting
		says         string
	}{
		{ray, settle, Setting{}, ""},
		{"needs: {kubeblocks: '*'}\ninstall: {kubeblocks: {addOns: redis}}", settle, Setting{}, ""},
		{"", "- apply: kept.yaml", Setting{NoSandbox: true}, ""},
		{ray, settle, Setting{NoSandbox: true}, "no sandbox"},
		{ray, settle, Setting{Containers: true}, "no sandbox"},
		{"", settle, Setting{Existing: true}, "your own cluster"},
		{ray + "install: {kuberay: {values: {env: [{name: A}]}}}", settle, Setting{}, `{"env":[{"name":"A"}]}`},
		{ray + "install: {kuberay: {env: {A: b}}}", settle, Setting{}, "A=b"},
		{ray + "install: {kuberay: {patches: patch.yaml}}", settle, Setting{}, "Deployment d would be patched"},
		{"simulate: {stages: stage.yaml}", settle, Setting{}, "mine"},
		{"", "- apply: class.yaml", Setting{}, "glusterfs"},
		{"", "- apply: rbd.yaml", Setting{}, "rbd"},
		{terraform, "- terraform: {run: apply}", Setting{Containers: true}, "any container"},
		{terraform, "- terraform: {run: import, address: -state-out=x, id: a}", Setting{}, "for a flag"},
	} {
		expect(t, test.fields+"\n"+test.step, Check(load(t, test.fields, test.step, files).Expansions[0].Script, test.setting), test.says)
	}
}

func TestTheGateAsksOnceAboutEachRisk(t *testing.T) {
	risky := spellings(t)[0]
	for _, answer := range []bool{false, true} {
		questions, shown := 0, ""
		gate := &Gate{Show: func(list string) { shown += list }, Ask: func() bool { questions++; return answer }}
		harmless := planOf(t, "")
		if gate.Admit(harmless); !harmless.Confined || harmless.Cells[0].Skip != "" || shown != "" {
			t.Errorf("a scenario with no risk must run confined, unasked; shown: %s", shown)
		}
		for range 2 {
			p := planOf(t, "", risky)
			if gate.Admit(p); p.Confined == answer || (p.Cells[0].Skip == "") != answer {
				t.Errorf("with the answer %t, confined is %t and the cell's Skip %q", answer, p.Confined, p.Cells[0].Skip)
			}
		}
		if questions != 1 || strings.Count(shown, risky.listener.Addr().String()) != 1 {
			t.Errorf("it asked %d times, and showed:\n%s", questions, shown)
		}
	}
}

func TestOnKindACellWithARealContainerIsSkipped(t *testing.T) {
	for image, skipped := range map[string]bool{"busybox": true, "example.invalid/a:1": false} {
		s := load(t, "", "- kubectl: {args: [run, p, --image="+image+"]}", nil)
		p, err := plan.Of(t.Context(), plan.Selection{Profile: "packages", Backend: "kind"}, []*scenario.Scenario{s})
		must(t, err)
		if (&Gate{}).Admit(p); strings.HasPrefix(p.Cells[0].Skip, ErrNoConsent.Error()) != skipped {
			t.Errorf("with %s, Skip is %q", image, p.Cells[0].Skip)
		}
	}
}

func TestConsentListsWhatAMoveToKindWouldStart(t *testing.T) {
	s := load(t, "", "- kubectl: {args: [run, p, --image=busybox]}", nil)
	for _, yes := range []bool{false, true} {
		p, err := plan.Of(t.Context(), plan.Selection{Profile: "packages", Backend: plan.Auto}, []*scenario.Scenario{s})
		must(t, err)
		if p.Kind == nil {
			t.Skip("every cell starts on kind here")
		}
		shown := ""
		(&Gate{Yes: yes, Show: func(list string) { shown += list }}).Admit(p)
		if strings.Contains(shown, "busybox") != yes || p.Confined == yes || p.Cells[0].Skip != "" {
			t.Errorf("with yes %t, confined is %t, Skip is %q, and it showed %q", yes, p.Confined, p.Cells[0].Skip, shown)
		}
	}
}

func TestOnlyAnUnchangedBuiltInScenarioNeedsNoConsent(t *testing.T) {
	builtIn, err := library.BuiltIn("helm-provider-chart-version")
	must(t, err)
	gate := &Gate{}
	must(t, gate.Programs(builtIn))
	p, err := plan.Of(t.Context(), plan.Selection{Profile: "packages", Backend: "embedded", Unsupported: true}, []*scenario.Scenario{builtIn})
	must(t, err)
	if gate.Admit(p); p.Confined {
		t.Error("it would run confined")
	}
	builtIn.Digest += "changed"
	if err := gate.Programs(builtIn); !errors.Is(err, ErrNoConsent) {
		t.Errorf("with a program of its own, the changed one gave %v", err)
	}
}

func TestACommandInAContainerNeedsConsent(t *testing.T) {
	for step, says := range map[string]string{
		"- kubectl: {args: [exec, web, --, id]}":                      "it would run exec web -- id",
		"- kubectl: {name: a, poll: true, args: [exec, web, --, id]}": "it would run exec web -- id",
		"- kubectl: {args: [logs, web]}":                              "",
	} {
		expect(t, step, Check(load(t, "", step, nil).Expansions[0].Script, Setting{Containers: true}), says)
	}
}
