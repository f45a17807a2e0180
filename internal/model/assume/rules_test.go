package assume

import (
	"cmp"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/scenarios"
)

const (
	onStatus = `object('Deployment', 'web').status.readyReplicas == 1`
	onSpec   = `object('Deployment', 'web').spec.replicas == 1`
)

func load(head, steps, healthy string) (*scenario.Scenario, error) {
	text := fmt.Sprintf("apiVersion: kuberepro/v1alpha1\nkind: Scenario\nname: s\ntitle: t\n%s\nsteps:\n%s\n- judge:\n    healthy: %q\n    symptoms: {bad: \"exists('ConfigMap', 'bad')\"}\n",
		head, cmp.Or(steps, "- settle: {}"), cmp.Or(healthy, onStatus))
	files := fstest.MapFS{
		"scenario.yaml":    {Data: []byte(text)},
		"main.tf":          {Data: []byte(`resource "kubernetes_namespace" "a" {}`)},
		"chart/Chart.yaml": {Data: []byte("apiVersion: v2\nname: c\nversion: 1.0.0\n")},
	}
	return scenario.Load(scenario.Source{Files: files, Label: "s"}, step.Verbs())
}

func script(t *testing.T, head, steps, healthy string) *scenario.Script {
	t.Helper()
	s, err := load(head, steps, healthy)
	if err != nil {
		t.Fatal(err)
	}
	return s.Expansions[0].Script
}

// pod reads a pod's spec. One with no containers of its own is that of the container app, which has a placeholder image unless it names another.
func pod(t *testing.T, spec string) Pod {
	t.Helper()
	if !strings.Contains(spec, "containers:") {
		if !strings.Contains(spec, "image:") {
			spec = "image: example.invalid/app:1, " + spec
		}
		spec = "containers: [{name: app, " + spec + "}]"
	}
	read := Pod{Name: "web-0"}
	if err := yaml.Unmarshal([]byte("{"+spec+"}"), &read.Spec); err != nil {
		t.Fatal(err)
	}
	return read
}

func TestOnlyListedFieldsArePlayed(t *testing.T) {
	const idle = "containers: [{name: app, image: example.invalid/app:1}], "
	const nested = "containers: [{name: app, image: example.invalid/app:1, volumeMounts: [{name: a, mountPath: /a/}, {name: b, mountPath: /a/b}]}], "
	for spec, want := range map[string]string{
		"ports: [{containerPort: 80}], env: [{name: A, value: b}], resources: {requests: {cpu: 1}, limits: {cpu: '0'}}":                 "",
		"securityContext: {}, tty: false, volumeMounts: [{name: a, mountPath: /a, mountPropagation: None}]":                             "",
		idle + "activeDeadlineSeconds: 5, hostNetwork: false, nodeName: n, volumes: [{name: a, hostPath: {path: /a}}]":                  "",
		"securityContext: {runAsNonRoot: true, privileged: false, capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}": "",
		"image: nginx, securityContext: {runAsNonRoot: true}":                                                                           "image securityContext",
		idle + "securityContext: {fsGroup: 1, sysctls: [{name: a}]}":                                                                    "pod.securityContext",
		nested + "volumes: [{name: a, secret: {secretName: a}}]":                                                                        "volumeMounts.mountPath",
		nested + "volumes: [{name: a, emptyDir: {}}]":                                                                                   "",
		idle + "securityContext: {runAsGroup: 1}":                                                                                       "pod.securityContext",
		"image: nginx, command: [sh]":                                                                                                   "command image",
		"resources: {limits: {memory: 1Mi}}":                                                                                            "resources.limits",
		"securityContext: {capabilities: {add: [X]}}, readinessProbe: {grpc: {}}":                                                       "readinessProbe securityContext",
		"env: [{name: A, valueFrom: {fileKeyRef: {key: a}}}]":                                                                           "env.fileKeyRef",
		idle + "volumes: [{name: a, projected: {sources: [{podCertificate: {}}]}}]":                                                     "pod.volumes",
		"fieldOfTheFuture: 1, restartPolicy: Always":                                                                                    "fieldOfTheFuture restartPolicy",
		"volumeMounts: [{name: a, mountPath: /a, subPathExpr: $(A)}]":                                                                   "volumeMounts.subPathExpr",
		idle + "hostUsers: false, fieldOfTheFuture: {a: 1}":                                                                             "pod.fieldOfTheFuture pod.hostUsers",
		idle + "volumes: [{name: a, hostPath: {path: /a, type: Socket}}]":                                                               "pod.volumes",
		idle + "volumes: [{name: a, nfs: {server: s, path: /}}]":                                                                        "pod.volumes",
		idle + "nodeName: node, nodeSelector: {kubernetes.io/os: windows}":                                                              "pod.nodeName",
	} {
		var got []string
		for _, container := range (Cluster{}).Containers([]Pod{pod(t, spec)}) {
			got = append(got, container.FieldNames()...)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: %v are assumed, want %q", spec, got, want)
		}
	}
}

