package install

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestAVariableFromTheScenarioKeepsItsPlace(t *testing.T) {
	all := []corev1.EnvVar{{Name: "GATE", Value: "off"}, {Name: "FLAG", Value: "$(GATE)"}}
	all = setVariable(setVariable(all, corev1.EnvVar{Name: "GATE", Value: "on"}), corev1.EnvVar{Name: "NEW"})
	if want := []corev1.EnvVar{{Name: "GATE", Value: "on"}, {Name: "FLAG", Value: "$(GATE)"}, {Name: "NEW"}}; !slices.Equal(all, want) {
		t.Errorf("got %v", all)
	}
}
