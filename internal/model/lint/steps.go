package lint

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// failingSteps finds the steps that would end a cell, as far as the files show.
func failingSteps(script *scenario.Script) (problems []error) {
	strict := serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()
	for i, step := range script.Steps {
		for _, manifest := range step.Apply {
			encoded, _ := manifest.Object.MarshalJSON() // It was made from JSON.
			if _, _, err := strict.Decode(encoded, nil, nil); err != nil && !runtime.IsNotRegisteredError(err) {
				problems = append(problems, manifest.Place.Errorf("apply would refuse %s %s (%w); correct it, or send it with a kubectl step if the refusal is the point", manifest.Object.GetKind(), manifest.Object.GetName(), err))
			}
		}
		if step.Verb != "upgrade" {
			continue
		}
		axis, _ := step.Action.Sends().(string)
		if script.Programs.Plays(axis, program.Provider) && !slices.ContainsFunc(script.Steps[i:], func(later scenario.Step) bool { return later.Terraform != nil }) {
			problems = append(problems, step.Place.Errorf("no terraform step follows, so the new release of %s would never run; add a plan or an apply", axis))
		}
	}
	return problems
}

// OtherNamespace says that a script applies an object outside the cell's namespace, or returns "". The user's own cluster does not allow that.
func OtherNamespace(script *scenario.Script) string {
	for _, step := range script.Steps {
		for _, manifest := range step.Apply {
			if namespace := manifest.Object.GetNamespace(); namespace != "" && namespace != script.Scope.Namespace {
				return "it writes to the namespace " + namespace + ", and on this backend a cell keeps to its own"
			}
		}
	}
	return ""
}