func TestWhatReadsTheNode(t *testing.T) {
	const terraform = "needs: {terraform: '*'}"
	for _, c := range []struct {
		head, steps, healthy string
		want                 use
	}{
		{healthy: onSpec, want: ignores},
		{healthy: `object('ConfigMap', 'a').data.k == 'v' && size(rejected('Deployment')) == 0`, want: ignores},
		{healthy: `object('Pod', 'a').spec.priority == 1 && object('po', 'a').metadata.?labels.hasValue()`, want: ignores},
		{healthy: onStatus, want: reads},
		{healthy: `object('Job', 'a').?status.hasValue()`, want: reads},
		{healthy: `objects('Job').all(j, j['status'].failed == 0)`, want: reads},
		{healthy: `string(object('Job', 'a')) == ''`, want: reads},
		{healthy: `exists('pods', 'a')`, want: reads},
		{healthy: `has(object('Pod', 'a').metadata.deletionTimestamp)`, want: reads},
		{healthy: `exists('Po' + 'd', 'a')`, want: reads},
		{healthy: `size(objects('endpointslices.discovery.k8s.io')) == 1`, want: reads},
		{healthy: `mostRecreations() == 0`, want: reads},
		{healthy: `size(events()) == 0`, want: reads},
		{steps: "- require: {that: ready, cel: \"" + onStatus + "\"}", healthy: onSpec, want: awaits},
		{steps: "- helm: {args: [install, a, ./chart], name: c, mayFail: true}", healthy: "command('c').ok", want: ignores},
		{steps: "- helm: {args: [install, a, ./chart, --wait], name: c}", healthy: "command('c').stdout != ''", want: awaits},
		{steps: "- helm: {args: [install, a, ./chart, --atomic], name: c, mayFail: true}", healthy: "command('c').ok", want: reads},
		{steps: "- kubectl: {args: [get, deploy, '-ojsonpath={.items[0].spec.replicas}'], name: c}", healthy: "command('c').stdout == '1'", want: ignores},
		{steps: "- kubectl: {args: [get, cm/a, -o, yaml], name: c}", healthy: "command('c').stdout == '1'", want: ignores},
		{steps: "- kubectl: {args: [get, deploy], name: c, mayFail: true}", healthy: "command('c').stderr == ''", want: ignores},
		{steps: "- kubectl: {args: [get, deploy], name: c}", healthy: "command('c').stdout.contains('1/1')", want: reads},
		{steps: "- kubectl: {args: [get, 'cm,pods', -o, name], name: c}", healthy: "command('c').stdout == ''", want: reads},
		{steps: "- kubectl: {args: [rollout, status, deploy/web], name: c, mayFail: true}", healthy: "command('c').ok", want: reads},
		{head: terraform, steps: "- terraform: {run: apply, name: c, mayFailWith: Unsupported argument}", healthy: "terraform('c').ok", want: ignores},
		{head: terraform, steps: "- terraform: {run: apply, name: c, mayFailWith: '.'}", healthy: "terraform('c').ok", want: reads},
		{head: terraform, steps: "- terraform: {run: apply, name: c, mayFailWith: 'web is not finished rolling out'}", healthy: "terraform('c').ok", want: reads},
	} {
		if got := (Cell{Script: script(t, c.head, c.steps, c.healthy)}).nodeReads().use; got != c.want {
			t.Errorf("%s %s: the use is %d, want %d", c.steps, c.healthy, got, c.want)
		}
	}
}

