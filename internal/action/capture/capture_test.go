package capture

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/action/shrink"
	"github.com/kuberepro/kuberepro/internal/cell/step"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// world makes objects of the namespace shop, and records them.
type world struct {
	*recording
	resources map[string]*resource
}

func newWorld() *world {
	w := &world{newRecording(), map[string]*resource{}}
	w.began, w.ended = time.Unix(0, 0), time.Unix(10, 0)
	return w
}

// parse takes "[GROUP/]Kind name" and the further fields as YAML. The UID is the name, and the owner is named by its UID.
func (w *world) parse(what, owner, fields string) object {
	kind, name, _ := strings.Cut(what, " ")
	version := "v1"
	if group, rest, has := strings.Cut(kind, "/"); has {
		version, kind = group+"/v1", rest
	}
	encoded, err := yaml.YAMLToJSON(fmt.Appendf(nil, "{apiVersion: %s, kind: %s, %s}", version, kind, fields))
	o := &unstructured.Unstructured{}
	if err != nil || o.UnmarshalJSON(encoded) != nil {
		panic(fields)
	}
	o.SetName(name)
	o.SetNamespace("shop")
	o.SetUID(types.UID(name))
	if owner != "" {
		o.SetOwnerReferences([]metav1.OwnerReference{{UID: types.UID(owner)}})
	}
	if plural := strings.ToLower(kind) + "s"; w.resources[kind] == nil {
		w.resources[kind] = &resource{o.GroupVersionKind().GroupVersion().WithResource(plural), metav1.APIResource{Name: plural, Kind: kind, Namespaced: true}}
	}
	return object{o, w.resources[kind]}
}

func (w *world) has(what, owner, fields string) { w.add("", w.parse(what, owner, fields), time.Time{}) }

func (w *world) recreates(names ...string) {
	for i, name := range names {
		pod := w.parse("Pod "+name, "db", "")
		pod.SetUID(types.UID(fmt.Sprint(i)))
		w.add("added", pod, time.Unix(int64(2*i), 0))
		w.add("removed", pod, time.Unix(int64(2*i+1), 0))
	}
}

func (w *world) changes(what string, seconds ...int64) {
	for _, second := range seconds {
		w.add("modified", w.parse(what, "db", ""), time.Unix(second, 0))
	}
}

const (
	healthyStatus = "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"
	db            = "example.com/Base db"
)

func TestWhatIsFound(t *testing.T) {
	for want, arrange := range map[string]func(*world){
		"": func(w *world) {
			w.has("apps/Deployment web", "", "spec: {replicas: 1}, status: {readyReplicas: 1}")
			w.has("Pod web-bcdfg", "web", "status: {phase: Failed, reason: Evicted}")
			w.has("PersistentVolumeClaim spare", "", "status: {phase: Pending}")
			w.has("Pod starting", "", "status: {phase: Pending}")
			w.add("modified", w.parse("Pod starting", "", healthyStatus), w.ended)
			w.changes("ConfigMap burst", 1, 1, 1, 2, 2, 2)
			w.recreates("db-0", "db-0")
		},
		"Pod db-0 of Base db is deleted and created again and again": func(w *world) { w.recreates("db-0", "db-0", "db-0") },
		"Pod db-* of Base db is deleted and created again and again": func(w *world) {
			w.recreates("db-bbbbb", "db-ccccc", "db-ddddd", "db-fffff", "db-ggggg", "db-hhhhh")
		},
		"ConfigMap it of Base db never stops changing":   func(w *world) { w.changes("ConfigMap it", 1, 2, 4, 6, 8, 9) },
		"ConfigMap it-* of Base db never stops changing": func(w *world) { w.changes("ConfigMap it-bbbbb", 1, 2, 4, 6, 8, 9) },
		"the container app of Pod db-0 of Base db keeps restarting": func(w *world) {
			w.has("Pod db-0", "db", "status: {phase: Running, containerStatuses: [{name: app, restartCount: 3}]}")
		},
		"Pod db-* of Base db has the condition PodScheduled=False (Unschedulable)": func(w *world) {
			w.has("Pod db-bcdfg", "db", "status: {phase: Pending, conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable}]}")
		},
		"Base db stays it's ${{ Creating":          func(w *world) { *w = *newWorld(); w.has(db, "", `status: {phase: "it's ${{ Creating"}`) },
		"Deployment web has 0 of 2 replicas ready": func(w *world) { w.has("apps/Deployment web", "", "spec: {replicas: 2}") },
		"Pod db-0 of Base db waits in CreateContainerConfigError": func(w *world) {
			w.has("Pod db-0", "db", "status: {phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: CreateContainerConfigError}}}]}")
		},
		"Base two has the condition WorkersReady=False": func(w *world) {
			w.has("example.com/Base two", "", "status: {conditions: [{type: HeadReady, status: 'True'}, {type: WorkersReady, status: 'False'}]}")
			w.has("example.com/Base three", "", "status: {conditions: [{type: Ready, status: 'True'}, {type: BackupReady, status: 'False'}]}")
		},
		"Base two has the condition ReplicaFailure=True": func(w *world) {
			w.has("example.com/Base two", "", "status: {conditions: [{type: ReplicaFailure, status: 'True'}]}")
		},
		"Base two never gets its b in status.parts": func(w *world) {
			w.has("example.com/Base two", "", "spec: {parts: [{name: a}, {name: b}]}, status: {parts: {a: {}}}")
		},
		"Base idle gets no status and owns nothing, unlike others of its kind": func(w *world) { w.has("example.com/Base idle", "", "") },
	} {
		g, w := gomega.NewWithT(t), newWorld()
		w.has(db, "", healthyStatus)
		arrange(w)
		var sentences []string
		for _, p := range w.problems() {
			sentences = append(sentences, p.sentence)
			// Whatever is found makes a scenario that loads, with a control and without.
			owner := moved(manifest(w.parse(db, "", "spec: {size: 1}"), nil), "shop", scenario.Namespace)
			d := draft{problem: p, objects: []*unstructured.Unstructured{owner}, definitions: map[string][]byte{}, gaps: []string{"without x"}, clean: strings.Clone}
			g.Expect(load(d)).To(gomega.HaveField("Expansions", gomega.HaveLen(1)), want)
			d.trigger = &shrink.Cuts(d.objects)[1]
			g.Expect(load(d)).To(gomega.HaveField("Title", gomega.HavePrefix(d.title())), want)
		}
		g.Expect(strings.Join(sentences, "; ")).To(gomega.Equal(want))
	}
}

