package existing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

// noteOperators checks that each operator still has the planned version, and records the state of its pods for Check.
func (c *cluster) noteOperators(ctx context.Context) (err error) {
	c.operators = map[string]string{}
	for _, o := range c.detectable {
		planned, needed := c.spec.Versions[o.Name]
		if !needed {
			continue
		}
		if now := c.detect(ctx, o); now.Version != planned {
			return fmt.Errorf("%s is no longer %s (%s)", o.Name, planned, now.Evidence)
		}
		c.operators[o.Name], err = c.podsOf(ctx, o)
		if err != nil {
			return err
		}
	}
	return nil
}

// podsOf gives a text that changes when a pod of the operator is replaced or restarted.
func (c *cluster) podsOf(ctx context.Context, o *program.Definition) (string, error) {
	deployments, err := c.deployments(ctx, o)
	if err != nil {
		return "", err
	}
	var states []string
	for _, deployment := range deployments {
		if deployment.Status.ReadyReplicas == 0 {
			return "", fmt.Errorf("the Deployment %s/%s has no ready pod", deployment.Namespace, deployment.Name)
		}
		pods, err := c.client.CoreV1().Pods(deployment.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(deployment.Spec.Selector)})
		if err != nil {
			return "", err
		}
		for _, pod := range pods.Items {
			for _, container := range pod.Status.ContainerStatuses {
				states = append(states, fmt.Sprint(pod.UID, container.RestartCount))
			}
		}
	}
	slices.Sort(states)
	return strings.Join(states, ","), nil
}

func (c *cluster) Check(ctx context.Context) error {
	if _, err := c.client.CoreV1().Namespaces().Get(ctx, c.spec.Namespace, metav1.GetOptions{}); err != nil {
		return err
	}
	for _, o := range c.detectable {
		before, needed := c.operators[o.Name]
		if !needed {
			continue
		}
		if now, err := c.podsOf(ctx, o); err != nil {
			return err
		} else if now != before {
			return fmt.Errorf("a pod of %s was restarted or replaced while the cell ran", o.Name)
		}
	}
	return nil
}

func (b *backend) Examine(ctx context.Context) []clusters.Finding {
	inventory, err := b.Inventory(ctx)
	if err != nil {
		return []clusters.Finding{{Need: "cluster", State: err.Error(), Fix: "give a --kubeconfig and --context with which kubectl works"}}
	}
	findings := []clusters.Finding{{Need: "cluster", State: inventory.Name + "; " + inventory.Programs["kubernetes"].Evidence}}
	for _, verb := range []string{"create", "delete"} {
		finding := clusters.Finding{Need: "permission", State: "may " + verb + " namespaces"}
		review, err := b.client.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: verb, Resource: "namespaces"}},
		}, metav1.CreateOptions{})
		if err != nil || !review.Status.Allowed {
			finding.State, finding.Fix = "may not "+verb+" namespaces", "use a context that may"
		}
		findings = append(findings, finding)
	}
	for _, o := range b.detectable {
		installed := inventory.Programs[o.Name]
		finding := clusters.Finding{Need: o.Name, State: strings.TrimSpace(installed.Version + " " + installed.Evidence), Optional: true}
		if installed.Version == "" {
			finding.Fix = "install it, or its scenarios are skipped"
		}
		findings = append(findings, finding)
	}
	return findings
}
