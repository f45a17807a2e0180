package kubelet

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
)

// releaseLeases gives up the leader leases that the pod holds, so that the next leader need not wait 15 s for them to expire.
func (p *pod) releaseLeases(ctx context.Context) {
	p.releaseConfigMaps(ctx)
	leases := p.kubelet.client.CoordinationV1()
	list, err := leases.Leases("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return // The cluster is being stopped.
	}
	for _, lease := range list.Items {
		if strings.HasPrefix(ptr.Deref(lease.Spec.HolderIdentity, ""), hostname(p.object.Load())) {
			lease.Spec.HolderIdentity = new("")
			_, _ = leases.Leases(lease.Namespace).Update(ctx, &lease, metav1.UpdateOptions{}) // Otherwise it runs out.
		}
	}
}

// releaseConfigMaps does the same for the lock of older operators.
func (p *pod) releaseConfigMaps(ctx context.Context) {
	object := p.object.Load()
	configMaps := p.kubelet.client.CoreV1().ConfigMaps(object.Namespace)
	list, err := configMaps.List(ctx, metav1.ListOptions{})
	if err != nil {
		return
	}
	for _, lock := range list.Items {
		if strings.Contains(lock.Annotations[resourcelock.LeaderElectionRecordAnnotationKey], `"holderIdentity":"`+hostname(object)) {
			lock.Annotations[resourcelock.LeaderElectionRecordAnnotationKey] = "{}"
			_, _ = configMaps.Update(ctx, &lock, metav1.UpdateOptions{}) // Otherwise it runs out.
		}
	}
}