func load(d draft) (*scenario.Scenario, error) {
	files := fstest.MapFS{}
	for name, content := range d.files() {
		files[name] = &fstest.MapFile{Data: content}
	}
	return scenario.Load(scenario.Source{Files: files, Label: "captured"}, step.Verbs())
}

func managedBy(manager, fields string) string {
	return fmt.Sprintf("{manager: %s, operation: Update, fieldsV1: %s}", manager, fields)
}

func (w *world) collect(ctx context.Context) (names []string) {
	p, _ := w.named("base/db", nil)
	c := &collector{cluster: &cluster{}, problem: p, recording: w.recording, catalog: program.BuiltIn()}
	c.collect(ctx)
	for _, o := range c.needed {
		names = append(names, o.String())
	}
	return names
}

func TestOnlyWhatIsReferredToOrActsOnTheOwnerIsTaken(t *testing.T) {
	w := newWorld()
	w.has(db, "", "spec: {profile: fast, labels: {team: unrelated}, extra: [made, kube-root-ca.crt], port: client}")
	w.has("Pod db-0", "db", "spec: {serviceAccountName: runner}, metadata: {labels: {app: db}, managedFields: ["+managedBy("operator", "{'f:metadata': {'f:ownerReferences': {}}}")+"]}")
	w.has("example.com/Profile fast", "", "spec: {secret: login}")
	w.has("ConfigMap made", "", "metadata: {managedFields: ["+managedBy("operator", "{}")+"]}")
	w.has("rbac.authorization.k8s.io/RoleBinding runs", "", "subjects: [{name: runner}]")
	w.has("policy/PodDisruptionBudget guard", "", "spec: {selector: {matchLabels: {app: db}}}")
	w.has("Service other", "", "spec: {selector: {app: web}}")
	w.has("apps/Deployment client", "", "spec: {host: db}")
	for _, what := range []string{"Secret login", "ServiceAccount runner", "ConfigMap unrelated", "ConfigMap kube-root-ca.crt", "LimitRange limits"} {
		w.has(what, "", "")
	}
	gomega.NewWithT(t).Expect(w.collect(t.Context())).To(gomega.Equal([]string{
		"Secret login", "Profile fast", "ServiceAccount runner", "LimitRange limits", "PodDisruptionBudget guard", "RoleBinding runs",
	}))
}

func TestAManifestIsWhatItsUserWrote(t *testing.T) {
	g, w := gomega.NewWithT(t), newWorld()
	user := managedBy("helm", `{'f:metadata': {'f:labels': {'f:team': {}}}, 'f:spec': {'f:containers': {'k:{"name":"app"}': {'f:name': {}, 'f:image': {}}}}}`)
	operator := managedBy("operator", `{'f:metadata': {'f:labels': {'f:role': {}}, 'f:finalizers': {}}, 'f:spec': {'f:parts': {}}}`)
	o := w.parse(db, "", `metadata: {labels: {team: a, role: b}, finalizers: [f], managedFields: [`+user+`,`+operator+`]},
		spec: {parts: [1], url: a.shop.svc, containers: [{name: sidecar}, {name: app, image: a, imagePullPolicy: Always}]}, `+healthyStatus)
	g.Expect(yaml.Marshal(moved(manifest(o, map[string]bool{"operator": true}), "shop", "there").Object)).To(gomega.MatchYAML(
		`{apiVersion: example.com/v1, kind: Base, metadata: {name: db, namespace: there, labels: {team: a}}, spec: {parts: [1], containers: [{name: app, image: a}]}}`))

	secret := w.parse("Secret login", "", `type: Opaque, data: {key: cGx1bQ==}, metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"v1","stringData":{"key":"plum"}}'},
		managedFields: [`+managedBy("kubectl-client-side-apply", "{'f:data': {}}")+`]}`)
	g.Expect(yaml.Marshal(manifest(secret, nil).Object)).To(gomega.MatchYAML(
		`{apiVersion: v1, kind: Secret, type: Opaque, metadata: {name: login, namespace: shop}, stringData: {key: ` + madeUp + `}}`))
}

