package operator

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
)

// nodes record the images for which they get a stand-in.
type nodes struct {
	clusters.Cluster
	standIns []string
}

func (*nodes) LoadProgram(context.Context, string, string) error { return nil }

func (n *nodes) LoadStandIns(_ context.Context, images ...string) error {
	n.standIns = append(n.standIns, images...)
	return nil
}

// onNodes is shop on real nodes, with sources that have only the given images.
func onNodes(t *testing.T, published ...string) (*operator, *nodes, *[]string) {
	t.Helper()
	o, standIns := shop(t)
	cluster := &nodes{}
	o.Entry = artifacts.Entry{Name: "shop", Version: "1.0.0+a"}
	o.in.Containers = cluster
	o.in.Images = func(_ context.Context, image string) (artifacts.Entry, error) {
		if !slices.Contains(published, image) {
			return artifacts.Entry{}, errors.New("no source has it")
		}
		return artifacts.Entry{}, nil
	}
	return o, cluster, standIns
}

func TestAnInjectedImageIsRealWhereASourceHasIt(t *testing.T) {
	o, cluster, standIns := onNodes(t, "registry.invalid/proxy:1.0.0_a", "kuberepro.invalid/agent:1.0.0_a")
	o.Definition.Pod.StandIns = map[string]string{"the proxy": "registry.invalid/proxy:{tag}", "the logger": "registry.invalid/logger:{tag}", "the agent": "{registry}/agent:{tag}"}
	if err := o.loadInjectedImages(t.Context()); err != nil {
		t.Fatal(err)
	}
	if want := []string{"kuberepro.invalid/agent:1.0.0_a", "registry.invalid/logger:1.0.0_a"}; !slices.Equal(cluster.standIns, want) {
		t.Errorf("loaded stand-ins for %q; want %q", cluster.standIns, want)
	}
	if want := []string{"a stand-in container for the agent", "a stand-in container for the logger"}; !slices.Equal(*standIns, want) {
		t.Errorf("named %q; want %q", *standIns, want)
	}
}

func TestAStandInInTheOperatorsPodNeverTakesThePublishedName(t *testing.T) {
	objects := objectsOf(t, `
kind: Deployment
metadata: {name: shop}
spec:
  template:
    spec:
      initContainers: [{name: tools, image: "tools:1"}, {name: script, image: "script:1"}]
      containers: [{name: manager, image: "shop:1"}, {name: helper, image: "shop:1", command: [/helper]}]
`)
	o, cluster, standIns := onNodes(t, "tools:1", "shop:1")
	if err := errors.Join(o.loadImages(t.Context(), o.Main(), objects), o.useLocalImages(objects)); err != nil {
		t.Fatal(err)
	}
	pod, _, _ := o.Main().FindPod(objects)
	var images []string
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		images = append(images, container.Image)
	}
	const script, helper = "kuberepro.invalid/stand-in/script:1.0.0_a", "kuberepro.invalid/stand-in/helper:1.0.0_a"
	if want := []string{"tools:1", script, "kuberepro.invalid/shop:1.0.0_a", helper}; !slices.Equal(images, want) {
		t.Errorf("the pod has %q; want %q", images, want)
	}
	if !slices.Equal(cluster.standIns, []string{script, helper}) {
		t.Errorf("loaded stand-ins for %q", cluster.standIns)
	}
	if want := "[a stand-in container for the container script of shop a stand-in container for the container helper of shop]"; fmt.Sprint((*standIns)[:2]) != want {
		t.Errorf("named %q", *standIns)
	}
}
