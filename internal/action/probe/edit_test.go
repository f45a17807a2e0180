package probe

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
)

const thingSchema = `
type: object
required: [parts]
properties:
  size: {x-kubernetes-int-or-string: true, pattern: ".*", default: 10Gi}
  mode: {type: string, enum: [Fast, Safe]}
  timeout: {type: string}
  labels: {type: object, additionalProperties: {type: string}}
  tls:
    type: object
    required: [issuer]
    properties: {issuer: {type: string}, strict: {type: boolean}}
  secret: {type: object, properties: {name: {type: string}, key: {type: string}}}
  parts:
    type: array
    items:
      type: object
      required: [name]
      properties:
        name: {type: string}
        replicas: {type: integer}
        ports:
          type: array
          items: {type: object, required: [name], properties: {name: {type: string}, number: {type: integer, minimum: 80}}}
`

func objectOf(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func thingSearch(t *testing.T) *search {
	t.Helper()
	thing := objectOf(t, `{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, spec: {mode: Fast, parts: [{name: x, replicas: 1}, {name: z}]}}`)
	definition := objectOf(t, `{apiVersion: example.com/v1, kind: Definition, metadata: {name: d}, spec: {ports: [{name: web}]}}`)
	one := subject{target: target{"things.example.com", "a"}, object: thing}
	if err := yaml.Unmarshal([]byte(thingSchema), &one.spec); err != nil {
		t.Fatal(err)
	}
	return &search{sample: sample{shared: []*unstructured.Unstructured{definition}, own: []*unstructured.Unstructured{thing}, subjects: []subject{one}}}
}

func editsOf(trials []trial) (edits []edit, texts []string) {
	for _, t := range trials {
		for _, e := range t.Edits {
			edits, texts = append(edits, e), append(texts, e.String())
		}
	}
	return edits, texts
}

func TestEditsComeFromTheSchemaAndTheSamples(t *testing.T) {
	g := gomega.NewWithT(t)
	trials, err := thingSearch(t).inputTrials("", 1)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	_, texts := editsOf(trials)
	g.Expect(texts).To(gomega.ContainElements(
		`with spec.size: "20Gi"`, `with spec.mode: "Safe"`, `without spec.mode`, `with spec.timeout: "47s"`, `with spec.labels: {"example.com/probe":"probe"}`,
		`with spec.tls: {"issuer":"probe","strict":true}`, `with spec.parts[name=x].replicas: 2`, `with spec.parts[name=z].ports: []`,
		`with spec.parts[name=z].ports: [{"name":"web","number":80}]`,
	))
	g.Expect(texts).NotTo(gomega.ContainElements("without spec.parts"))
}

func TestTheSeedAndTheFocusChooseTheTrials(t *testing.T) {
	g := gomega.NewWithT(t)
	list := func(focus string, seed uint64) []string {
		trials, err := thingSearch(t).inputTrials(focus, seed)
		g.Expect(err).NotTo(gomega.HaveOccurred())
		_, texts := editsOf(trials)
		return texts
	}
	g.Expect(list("", 1)).To(gomega.Equal(list("", 1)))
	g.Expect(list("", 2)).To(gomega.And(gomega.ConsistOf(list("", 1)), gomega.Not(gomega.Equal(list("", 1)))))
	g.Expect(list("spec.parts.ports", 1)).To(gomega.HaveEach(gomega.ContainSubstring(".ports: ")))
	_, err := thingSearch(t).inputTrials("spec.prts", 1)
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("spec.parts")))
}

func TestEachKeyOfAnOptionalObjectIsLeftOutWhileTheOtherIsThere(t *testing.T) {
	for _, given := range []any{nil, map[string]any{"name": "probe", "key": "probe"}} {
		s := thingSearch(t)
		s.sample.own[0].Object["spec"].(map[string]any)["secret"] = given
		trials, _ := s.inputTrials("", 1)
		var secrets []string
		for _, one := range trials {
			secrets = append(secrets, literal(path{".spec", ".secret"}.find(edited(s.sample.own[0], one.Edits).Object)))
		}
		gomega.NewWithT(t).Expect(secrets).To(gomega.ContainElements(`{"key":"probe"}`, `{"name":"probe"}`))
	}
}