func TestOnlyReadsAreSentAndOnlySoMany(t *testing.T) {
	g, methods := gomega.NewWithT(t), make(chan string, 100)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		methods <- r.Method
		w.Header().Set("Content-Type", "application/json")
		answer, known := map[string]string{
			"/api": `{"versions":["v1"]}`, "/apis": `{}`,
			"/api/v1": `{"groupVersion":"v1","resources":[{"name":"pods","kind":"Pod","namespaced":true,"verbs":["list","watch"]}]}`,
		}[r.URL.Path]
		if !known {
			w.WriteHeader(http.StatusForbidden)
		}
		_, _ = io.WriteString(w, answer)
	}))
	defer server.Close()
	live, err := connect(&rest.Config{Host: server.URL}, 4)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(live.typed.CoreV1().Pods("shop").Delete(t.Context(), "a", metav1.DeleteOptions{})).To(gomega.MatchError(gomega.ContainSubstring("only reads")))
	for range 2 {
		g.Expect(live.record(t.Context(), "shop", time.Second)).Error().To(gomega.MatchError(gomega.ContainSubstring("nothing could be read")))
	}
	g.Expect(live.unread).To(gomega.Equal(map[string][]string{"Forbidden": {"pods"}, errBudget.Error(): {"pods"}}))
	g.Expect(methods).To(gomega.HaveLen(4))
}

// Allocations stand for both time and memory, and do not depend on the machine.
func TestWorkGrowsNoFasterThanTheObjects(t *testing.T) {
	allocated := func(objects int) float64 {
		var before, after runtime.MemStats
		w := newWorld()
		w.has(db, "", healthyStatus)
		for i := range objects / 5 {
			name := fmt.Sprint("app", i)
			w.has("apps/Deployment "+name, "", "spec: {replicas: 1}")
			w.has("Pod "+name+"-0", name, healthyStatus)
			w.has(fmt.Sprint("Pod db-", i), "db", "spec: {secret: "+name+"-secret}, metadata: {labels: {app: db}}")
			w.has("Secret "+name+"-secret", "", "")
			w.has("Service "+name+"-service", "", "spec: {selector: {app: "+name+"}}")
		}
		runtime.ReadMemStats(&before)
		if len(w.problems()) != objects/5 || len(w.collect(t.Context())) != objects/5 {
			t.Errorf("%d objects were not all looked at", objects)
		}
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	if growth := allocated(5000) / allocated(1000); growth > 6.5 {
		t.Errorf("5 times the objects took %.1f times the allocations", growth)
	}
}

func TestAnObjectThatIsStillNamedIsNotCut(t *testing.T) {
	w := newWorld()
	var objects []*unstructured.Unstructured
	for _, o := range []object{w.parse("Secret named", "", ""), w.parse("Secret idle", "", ""), w.parse(db, "", "spec: {uses: named}")} {
		objects = append(objects, manifest(o, nil))
	}
	cuts := slices.DeleteFunc(shrink.Cuts(objects), func(c shrink.Cut) bool { return c.IsIn(objects[2]) || c.Depth() > 0 })
	gomega.NewWithT(t).Expect(fmt.Sprint(withoutNamed(cuts, objects))).To(gomega.Equal("[Secret/idle]"))
}

func TestTheSearchGoesOnInsideTheBestControl(t *testing.T) {
	g := gomega.NewWithT(t)
	owner := manifest(newWorld().parse(db, "", "spec: {head: {image: a-rather-long-name}, workers: {limits: {cpu: 1}, deadline: 4}}"), nil)
	open := shrink.Cuts([]*unstructured.Unstructured{owner})
	healthyWithout := func(field string, created int) *trial {
		at := slices.IndexFunc(open, func(c shrink.Cut) bool { return c.String() == "Base/db spec."+field })
		return &trial{cuts: []shrink.Cut{open[at]}, result: isHealthy, created: created}
	}
	coarse, exact := healthyWithout("workers", 2), healthyWithout("workers.deadline", 3)
	g.Expect(betterControl(betterControl(betterControl(nil, coarse), exact), coarse)).To(gomega.BeIdenticalTo(exact))
	g.Expect(focus(open, coarse)).To(gomega.BeTrue())
	g.Expect(fmt.Sprint(open[1:4])).To(gomega.Equal("[Base/db spec.workers.limits Base/db spec.workers.deadline Base/db spec.workers.limits.cpu]"))
}

func TestACustomResourceMayBeUnderK8sIO(t *testing.T) {
	for what, want := range map[string]bool{"gateway.networking.k8s.io/Gateway g": true, "networking.k8s.io/Ingress i": false, "Pod p": false} {
		if got := newWorld().parse(what, "", "").resource.isCustom(); got != want {
			t.Errorf("%s: got %v", what, got)
		}
	}
}
