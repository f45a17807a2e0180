package step

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/kubectl/pkg/drain"

	"github.com/kuberepro/kuberepro/internal/model/override"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// This file has the verbs that act on simulated nodes.

type addNodeFormat struct {
	Node   yamlfile.Text                   `yaml:"node"`
	Labels yamlfile.Entries[yamlfile.Text] `yaml:"labels"`
}

// addNodeVerb adds a node, and waits until it takes pods.
func addNodeVerb() scenario.Verb {
	return scenario.NewVerb("addNode", func(b scenario.StepBuilder, format addNodeFormat) (_ scenario.Step, err error) {
		added := nodeAddition{Labels: map[string]string{}}
		added.Name, err = b.Text(format.Node)
		if err == nil && validation.IsDNS1123Subdomain(added.Name) != nil {
			err = b.Place.Errorf("node is %q; give the new node a name of lower-case letters, digits and hyphens", added.Name)
		}
		for _, label := range format.Labels {
			if err == nil {
				added.Labels[label.Key.Value], err = b.Text(label.Value)
			}
		}
		return disruption("add node "+added.Name, scenario.Simulated, added), err
	})
}

type nodeAddition struct {
	Name   string
	Labels map[string]string
}

func (a nodeAddition) Sends() any { return a }

func (a nodeAddition) take(ctx context.Context, c *Cell, step scenario.Step) error {
	words := []string{"Add a node named " + a.Name}
	for _, key := range slices.Sorted(maps.Keys(a.Labels)) {
		words = append(words, "with the label "+key+"="+a.Labels[key])
	}
	c.Plain.Comment(strings.Join(words, ", ") + ".")
	return failed(step, c.Stack.ControlPlane.AddNode(ctx, a.Name, a.Labels))
}

// removeNodeVerb deletes a node, and waits until Kubernetes has dealt with its pods.
func removeNodeVerb() scenario.Verb {
	return scenario.NewVerb("removeNode", func(b scenario.StepBuilder, format nodeFormat) (scenario.Step, error) {
		pick, err := readNode(b, format)
		return disruption("remove "+pick.String(), scenario.Simulated, nodeRemoval{pick}), err
	})
}

// orphanLimit covers the collector of pods, which looks every 20 s and then waits 40 s for a node to come back.
const orphanLimit = 3 * time.Minute

type nodeRemoval struct{ pick nodePick }

func (r nodeRemoval) Sends() any { return r.pick }

func (r nodeRemoval) take(ctx context.Context, c *Cell, step scenario.Step) error {
	node, ref, err := c.findNode(ctx, r.pick)
	if err != nil {
		return failed(step, err)
	}
	if err := c.vacate(ctx, step, node); err != nil {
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

// failNodeVerb makes a node NotReady for the rest of the cell.
func failNodeVerb() scenario.Verb {
	return scenario.NewVerb("failNode", func(b scenario.StepBuilder, format nodeFormat) (scenario.Step, error) {
		pick, err := readNode(b, format)
		return disruption("fail "+pick.String(), scenario.Simulated, nodeFailure{pick}), err
	})
}

type nodeFailure struct{ pick nodePick }

func (f nodeFailure) Sends() any { return f.pick }

func (f nodeFailure) take(ctx context.Context, c *Cell, step scenario.Step) error {
	node, ref, err := c.findNode(ctx, f.pick)
	if err != nil {
		return failed(step, err)
	}
	if err := c.vacate(ctx, step, node); err != nil {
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

// vacate moves the operators off a node that is about to be lost, since they are what is under test.
func (c *Cell) vacate(ctx context.Context, step scenario.Step, node *corev1.Node) error {
	axes := c.Stack.Operators.On(node.Name)
	if len(axes) == 0 {
		return nil
	}
	wasOpen := !node.Spec.Unschedulable
	if err := drain.RunCordonOrUncordon(c.drainer(ctx), node, true); err != nil {
		return failed(step, err)
	}
	for _, axis := range axes {
		c.Stack.StandIn(axis + " was restarted on another node before the step " + step.Summary)
		if err := c.Stack.Restart(ctx, axis); err != nil {
			return operatorTrouble(step, err)
		}
	}
	return failed(step, drain.RunCordonOrUncordon(c.drainer(ctx), node, !wasOpen))
}
