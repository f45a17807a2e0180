package rehearse

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

// snapshotOf takes objects as "UID ROOT-NAME YAML".
func snapshotOf(t *testing.T, objects ...string) snapshot {
	taken := snapshot{}
	for _, text := range objects {
		parts, object := strings.SplitN(text, " ", 3), &unstructured.Unstructured{}
		gomega.NewWithT(t).Expect(yaml.Unmarshal([]byte(parts[2]), &object.Object)).To(gomega.Succeed())
		taken[types.UID(parts[0])] = state{object, nameOf(object), strings.Replace(parts[1], "-", " ", 1)}
	}
	return taken
}

func TestWhatAnUpgradeDidToEachObject(t *testing.T) {
	const pod = "1 Deployment-web {apiVersion: v1, kind: Pod, metadata: {name: web-a}, spec: {containers: [{image: a}], template: {creationTimestamp: null}}}"
	for after, want := range map[string]string{
		"1 Deployment-web {apiVersion: v1, kind: Pod, metadata: {name: web-a, resourceVersion: '9'}, spec: {containers: [{image: a}]}, status: {phase: b}}": "[]",
		"1 Deployment-web {apiVersion: v1, kind: Pod, metadata: {name: web-a, labels: {x: z}}, spec: {containers: [{image: b}]}}":                           "[{changed Pod web-a metadata.labels.x, spec.containers[0].image}]",
		"2 Deployment-web {kind: Pod, metadata: {name: web-a}}":                                                                                             "[{replaced Pod web-a it belongs to Deployment web}]",
		"2 Deployment-web {kind: Pod, metadata: {name: web-b}}":                                                                                             "[{replaced Pod web-a it belongs to Deployment web}]",
		"2 Deployment-other {kind: Pod, metadata: {name: other-a}}":                                                                                         "[{deleted Pod web-a it belongs to Deployment web}]",
		"1 Deployment-web {apiVersion: v2, kind: Pod, metadata: {name: web-a}}":                                                                             "[{warning Pod web-a its fields were not compared, since v1 is served no more}]",
	} {
		if got := fmt.Sprint(compare(snapshotOf(t, pod), snapshotOf(t, after))); got != want {
			t.Errorf("%s gave %s", after, got)
		}
	}
	gomega.NewWithT(t).Expect(snapshotOf(t, pod).without([]finding{{kind: unstable, object: "Deployment web"}})).To(gomega.BeEmpty())
}

func TestAPodThatIsRecreatedInALoopIsSeenThoughNoListHasIt(t *testing.T) {
	const pod = "{kind: Pod, metadata: {name: a, namespace: default, uid: '2', ownerReferences: [{apiVersion: %s, uid: '1'}]}}"
	for _, c := range []struct {
		owner string
		until time.Duration
		want  int
	}{{"apps/v1", time.Hour, 1}, {"apps/v1", 40 * time.Second, 0}, {"batch/v1", time.Hour, 0}} {
		synctest.Test(t, func(t *testing.T) {
			taken := snapshotOf(t, "1 - {kind: Set, metadata: {name: store, namespace: default}}", "2 - "+fmt.Sprintf(pod, c.owner))
			ctx, stop := context.WithTimeout(t.Context(), c.until)
			defer stop()
			events := make(chan watch.Event, 10_000)
			go func() {
				for ; ctx.Err() == nil; time.Sleep(time.Second) {
					events <- watch.Event{Type: watch.Added, Object: taken["2"].Unstructured}
					events <- watch.Event{Type: watch.Deleted, Object: taken["2"].Unstructured}
				}
			}()
			findings, err := new(watcher).follow(t.Context(), objects{"1": taken["1"].Unstructured}, events)
			if err != nil || len(findings) != c.want || c.want > 0 && findings[0].object != "Set store" {
				t.Errorf("%+v gave %v, %v", c, findings, err)
			}
			stop()
			time.Sleep(time.Second)
		})
	}
}

func TestOnlyAnAnswerAboutTheObjectIsARefusal(t *testing.T) {
	for err, want := range map[error]bool{
		apierrors.NewBadRequest("no"): true, kube.ErrUnknownKind: true, apierrors.NewInternalError(errors.New("failed calling webhook")): true,
		nil: false, errors.New("connection refused"): false, apierrors.NewTimeoutError("slow", 1): false, apierrors.NewTooManyRequests("busy", 1): false,
	} {
		if isRefusal(err) != want {
			t.Errorf("%v: want %v", err, want)
		}
	}
}

