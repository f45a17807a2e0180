package kind

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/tools/cache"
)

// retryTime is when every object is looked at again, and so when what has failed is tried again.
const retryTime = 2 * time.Second

// startControllers runs the harness's load balancer and its provisioner of volumes.
func (c *cluster) startControllers(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	c.informers = informers.NewSharedInformerFactory(c.admin, retryTime)
	c.onStop = append(c.onStop, cancel, c.informers.Shutdown)
	defer c.informers.Start(ctx.Done())
	return errors.Join(c.startProvisioner(ctx), reconcile(ctx, c.informers.Core().V1().Services().Informer(), c.assignAddress))
}

// reconcile calls act for each object that is added or changed, one at a time.
func reconcile[Object any](ctx context.Context, informer cache.SharedInformer, act func(context.Context, *Object) error) error {
	handle := func(item any) { _ = act(ctx, item.(*Object)) }
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: handle, UpdateFunc: func(_, item any) { handle(item) }})
	return err
}

// assignAddress gives a LoadBalancer Service an address from the range for benchmarks, which no network routes.
// kube-proxy then forwards that address to the Service's endpoints, so it answers from pods and nodes.
func (c *cluster) assignAddress(ctx context.Context, service *corev1.Service) error {
	if service.Spec.Type != corev1.ServiceTypeLoadBalancer || len(service.Status.LoadBalancer.Ingress) > 0 {
		return nil
	}
	service = service.DeepCopy()
	c.addresses++
	service.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: fmt.Sprintf("198.18.%d.%d", byte(c.addresses/250), c.addresses%250+1)}}
	_, err := c.admin.CoreV1().Services(service.Namespace).UpdateStatus(ctx, service, metav1.UpdateOptions{})
	return err
}
