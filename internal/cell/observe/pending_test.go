package observe

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

func TestAnObjectIsAwaitedUntilItsControllerHasSeenIt(t *testing.T) {
	const (
		deployment = "apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}"
		cart       = "apiVersion: shop.example.com/v1, kind: Cart, metadata: {generation: 2}"
		pod        = "apiVersion: v1, kind: Pod"
		behind     = "is at generation 2, and its controller has seen only 1"
	)
	for _, test := range []struct {
		object string
		// patient is the answer while the cell is patient, and impatient the one afterwards, for an object that the last step wrote.
		patient, impatient string
	}{
		{deployment + ", status: {observedGeneration: 1}", behind, behind},
		{deployment + ", status: {observedGeneration: 2}", "", ""},
		{cart + ", status: {conditions: [{observedGeneration: 1}]}", behind, behind},
		{cart + ", status: {observedGeneration: 1, conditions: [{observedGeneration: 2}]}", "", ""},
		{cart, "", ""},
		{"apiVersion: batch/v1, kind: Job", "has not been seen by its controller", ""},
		{pod + ", status: {phase: Pending}", "has not been seen by the scheduler", ""},
		{pod + ", status: {phase: Pending, conditions: [{type: PodScheduled}]}", "", ""},
		{pod + ", spec: {nodeName: a}, status: {phase: Pending}", "is starting", ""},
		{pod + ", spec: {nodeName: a}, status: {phase: Running}", "", ""},
		{pod + ", metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}", "is being deleted", ""},
		{pod + ", metadata: {deletionTimestamp: '2026-01-01T00:00:00Z', finalizers: [a/b]}", "", ""},
	} {
		object := &unstructured.Unstructured{}
		if err := yaml.Unmarshal([]byte("{"+test.object+"}"), object); err != nil {
			t.Fatal(err)
		}
		got := [3]string{waitsFor(object, false, true), waitsFor(object, true, false), waitsFor(object, false, false)}
		if want := [3]string{test.patient, test.impatient, ""}; got != want {
			t.Errorf("%s: got %q; want %q", test.object, got, want)
		}
	}
}