func TestWhenAVerdictNeedsARealNode(t *testing.T) {
	const (
		none    = "no control"
		job     = "restartPolicy: Never, containers: [{name: app, image: busybox}]"
		idle    = "{name: app, image: example.invalid/app:1}"
		istio   = "needs: {istio: '*'}"
		waiting = "- require: {that: ready, cel: \"" + onStatus + "\"}"
	)
	meshed := func(proxy string) string { return "containers: [" + idle + ", {name: istio-proxy, " + proxy + "}]" }
	stating := func(item string) string { return "simulate: {assume: [{" + item + ", that: it is so}]}" }
	for name, c := range map[string]struct{ head, steps, healthy, variant, control, want string }{
		"nothing assumed":            {control: none},
		"another image":              {variant: "image: nginx:bad", control: "image: nginx", want: "differs from the control's in something that is not played (image)"},
		"a shared image":             {variant: "image: nginx", control: "image: nginx"},
		"a field that is taken out":  {variant: "image: busybox", control: "image: busybox, command: [sleep]", want: "(command)"},
		"only the control assumes":   {control: "image: nginx"},
		"a program's variable":       {variant: "image: db", control: "image: db, env: [{name: PASSWORD, value: a}]", want: "(env)"},
		"a program's pull policy":    {variant: "image: db, imagePullPolicy: Never", control: "image: db", want: "(imagePullPolicy)"},
		"a program's time to stop":   {variant: "terminationGracePeriodSeconds: 1, containers: [{name: app, image: db}]", control: "image: db", want: "(pod.terminationGracePeriodSeconds)"},
		"a placeholder's variable":   {variant: "workingDir: /", control: "workingDir: /, env: [{name: A, value: a}]"},
		"no control":                 {variant: "lifecycle: {preStop: {}}", control: none, want: "app of the pod web-0 has something that is not played, and no healthy control shares it (lifecycle)"},
		"the node is not read":       {healthy: onSpec, variant: "image: nginx, livenessProbe: {grpc: {}}", control: none},
		"an image that is awaited":   {steps: waiting, healthy: onSpec, variant: "image: nginx", control: none},
		"a probe that is awaited":    {steps: waiting, healthy: onSpec, variant: "image: nginx, readinessProbe: {grpc: {}}", control: none, want: "(readinessProbe)"},
		"a Job that is waited for":   {variant: job, control: job, want: "is meant to end"},
		"a Job that nothing awaits":  {healthy: onSpec, variant: job, control: none},
		"a hook of Helm's":           {steps: "- helm: {args: [install, a, ./chart], name: c, mayFail: true}", healthy: "command('c').ok", variant: job, control: job, want: "is meant to end"},
		"a stated field":             {head: stating("container: app, fields: [image]"), variant: "image: nginx:a", control: "image: nginx:b"},
		"a field beside it":          {head: stating("container: app, fields: [image]"), variant: "image: nginx, workingDir: /", control: none, want: "(workingDir)"},
		"another container's":        {head: stating("container: other"), variant: "image: nginx", control: none, want: "(image)"},
		"a stated container":         {head: stating("container: app"), variant: "image: nginx", control: none},
		"a stated field of the pod":  {head: stating("container: app, fields: [pod.hostPID]"), variant: "hostPID: true, containers: [" + idle + ", {name: b, image: example.invalid/b:1}]", control: none},
		"a sidecar on one side":      {head: istio, variant: meshed("image: envoy")},
		"a difference in a sidecar":  {head: istio, variant: meshed("image: envoy, args: [a]"), control: meshed("image: envoy"), want: "istio-proxy of the pod web-0 differs"},
		"a sidecar of no definition": {variant: meshed("image: envoy"), want: "istio-proxy"},
		"a placeholder's command":    {variant: "command: [sh]", want: "holds no other program on any backend"},
	} {
		cell := Cell{Script: script(t, c.head, c.steps, c.healthy), Containers: Cluster{}.Containers([]Pod{pod(t, c.variant)})}
		if c.control != none {
			cell.Control = Cluster{}.Containers([]Pod{pod(t, c.control)})
		}
		switch need := cell.Check(); {
		case need == nil && c.want != "":
			t.Errorf("%s: the verdict stands", name)
		case need != nil && (c.want == "" || !strings.Contains(need.Reason(), c.want)):
			t.Errorf("%s: %s; want %q", name, need.Reason(), c.want)
		}
	}
}

func TestWhatOnlyARealNodeServes(t *testing.T) {
	const endpoints, killed, backOff = "size(objects('EndpointSlice')) == 1", "events().exists(e, e.reason == 'Killing')", "events().exists(e, e.reason == 'BackOff')"
	server := Cluster{}.Containers([]Pod{pod(t, "image: webhook")})
	for _, c := range []struct {
		healthy string
		cell    Cell
		needs   bool
	}{
		{endpoints, Cell{HasPods: true}, false},
		{endpoints, Cell{HasPods: true, Loopback: true}, true},
		{onStatus, Cell{HasPods: true, Loopback: true}, false},
		{killed, Cell{HasPods: true}, true},
		{"object('Pod', 'a').status.containerStatuses[0].imageID != ''", Cell{HasPods: true}, true},
		{backOff, Cell{HasPods: true}, false},
		{onSpec, Cell{Containers: server, WebhookFailed: true}, true},
		{onStatus, Cell{Containers: server, Control: server, WebhookFailed: true}, true},
	} {
		c.cell.Script = script(t, "", "", c.healthy)
		if needs := c.cell.Check().RealNode() != ""; needs != c.needs {
			t.Errorf("%s with %+v: it needs a real node: %t", c.healthy, c.cell, needs)
		}
	}
}