func TestKindsOfOneNameInTwoGroupsAreBothSentAgain(t *testing.T) {
	var step scenario.Step
	for _, version := range []string{"a.example/v1", "b.example/v1", "a.example/v2"} {
		object := snapshotOf(t, "1 - {apiVersion: "+version+", kind: Gateway, metadata: {name: web}}")["1"]
		step.Apply = append(step.Apply, scenario.Manifest{Object: object.Unstructured})
	}
	kept := newWatcher(nil, &scenario.Script{Steps: []scenario.Step{step}}).manifests
	gomega.NewWithT(t).Expect(kept).To(gomega.HaveExactElements(step.Apply[1].Object, step.Apply[2].Object))
}

func TestAResourceIsReadInOneVersionWhileThatIsServed(t *testing.T) {
	var asked []string
	server := httptest.NewServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		if asked = append(asked, strings.Split(request.URL.Path, "/")[3]); len(asked) == 3 {
			http.NotFound(answer, request)
			return
		}
		answer.Header().Set("Content-Type", "application/json")
		_, _ = fmt.Fprint(answer, `{"apiVersion": "a.example/v1", "kind": "SetList", "items": []}`)
	}))
	defer server.Close()
	g, w := gomega.NewWithT(t), newWatcher(&kube.Client{Dynamic: dynamic.NewForConfigOrDie(&rest.Config{Host: server.URL})}, &scenario.Script{})
	for _, preferred := range []string{"v1", "v2", "v2", "v3"} {
		_, _, err := w.list(t.Context(), schema.GroupVersionResource{Group: "a.example", Version: preferred, Resource: "sets"})
		g.Expect(err).NotTo(gomega.HaveOccurred())
	}
	g.Expect(asked).To(gomega.HaveExactElements("v1", "v1", "v1", "v2", "v2"))
}

const statefulSet = "../../../scenarios/upgrade-rolls-statefulsets/set.yaml"

func TestAPathThatCannotBeTakenIsRefusedBeforeAnythingStarts(t *testing.T) {
	for to, want := range map[string]string{
		"":                  "name each upgrade in turn",
		"kubernetes=1.34.3": "one minor release at a time, and it is on 1.32.3",
		"kubernetes=1.33.4": "istio 1.25.2 supports kubernetes >=1.29 <=1.32, and this is 1.33.4",
		"jobset=0.12.0":     "give the version to start on",
		"helm=4.2.0":        "for kubernetes or an operator",
		"istio=next":        "is not a version",
	} {
		rehearsal := Rehearsal{Inputs: []string{statefulSet}, To: strings.Fields(to)}
		_, err := rehearsal.Plan(t.Context(), plan.Selection{With: []string{"kubernetes=1.32.3", "istio=1.25.2"}})
		gomega.NewWithT(t).Expect(err).To(gomega.MatchError(gomega.ContainSubstring(want)))
	}
}

func TestANamespaceIsAppliedBeforeWhatIsInIt(t *testing.T) {
	g, dir := gomega.NewWithT(t), t.TempDir()
	_, err := manifestFiles([]string{dir})
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("holds no manifest")))
	for name, kind := range map[string]string{"a.yaml": "ConfigMap", "b.yml": "Namespace", "c.txt": "Secret"} {
		g.Expect(os.WriteFile(filepath.Join(dir, name), []byte("{apiVersion: v1, kind: "+kind+", metadata: {name: a}}"), 0o644)).To(gomega.Succeed())
	}
	g.Expect(manifestFiles([]string{dir})).To(gomega.HaveExactElements(gomega.HaveSuffix("b.yml"), gomega.HaveSuffix("a.yaml")))
}

// One cell shows both answers: the first upgrade keeps the pod, and the second replaces it.
func TestARehearsalSeesWhichUpgradeReplacesThePodsOfAStatefulSet(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a real cluster")
	}
	g := gomega.NewWithT(t)
	rehearsal := Rehearsal{Inputs: []string{statefulSet}, To: []string{"kubernetes=1.33.4", "kubernetes=1.34.0"}}
	p, err := rehearsal.Plan(t.Context(), plan.Selection{With: []string{"kubernetes=1.32.3"}})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	cell, err := run.One(t.Context(), p, run.Options{Out: t.TempDir(), Guest: rehearsal.In})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(cell.Outcome).To(gomega.Equal(reports.Failed), cell.Reason)
	g.Expect(rehearsal.Report).To(gomega.HaveSuffix(`kubernetes 1.32.3 to 1.33.4
  all 3 objects were kept, and none was refused or changed
kubernetes 1.33.4 to 1.34.0
  replaced  Pod store-0: it belongs to StatefulSet store
`))
}
