package embedded

import (
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kwok/pkg/apis/internalversion"
	"sigs.k8s.io/kwok/pkg/utils/lifecycle"

	"github.com/kuberepro/kuberepro/clusters"
)

// The race detector is what makes this fail.
func TestClustersCanMeetTheirFirstObjectsAtOnce(t *testing.T) {
	var clustersAtWork sync.WaitGroup
	for range 4 {
		clustersAtWork.Go(func() {
			stages, err := loadStages(clusters.Simulation{})
			if err != nil {
				t.Error(err)
			}
			nodes, _ := lifecycle.NewLifecycle(stages[internalversion.StageResourceRef{APIGroup: "v1", Kind: "Node"}])
			if stage, err := nodes.Match(t.Context(), &lifecycle.Event{Data: &corev1.Node{}}); stage == nil {
				t.Errorf("no stage matches a new node: %v", err)
			}
		})
	}
	clustersAtWork.Wait()
}
