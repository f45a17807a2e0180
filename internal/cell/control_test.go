package cell

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/cell/judge"
	"github.com/kuberepro/kuberepro/internal/model/lint"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

func TestAVariantReadsTheSummaryThatItsControlLeft(t *testing.T) {
	job := &unstructured.Unstructured{Object: map[string]any{"spec": map[string]any{"activeDeadlineSeconds": int64(5), timeToLive: int64(600)}}}
	control := runOn(t, nil)
	control.Script = &scenario.Script{
		Steps: []scenario.Step{{Index: 0, Apply: []scenario.Manifest{{Object: job}}}, {Index: 2}},
		Judge: scenario.Judge{Within: time.Minute},
	}
	control.evaluation.matches = []judge.Match{{Symptom: "gone"}}
	objects := []lint.Object{{Resource: "pods", Namespace: "default", Name: "web", Labels: map[string]string{"app": "web"}, Made: true}}
	if err := control.saveSummary(t.Context(), objects); err != nil {
		t.Fatal(err)
	}
	// The time to live outlasts the judge, so it is left out.
	want := summary{FormatVersion: 1, Steps: []int{0, 2}, Symptoms: []string{"gone"}, Objects: objects, Timers: []timer{{"activeDeadlineSeconds", 5}}}
	if got, err := (&Control{Dir: control.EvidenceDir}).summary(); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestASummaryThatCannotBeReadWholeIsAnError(t *testing.T) {
	controls := map[string]*Control{"no file": {Dir: t.TempDir()}}
	for name, content := range map[string]string{
		"cut short":      `{"formatVersion": 1, "steps": [0`,
		"a wrong type":   `{"formatVersion": 1, "steps": [0], "symptoms": 3}`,
		"a newer format": `{"formatVersion": 2, "steps": [0]}`,
	} {
		controls[name] = &Control{Dir: t.TempDir()}
		if err := os.WriteFile(filepath.Join(controls[name].Dir, "control.json"), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, control := range controls {
		if _, err := control.summary(); err == nil || control.Usable() {
			t.Errorf("%s: it was read", name)
		}
	}
}
