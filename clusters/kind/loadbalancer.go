package kind

import (
	"context"
	"fmt"
	"hash/crc32"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

// retryTime is when an address that could not be written is tried again.
const retryTime = 2 * time.Second

// startLoadBalancer gives each LoadBalancer Service an address on loopback. Nothing answers there.
func (c *cluster) startLoadBalancer(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	factory := informers.NewSharedInformerFactory(c.admin, retryTime)
	c.stopBalancer = func() {
		cancel()
		factory.Shutdown()
	}
	assign := func(item any) {
		service, is := item.(*corev1.Service)
		if !is || service.Spec.Type != corev1.ServiceTypeLoadBalancer || len(service.Status.LoadBalancer.Ingress) > 0 {
			return
		}
		service = service.DeepCopy()
		sum := crc32.ChecksumIEEE([]byte(service.UID))
		service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: fmt.Sprintf("127.97.%d.%d", byte(sum>>8), byte(sum))}}
		_, _ = c.admin.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	}
	_, err := factory.Core().V1().Services().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc: assign, UpdateFunc: func(_, item any) { assign(item) },
	})
	factory.Start(ctx.Done())
	return err
}
