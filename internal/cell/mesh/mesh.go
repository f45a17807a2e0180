// Package mesh asks a cluster's Istio whether it serves and how it is configured. It changes nothing.
package mesh

import (
	"cmp"
	"context"
	"fmt"

	networking "istio.io/client-go/pkg/clientset/versioned/typed/networking/v1beta1"
	security "istio.io/client-go/pkg/clientset/versioned/typed/security/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
)

const (
	istiodSelector   = "app=istiod"
	revisionLabel    = "istio.io/rev"
	settingsName     = "istio"
	defaultRevision  = "default"
	defaultNamespace = "istio-system"
)

// Client reads Istio's objects as v1beta1, the only version in which every Istio from 1.19 on serves all four kinds.
type Client struct {
	core       kubernetes.Interface
	networking networking.NetworkingV1beta1Interface
	security   security.SecurityV1beta1Interface
}

// Connect returns a client. It makes no request.
func Connect(config *rest.Config) (*Client, error) {
	core, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	networkingClient, err := networking.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	securityClient, err := security.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &Client{core: core, networking: networkingClient, security: securityClient}, nil
}

// controlPlane is one installation of istiod.
type controlPlane struct{ namespace, revision string }

// controlPlanes lists the installations of istiod. If it finds none, or fails, it returns Istio's default.
func (c *Client) controlPlanes(ctx context.Context) ([]controlPlane, error) {
	usual := []controlPlane{{defaultNamespace, defaultRevision}}
	deployments, err := c.core.AppsV1().Deployments(metav1.NamespaceAll).List(ctx, metav1.ListOptions{LabelSelector: istiodSelector})
	if err != nil {
		return usual, fmt.Errorf("istiod's Deployments, so it is taken to be in %s: %w", defaultNamespace, err)
	}
	if len(deployments.Items) == 0 {
		return usual, nil
	}
	var planes []controlPlane
	for _, deployment := range deployments.Items {
		planes = append(planes, controlPlane{deployment.Namespace, cmp.Or(deployment.Labels[revisionLabel], defaultRevision)})
	}
	return planes, nil
}
