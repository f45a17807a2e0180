package operator

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
)

// localRegistry is in the names of images that are made here. It cannot exist, so nothing is ever pulled in their place.
const localRegistry = "kuberepro.invalid"

// runOnNodes loads the operator's images into real nodes, and deploys it there.
func (o *operator) runOnNodes(ctx context.Context) error {
	placeholders := strings.NewReplacer("{registry}", localRegistry, "{tag}", o.tag())
	for _, name := range slices.Sorted(maps.Keys(o.Definition.Pod.StandIns)) {
		o.StandIn("a stand-in container for " + name)
		if err := o.in.Containers.LoadStandIns(ctx, placeholders.Replace(o.Definition.Pod.StandIns[name])); err != nil {
			return err
		}
	}
	objects, err := o.EachPart(o.Definition.Pod.Values.Fill(placeholders), func(p install.Part) error {
		for _, w := range o.Workloads {
			if err := o.loadImages(ctx, w, p.Objects); err != nil {
				return err
			}
		}
		return o.Deploy(ctx, p, o.useLocalImages)
	})
	if err != nil {
		return err
	}
	return o.awaitPods(ctx, objects)
}

// loadImages gives the nodes a workload's image, and a stand-in for each container of its pod that runs another program.
func (o *operator) loadImages(ctx context.Context, w *install.Workload, objects []*unstructured.Unstructured) error {
	if !slices.ContainsFunc(objects, w.Is) {
		return nil
	}
	pod, own, err := w.FindPod(objects)
	if err != nil {
		return err
	}
	var others []string
	for i, other := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if other.Name != own.Name && (i >= len(pod.Spec.InitContainers) || !kubelet.Runs(own, other)) {
			others = append(others, other.Image)
			o.StandIn("a stand-in container for the container " + other.Name + " of " + w.Name)
		}
	}
	if err := o.in.Containers.LoadStandIns(ctx, others...); err != nil {
		return err
	}
	if cluster, takesImages := o.in.Containers.(clusters.ImageCluster); takesImages && o.cameAsImage(w) {
		return cluster.LoadImage(ctx, o.localImage(w), o.Entry.Image())
	}
	o.StandIn(w.Name + " runs from an image that holds only its binary")
	return o.in.Containers.LoadProgram(ctx, o.localImage(w), o.Entry.Executable(w.Executable))
}

func (o *operator) cameAsImage(w *install.Workload) bool {
	return o.Entry.Image() != "" && w.Executable == o.Main().Executable
}

func (o *operator) localImage(w *install.Workload) string {
	name := o.Entry.Name
	if w.Executable != o.Main().Executable {
		name += "-" + w.Executable
	}
	return localRegistry + "/" + name + ":" + o.tag()
}

// useLocalImages points the operator's containers at the images that have been loaded.
func (o *operator) useLocalImages(objects []*unstructured.Unstructured) (err error) {
	for _, w := range o.Workloads {
		use := func(container *corev1.Container) {
			container.Image = o.localImage(w)
			container.ImagePullPolicy = corev1.PullNever
			// An image that holds only the binary has it at a path of its own.
			if !o.cameAsImage(w) && len(container.Command) > 0 {
				container.Args = slices.Concat(container.Command[1:], container.Args)
				container.Command = nil
			}
		}
		err = cmp.Or(err, w.EditPod(objects, func(pod *corev1.PodTemplateSpec, own *corev1.Container) {
			for i, other := range pod.Spec.InitContainers {
				if kubelet.Runs(*own, other) {
					use(&pod.Spec.InitContainers[i])
				}
			}
			use(own)
		}))
	}
	return err
}