func TestAnIgnoredFieldIsInNoTrial(t *testing.T) {
	g := gomega.NewWithT(t)
	s := thingSearch(t)
	s.ignored = []string{"spec.parts.ports", "spec.secret.key"}
	trials, err := s.inputTrials("", 1)
	g.Expect(joined(trials), err).To(gomega.And(gomega.ContainSubstring(`spec.secret: {"name"`), gomega.Not(gomega.MatchRegexp(`ports|"key"`))))
	_, err = s.inputTrials("spec.parts.ports.number", 1)
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("leaves nothing")))
	s.ignored = []string{"spec.secrt"}
	_, err = s.inputTrials("", 1)
	g.Expect(err).To(gomega.MatchError(gomega.MatchRegexp(`^--ignore: .*spec\.secret`)))
}

func TestAnyEditsCanBeMadeAndTakenBackByPatches(t *testing.T) {
	s := thingSearch(t)
	trials, _ := s.inputTrials("", 1)
	all, _ := editsOf(trials)
	sample := s.sample.own[0]
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		edits := slices.DeleteFunc(slices.Clone(all), func(edit) bool { return random.IntN(6) > 0 })
		form := edited(sample, edits)
		for _, way := range [][2]*unstructured.Unstructured{{sample, form}, {form, sample}} {
			live := way[0].DeepCopy()
			if err := jsonpatch.Apply(live, operations(nil, way[0].Object, way[1].Object)); err != nil || !reflect.DeepEqual(live, way[1]) {
				t.Fatalf("%s: got %v, %v; want %v", joined(edits), live, err, way[1])
			}
		}
	}
}

func TestAStoredTrialIsTheSameAndSplitsIntoItsEdits(t *testing.T) {
	g := gomega.NewWithT(t)
	trials, _ := thingSearch(t).inputTrials("", 1)
	var read []trial
	g.Expect(json.Unmarshal([]byte(literal(trials)), &read)).To(gomega.Succeed())
	g.Expect(read).To(gomega.Equal(trials))
	for _, whole := range trials {
		parts, _ := editsOf(whole.split(0, "", ""))
		g.Expect(parts).To(gomega.Equal(whole.Edits))
	}
}

func TestEachDifferenceHasAConditionThatTellsTheTwoApart(t *testing.T) {
	g := gomega.NewWithT(t)
	texts := [2]string{
		`{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {"a/b": "1", app-hash: x}}, spec: {namespace: one, count: 1,
          containers: [{name: b, args: [-v]}, {name: a, image: "a:1"}], tolerations: [{key: k}], at: "2026-01-01T00:00:00Z"}}`,
		`{apiVersion: v1, kind: Pod, metadata: {name: a, labels: {app-hash: z}}, spec: {namespace: "t\"wo", count: 2,
          containers: [{name: a, image: "a:2"}, {name: b}], at: "2026-02-02T00:00:00Z"}}`,
	}
	var states [2]state
	values := map[string]any{}
	for i, text := range texts {
		whole := objectOf(t, text)
		values[fmt.Sprint("side", i)] = whole.Object
		states[i] = state{}
		states[i].add(target{"pods", "a"}, &object{written: true, whole: whole}, func(text string) string { return text })
	}
	evaluator, err := condition.New(condition.Scope{Values: values})
	g.Expect(err).NotTo(gomega.HaveOccurred())
	var places []string
	for _, d := range states[0].differences(states[1]) {
		places = append(places, d.path.String())
		for side := range 2 {
			for whose, value := range []any{d.got, d.want} {
				cel := d.path.is(fmt.Sprint("values.side", side), value)
				g.Expect(evaluator.Bool(context.Background(), cel)).To(gomega.Equal(side == whose), cel)
			}
		}
	}
	g.Expect(places).To(gomega.ConsistOf(
		`metadata.labels["a/b"]`, `spec.containers[name=a].image`, `spec.containers[name=b].args["-v"]`, `spec.count`, `spec.namespace`, `spec.tolerations[0].key`,
	))
}
