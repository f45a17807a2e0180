package embedded

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kwok/pkg/apis/internalversion"
	kwokv1alpha1 "sigs.k8s.io/kwok/pkg/apis/v1alpha1"
	"sigs.k8s.io/kwok/pkg/utils/lifecycle"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/override"
)

//go:embed stages.yaml
var builtInStages []byte

// A scenario's Stage with one of these names takes the place of that part of podlife.
const (
	podStartStage     = "pod-start"
	podInitFailsStage = "pod-init-fails"
	podFinishStage    = "pod-finish"
)

// builtInMark is a key in each status that a built-in stage or podlife writes. overrideFilter takes it out again.
const builtInMark = "builtInStage"

func loadStages(simulation clusters.Simulation) (map[internalversion.StageResourceRef][]*internalversion.Stage, error) {
	initKwokTypes()
	byName := map[string]*internalversion.Stage{}
	builtIn := bytes.Split(builtInStages, []byte("\n---\n"))
	for i, document := range append(builtIn, simulation.Stages...) {
		var stage kwokv1alpha1.Stage
		if err := yaml.UnmarshalStrict(document, &stage); err != nil {
			return nil, fmt.Errorf("reading a kwok Stage: %w", err)
		}
		for _, step := range stage.Spec.Steps {
			if i < len(builtIn) && step.Patch != nil {
				step.Patch.Template += "\n" + builtInMark + ": true\n"
			}
		}
		if stage.Name == podStartStage && stage.Spec.Delay == nil {
			stage.Spec.Delay = &kwokv1alpha1.StageDelay{DurationMilliseconds: new(simulation.PodStartDelay.Milliseconds())}
		}
		excludeOperatorPods(&stage)
		kwokv1alpha1.SetObjectDefaults_Stage(&stage)
		converted, err := internalversion.ConvertToInternalStage(&stage)
		if err != nil {
			return nil, fmt.Errorf("kwok Stage %s: %w", stage.Name, err)
		}
		byName[stage.Name] = converted
	}
	byResource := map[internalversion.StageResourceRef][]*internalversion.Stage{}
	for _, stage := range byName {
		byResource[stage.Spec.ResourceRef] = append(byResource[stage.Spec.ResourceRef], stage)
	}
	return byResource, nil
}

// excludeOperatorPods keeps a stage away from an operator's pod.
func excludeOperatorPods(stage *kwokv1alpha1.Stage) {
	if selector := stage.Spec.Selector; selector != nil && stage.Spec.ResourceRef.Kind == "Pod" {
		selector.MatchExpressions = append(selector.MatchExpressions, kwokv1alpha1.MatchExpression{
			Key:      fmt.Sprintf(`.metadata.labels[%q]`, override.PodLabel),
			Operator: kwokv1alpha1.SelectorOpDoesNotExist,
		})
	}
}

// initKwokTypes fills the global maps that kwok's CEL library writes with no lock whenever a stage first meets a type.
// Two stages that did so at once would end the whole process.
var initKwokTypes = sync.OnceFunc(func() {
	for _, object := range []any{&corev1.Node{}, &corev1.Pod{}, &unstructured.Unstructured{Object: map[string]any{}}} {
		// Only the side effect is wanted.
		stages, _ := lifecycle.NewLifecycle([]*internalversion.Stage{{Spec: internalversion.StageSpec{Selector: &internalversion.StageSelector{}}}})
		_, _ = stages.Match(context.Background(), &lifecycle.Event{Data: object})
	}
})
