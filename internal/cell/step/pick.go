package step

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// This file finds the pod or the node that a disruption is meant for.

// pickLimit is how long a disruption waits for its pod.
const pickLimit = time.Minute

type podFormat struct {
	Pod       yamlfile.Text `yaml:"pod" doc:"The pod's name."`
	Selector  yamlfile.Text `yaml:"selector" doc:"A label selector in place of a name. The first pod that it finds is taken."`
	Namespace yamlfile.Text `yaml:"namespace" doc:"The pod's namespace, if it is not the cell's."`
}

type nodeFormat struct {
	Node yamlfile.Text `yaml:"node" doc:"The node's name."`
	Of   podFormat     `yaml:"of" doc:"A pod whose node is meant, in place of a name."`
}

// podPick is a pod by its name, or the first by name that a selector matches.
type podPick struct{ Name, Selector, Namespace string }

// nodePick is a node by its name, or that of a pod.
type nodePick struct {
	Name string
	Of   podPick
}

func readPod(b *scenario.Builder, format podFormat) podPick {
	pick := podPick{b.Text(format.Pod), b.Text(format.Selector), b.Text(format.Namespace)}
	if (pick.Name == "") == (pick.Selector == "") {
		b.Failf("name the pod with pod, or pick it with selector; give one of the two")
	}
	if _, err := labels.Parse(pick.Selector); err != nil {
		b.Failf("%q is no label selector (%w); write it like app=web", pick.Selector, err)
	}
	return pick
}

func readNode(b *scenario.Builder, format nodeFormat) nodePick {
	if (format.Node.Value == "") == (format.Of == podFormat{}) {
		b.Failf("name the node with node, or take that of a pod with of, like of: {pod: web-0}; give one of the two")
	}
	if format.Node.Value == "" {
		return nodePick{Of: readPod(b, format.Of)}
	}
	return nodePick{Name: b.Text(format.Node)}
}

func (p podPick) String() string {
	if p.Name == "" {
		return "a pod with " + p.Selector
	}
	return "pod " + p.Name
}

func (n nodePick) String() string {
	if n.Name == "" {
		return "the node of " + n.Of.String()
	}
	return "node " + n.Name
}

// findPod waits until the pod has a node, and if ready is set until it is ready.
func (c *Cell) findPod(ctx context.Context, pick podPick, ready bool) (pod corev1.Pod, ref kube.Ref, err error) {
	name := pick.Name
	if pick.Namespace != "" {
		name = pick.Namespace + "/" + name
	}
	ref, err = c.Client.Ref("pods.v1.", name)
	if err != nil {
		return pod, ref, err
	}
	err = await.Success(ctx, pickLimit, pick.String(), func(ctx context.Context) error {
		list, err := c.Client.Typed.CoreV1().Pods(ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: pick.Selector})
		if err != nil {
			return err
		}
		at := slices.IndexFunc(list.Items, func(p corev1.Pod) bool { return p.DeletionTimestamp == nil && (ref.Name == "" || p.Name == ref.Name) })
		if at < 0 {
			return fmt.Errorf("there is none in the namespace %s", ref.Namespace)
		}
		pod = list.Items[at]
		awaited := corev1.PodScheduled
		if ready && pod.Spec.NodeName != "" {
			awaited = corev1.PodReady
		}
		var seen corev1.PodCondition
		if at := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == awaited }); at >= 0 {
			seen = pod.Status.Conditions[at]
		}
		if pod.Spec.NodeName == "" || ready && seen.Status != corev1.ConditionTrue {
			return fmt.Errorf("it is %s, and its condition %s is not true: %s", pod.Status.Phase, awaited, cmp.Or(seen.Message, seen.Reason, "no reason is given"))
		}
		return nil
	})
	ref.Name = pod.Name
	return pod, ref, err
}

func (c *Cell) findNode(ctx context.Context, pick nodePick) (*corev1.Node, kube.Ref, error) {
	ref := kube.Ref{Resource: corev1.SchemeGroupVersion.WithResource("nodes"), Name: pick.Name}
	if pick.Name == "" {
		pod, _, err := c.findPod(ctx, pick.Of, false)
		if err != nil {
			return nil, ref, err
		}
		ref.Name = pod.Spec.NodeName
	}
	c.Observer.Watch(ref)
	node, err := c.Client.Typed.CoreV1().Nodes().Get(ctx, ref.Name, metav1.GetOptions{})
	return node, ref, err
}
