package kind

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestTheControlPlaneLosesKubeadmsTaintsOfEveryRelease(t *testing.T) {
	for key, lost := range map[string]bool{"node-role.kubernetes.io/master": true, "node-role.kubernetes.io/control-plane": true, corev1.TaintNodeNotReady: false} {
		if reservesControlPlane(corev1.Taint{Key: key}) != lost {
			t.Errorf("%s: want %v", key, lost)
		}
	}
}
