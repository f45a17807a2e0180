package operator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/cell/operator/install"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/program"
)

// runOnNodes deploys the operator on real nodes. The other images that it needs are the real ones where a source has them.
func (o *operator) runOnNodes(ctx context.Context) error {
	if err := o.loadInjectedImages(ctx); err != nil {
		return err
	}
	objects, err := o.EachPart(o.Definition.Pod.Values.Fill(program.ImagePlaceholders(o.Entry.Version)), func(p install.Part) error {
		for _, w := range o.Workloads {
			if err := o.loadImages(ctx, w, p.Objects); err != nil {
				return err
			}
		}
		return o.Deploy(ctx, p, func(objects []*unstructured.Unstructured) error {
			return errors.Join(o.useLocalImages(objects), o.probeEachSecond(objects))
		})
	})
	if err != nil {
		return err
	}
	return o.checkDeployments(objects)
}

// loadInjectedImages gives the nodes a stand-in for each image under pod.standIns that cannot be had.
func (o *operator) loadInjectedImages(ctx context.Context) error {
	placeholders := program.ImagePlaceholders(o.Entry.Version)
	for _, name := range slices.Sorted(maps.Keys(o.Definition.Pod.StandIns)) {
		image := placeholders.Replace(o.Definition.Pod.StandIns[name])
		if o.in.canPull(ctx, image) {
			continue
		}
		o.StandIn("a stand-in container for " + name)
		if err := o.in.Containers.LoadStandIns(ctx, image); err != nil {
			return err
		}
	}
	return nil
}

// canPull reports whether the nodes can get an image. It brings the image into the cache.
func (in *Installation) canPull(ctx context.Context, image string) bool {
	if in.Images == nil || strings.HasPrefix(image, program.LocalRegistry+"/") {
		return false
	}
	_, err := in.Images(ctx, image)
	return err == nil
}

// loadImages gives the nodes a workload's image, and a stand-in for each other container of its pod whose image cannot be had.
func (o *operator) loadImages(ctx context.Context, w *install.Workload, objects []*unstructured.Unstructured) error {
	if !slices.ContainsFunc(objects, w.Is) {
		return nil
	}
	pod, own, err := w.FindPod(objects)
	if err != nil {
		return err
	}
	for i, other := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		// The image that the chart gives the operator may hold another build than the one under test.
		if other.Name == own.Name || i < len(pod.Spec.InitContainers) && kubelet.Runs(own, other) || other.Image != own.Image && o.in.canPull(ctx, other.Image) {
			continue
		}
		o.StandIn("a stand-in container for the container " + other.Name + " of " + w.Name)
		o.standInFor[other.Image] = fmt.Sprintf("%s/stand-in/%s:%s", program.LocalRegistry, other.Name, o.tag())
		if placeholder.Is(other.Image) {
			o.standInFor[other.Image] = other.Image // Its name says how it behaves.
		}
		if err := o.in.Containers.LoadStandIns(ctx, o.standInFor[other.Image]); err != nil {
			return err
		}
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
	return program.LocalRegistry + "/" + name + ":" + o.tag()
}

// useLocalImages points the containers of the operator's pods at the images that have been loaded. A stand-in has
// a name of its own, so that a pod in which the operator puts the same image never gets it unnoticed.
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
			for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
				for i, other := range containers {
					containers[i].Image = cmp.Or(o.standInFor[other.Image], other.Image)
				}
			}
		}))
	}
	return err
}

// probeEachSecond has the kubelet notice at once that a built-in operator is ready, for which its manifest may allow 15 s.
// The probe must fail for as long as before to make it unready.
func (o *operator) probeEachSecond(objects []*unstructured.Unstructured) (err error) {
	for _, w := range o.Workloads {
		err = cmp.Or(err, w.EditPod(objects, func(_ *corev1.PodTemplateSpec, own *corev1.Container) {
			probe := own.ReadinessProbe
			// Another operator may rely on the delay.
			if probe == nil || !o.Definition.BuiltIn || probe.PeriodSeconds == 1 && probe.InitialDelaySeconds == 0 {
				return
			}
			probe.FailureThreshold = cmp.Or(probe.FailureThreshold, 3) * cmp.Or(probe.PeriodSeconds, 10)
			probe.InitialDelaySeconds, probe.PeriodSeconds = 0, 1
			o.Differs("has its readiness probed each second")
		}))
	}
	return err
}