func TestAProgramSeesItsConfigMapsAndNoUID(t *testing.T) {
	const spec = "containers: [{name: app, image: nginx, env: [{name: OWNER, value: %s}], volumeMounts: [{name: c, mountPath: /c}]}], volumes: [{name: c, configMap: {name: conf}}]"
	inputs := func(uid, content string) string {
		cluster := Cluster{UIDs: []string{uid}, Data: func(resource, _, name string) any { return resource + name + content }}
		return fmt.Sprint(cluster.Containers([]Pod{pod(t, fmt.Sprintf(spec, uid[4:]))})[0].Inputs)
	}
	if first := inputs("aaaa-bbbb-cccc", "good"); first != inputs("dddd-eeee-ffff", "good") || first == inputs("aaaa-bbbb-cccc", "broken") {
		t.Errorf("the inputs %s depend on a UID, or not on the ConfigMap", first)
	}
}

func TestAHookThatRanDiffersFromOneThatDidNot(t *testing.T) {
	kept := pod(t, "lifecycle: {preStop: {sleep: {seconds: 9}}}")
	deleted := kept
	deleted.Deleted = true
	cell := Cell{Script: script(t, "", "", ""), Containers: Cluster{}.Containers([]Pod{deleted}), Control: Cluster{}.Containers([]Pod{kept})}
	if cell.Check() == nil {
		t.Error("the verdict stands")
	}
}

func TestSentencesRepeatWhatIsStated(t *testing.T) {
	cell := Cell{
		Script:     script(t, "simulate: {assume: [{container: app, fields: [image], that: nginx runs.}]}", "", ""),
		Containers: Cluster{}.Containers([]Pod{pod(t, "image: nginx, workingDir: /")}),
	}
	if got, want := cell.Sentences(false), []string{"Assumed to work in the container app: workingDir.", "Assumed: nginx runs."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAStatementHasNoWildcard(t *testing.T) {
	for item, want := range map[string]string{
		"{container: '*', that: a}":                 "s/scenario.yaml:5: container is",
		"{that: a}":                                 "names one container",
		"{container: app}":                          "has no sentence",
		"{container: app, fields: ['*'], that: a}":  "no wildcard",
		"{container: app, fields: 'a, b', that: a}": "list each field",
	} {
		if _, err := load("simulate: {assume: ["+item+"]}", "", ""); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v; want %q", item, err, want)
		}
	}
}

func TestNoBuiltInVariantForTheEmbeddedBackendIsForeseenToNeedARealNode(t *testing.T) {
	entries, _ := fs.ReadDir(scenarios.Files(), ".")
	if len(entries) == 0 {
		t.Fatal("there are none")
	}
	for _, entry := range entries {
		folder, _ := fs.Sub(scenarios.Files(), entry.Name())
		s, err := scenario.Load(scenario.Source{Files: folder, Label: entry.Name()}, step.Verbs())
		if err != nil {
			t.Fatal(err)
		}
		for _, expansion := range s.Expansions {
			if s.Inapplicable(expansion.Variant, "embedded", nil) != "" {
				continue
			}
			if need := FromManifests(expansion.Script, expansion.Control).Check(); need != nil {
				t.Errorf("%s/%s: %s", s.Name, expansion.Variant, need.Reason())
			}
		}
	}
}

func TestAPanicStandsBesideAnAssumption(t *testing.T) {
	for symptom, stands := range map[string]bool{
		"crashed('kube-scheduler')":                                            true,
		"size(logLines('kube-scheduler', '^panic: ')) > 0":                     true,
		"size(logLines('kube-scheduler', 'not ready')) > 0":                    false,
		"crashed('kube-scheduler') || object('Pod', 'a').status.phase == 'Up'": false,
	} {
		cell := Cell{Script: script(t, "", "", ""), Containers: Cluster{}.Containers([]Pod{pod(t, "image: nginx")}), Symptom: "bad"}
		cell.Script.Judge.Symptoms[0].CEL = symptom
		if need := cell.Check(); (need == nil) != stands {
			t.Errorf("%s: %v", symptom, need)
		}
	}
}
