package step

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kubectl/pkg/drain"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// This file has the verbs that act on simulated nodes.

type addNodeFormat struct {
	Node   yamlfile.Text                   `yaml:"node" doc:"The new node's name."`
	Labels yamlfile.Entries[yamlfile.Text] `yaml:"labels" doc:"Its labels."`
}

func buildAddNode(b *scenario.Builder, format addNodeFormat) scenario.Step {
	name, labels := b.Text(format.Node), map[string]string{}
	if validation.IsDNS1123Subdomain(name) != nil {
		b.Failf("node is %q; give the new node a name of lower-case letters, digits and hyphens", name)
	}
	sentence := "Add a node named " + name
	for _, label := range format.Labels {
		labels[label.Key.Value] = b.Text(label.Value)
		sentence += ", with the label " + label.Key.Value + "=" + labels[label.Key.Value]
	}
	take := func(ctx context.Context, c *Cell, step scenario.Step) error {
		c.Plain.Comment(sentence + ".")
		return failed(step, c.Stack.ControlPlane.AddNode(ctx, name, labels))
	}
	return disruption("add node "+name, scenario.Simulated, action{[]any{name, labels}, take})
}

func buildRemoveNode(b *scenario.Builder, format nodeFormat) scenario.Step {
	pick := readNode(b, format)
	return disruption("remove "+pick.String(), scenario.Simulated, action{pick, pick.remove})
}

// orphanLimit covers the collector of pods, which looks every 20 s and then waits 40 s for a node to come back.
const orphanLimit = 3 * time.Minute

// remove deletes the node, and waits until Kubernetes has dealt with its pods.
func (n nodePick) remove(ctx context.Context, c *Cell, step scenario.Step) error {
	node, ref, err := c.vacate(ctx, step, n)
	if err != nil {
		return err
	}
	c.Plain.Comment("Stop the machine of the node " + node.Name + ". After the next command, wait until its pods have gone.")
	c.Plain.Kubectl("delete", ref)
	c.override(ref, node.UID, []string{override.Existence})
	if err := c.Client.Delete(ctx, ref); err != nil {
		return failed(step, err)
	}
	c.Stack.Report("waiting for Kubernetes to collect the pods of " + node.Name)
	return failed(step, await.Success(ctx, orphanLimit, "its pods to be collected", func(ctx context.Context) error {
		pods, err := c.Client.Typed.CoreV1().Pods(metav1.NamespaceAll).List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName=" + node.Name})
		if err == nil && slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return pod.DeletionTimestamp == nil }) {
			return errors.New("some are still there")
		}
		return err
	}))
}

func buildFailNode(b *scenario.Builder, format nodeFormat) scenario.Step {
	pick := readNode(b, format)
	return disruption("fail "+pick.String(), scenario.Simulated, action{pick, pick.fail})
}

// fail makes the node NotReady, and waits until the node controller has tainted it.
func (n nodePick) fail(ctx context.Context, c *Cell, step scenario.Step) error {
	node, ref, err := c.vacate(ctx, step, n)
	if err != nil {
		return err
	}
	c.Plain.Comment("Stop the container runtime on the node " + node.Name + ", and wait until that is NotReady.")
	c.override(ref, node.UID, []string{override.Ready})
	nodes := c.Client.Typed.CoreV1().Nodes()
	patch := fmt.Sprintf(`{"status": {"conditions": [{"type": "Ready", "status": "False", "reason": "KubeletNotReady", "lastHeartbeatTime": %q, "lastTransitionTime": %[1]q}]}}`,
		time.Now().UTC().Format(time.RFC3339))
	if _, err := nodes.Patch(ctx, node.Name, types.StrategicMergePatchType, []byte(patch), patchOptions, "status"); err != nil {
		return failed(step, err)
	}
	return failed(step, await.Success(ctx, pickLimit, "the node controller", func(ctx context.Context) error {
		live, err := nodes.Get(ctx, node.Name, metav1.GetOptions{})
		if err == nil && !slices.ContainsFunc(live.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeNotReady }) {
			return errors.New("it has not tainted the node")
		}
		return err
	}))
}

// vacate finds a node that is about to be lost, and moves the operators off it, since they are what is under test.
func (c *Cell) vacate(ctx context.Context, step scenario.Step, pick nodePick) (*corev1.Node, kube.Ref, error) {
	node, ref, err := c.findNode(ctx, pick)
	if err != nil || len(c.Stack.Operators.On(node.Name)) == 0 {
		return node, ref, failed(step, err)
	}
	wasCordoned := node.Spec.Unschedulable
	if err := drain.RunCordonOrUncordon(c.drainer(ctx), node, true); err != nil {
		return nil, ref, failed(step, err)
	}
	for _, axis := range c.Stack.Operators.On(node.Name) {
		c.Stack.StandIn(axis + " was restarted on another node before the step " + step.Summary)
		if err := c.Stack.Restart(ctx, axis); err != nil {
			return nil, ref, restartFailed(step, err)
		}
	}
	return node, ref, failed(step, drain.RunCordonOrUncordon(c.drainer(ctx), node, wasCordoned))
}
