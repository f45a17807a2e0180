package kubelet

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/client-go/kubernetes"
)

// Target is where a connection goes: to one pod, or to those of a Service.
type Target struct {
	Pod       netip.Addr
	Namespace string
	Selector  map[string]string
	Port      intstr.IntOrString
	// AlsoUnready is set for a Service that publishes pods which are not ready.
	AlsoUnready bool
}

// Picks reports whether the target's Service selects a pod.
func (t Target) Picks(namespace string, podLabels map[string]string) bool {
	return len(t.Selector) > 0 && t.Namespace == namespace && labels.SelectorFromSet(t.Selector).Matches(labels.Set(podLabels))
}

// Behind returns the target of a port of a Service.
func Behind(service *corev1.Service, port int32) (Target, error) {
	target := Target{Namespace: service.Namespace, Selector: service.Spec.Selector, AlsoUnready: service.Spec.PublishNotReadyAddresses}
	at := slices.IndexFunc(service.Spec.Ports, func(offered corev1.ServicePort) bool { return offered.Port == port })
	if at < 0 {
		return target, fmt.Errorf("the Service %s has no port %d", service.Name, port)
	}
	target.Port = service.Spec.Ports[at].TargetPort
	return target, nil
}

// Resolve returns the target of an address: the pods of the Service that has it, or else the pod that has it.
func Resolve(ctx context.Context, client kubernetes.Interface, address netip.AddrPort) (Target, error) {
	services, err := client.CoreV1().Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return Target{}, err
	}
	for _, service := range services.Items {
		if service.Spec.ClusterIP == address.Addr().String() {
			return Behind(&service, int32(address.Port()))
		}
	}
	return Target{Pod: address.Addr(), Port: intstr.FromInt32(int32(address.Port()))}, nil
}

// portNumber is zero for a name that no container has.
func portNumber(spec corev1.PodSpec, port intstr.IntOrString) uint16 {
	for _, container := range spec.Containers {
		for _, declared := range container.Ports {
			if port.Type == intstr.String && declared.Name == port.StrVal {
				return uint16(declared.ContainerPort)
			}
		}
	}
	return uint16(port.IntValue())
}
