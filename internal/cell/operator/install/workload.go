package install

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/kuberepro/kuberepro/internal/cell/kubelet"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Workload is a Deployment that runs an operator's executable.
type Workload struct {
	// Name is used in messages, and for its log.
	Name, Namespace, Deployment, Executable string
	// Container, if empty, is the first that is not a proxy for metrics.
	Container string
	// Labels are those of its pods.
	Labels map[string]string
}

// Is reports whether an object is the workload's Deployment.
func (w *Workload) Is(object *unstructured.Unstructured) bool {
	return object.GetKind() == "Deployment" && object.GetName() == w.Deployment
}

// EditPod passes the pod template and the operator's container to edit, if its Deployment is among the objects.
func (w *Workload) EditPod(objects []*unstructured.Unstructured, edit func(*corev1.PodTemplateSpec, *corev1.Container)) (err error) {
	at := slices.IndexFunc(objects, w.Is)
	if at < 0 {
		return nil
	}
	var typed appsv1.Deployment
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(objects[at].Object, &typed); err != nil {
		return fmt.Errorf("the Deployment %s: %w", w.Deployment, err)
	}
	pod := &typed.Spec.Template
	own := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == w.Container || w.Container == "" && !strings.Contains(c.Image, "kube-rbac-proxy")
	})
	if own < 0 {
		var names []string
		for _, container := range pod.Spec.Containers {
			names = append(names, container.Name)
		}
		return fmt.Errorf("the Deployment %s: %w; correct container in the definition of %s", w.Deployment, suggest.Unknown("container", w.Container, names), w.Name)
	}
	edit(pod, &pod.Spec.Containers[own])
	objects[at].Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(&typed)
	return err
}

func deploymentNames(objects []*unstructured.Unstructured) (names []string) {
	for _, object := range objects {
		if object.GetKind() == "Deployment" {
			names = append(names, object.GetName())
		}
	}
	return names
}

// FindPod returns the workload's pod and the operator's container. It is an error if the objects lack its Deployment.
func (w *Workload) FindPod(objects []*unstructured.Unstructured) (pod *corev1.Pod, container corev1.Container, err error) {
	if names := deploymentNames(objects); len(names) == 0 {
		return nil, container, fmt.Errorf("its chart or manifests hold no Deployment; correct the definition of %s", w.Name)
	} else if !slices.Contains(names, w.Deployment) {
		return nil, container, fmt.Errorf("%w; correct deployment in the definition of %s", suggest.Unknown("Deployment", w.Deployment, names), w.Name)
	}
	err = w.EditPod(objects, func(template *corev1.PodTemplateSpec, own *corev1.Container) {
		pod = &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
		container = *own
	})
	return pod, container, err
}

// Main is the operator's own Deployment.
func (r *Release) Main() *Workload { return r.Workloads[0] }

func (r *Release) runs(object *unstructured.Unstructured) bool {
	return slices.ContainsFunc(r.Workloads, func(w *Workload) bool { return w.Is(object) })
}

func (r *Release) addWorkload(further program.Deployment) {
	r.Workloads = append(r.Workloads, &Workload{
		Name: r.Main().Name + "." + further.Name, Namespace: r.Definition.Namespace, Deployment: further.Name, Container: further.Container, Executable: further.Executable,
	})
}

// chooseDeployment finds the operator's own, for a definition that does not name it.
func (r *Release) chooseDeployment(objects []*unstructured.Unstructured) error {
	names := deploymentNames(objects)
	if r.Main().Deployment != "" || len(names) == 0 {
		return nil
	}
	likely := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(names) > 1 && !strings.HasSuffix(name, "controller-manager") })
	if len(likely) != 1 {
		return fmt.Errorf("it has the Deployments %s; name the operator's own under deployment in the definition of %s", strings.Join(names, ", "), r.Main().Name)
	}
	r.Main().Deployment = likely[0]
	if r.Main().Container != "" {
		return nil
	}
	pod, _, err := r.Main().FindPod(objects)
	if err == nil {
		r.Main().Container, err = chooseContainer(pod.Spec.Containers, r.Main().Name)
	}
	return err
}

// chooseContainer finds the operator's container by its usual names. It is an error if those do not decide.
func chooseContainer(containers []corev1.Container, operator string) (string, error) {
	var names []string
	for _, container := range containers {
		if !strings.Contains(container.Image, "kube-rbac-proxy") {
			names = append(names, container.Name)
		}
	}
	for _, usual := range []string{"manager", "operator", "controller", operator, ""} {
		if likely := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasSuffix(name, usual) }); len(likely) == 1 {
			return likely[0], nil
		}
	}
	return "", fmt.Errorf("it has the containers %s; name the operator's own under container in the definition of %s", strings.Join(names, ", "), operator)
}

// locate fills in the container, labels and namespace of each workload that is among the objects.
func (r *Release) locate(objects []*unstructured.Unstructured) error {
	if err := r.addSiblings(objects); err != nil {
		return err
	}
	for _, w := range r.Workloads {
		at := slices.IndexFunc(objects, w.Is)
		if at < 0 {
			continue
		}
		pod, container, err := w.FindPod(objects)
		if err != nil {
			return err
		}
		w.Container = container.Name
		w.Labels = pod.Labels
		w.Namespace = cmp.Or(objects[at].GetNamespace(), w.Namespace)
	}
	return nil
}

// addSiblings adds the other Deployments that run the operator's own executable, such as one for its webhooks.
func (r *Release) addSiblings(objects []*unstructured.Unstructured) error {
	if !slices.ContainsFunc(objects, r.Main().Is) {
		return nil
	}
	_, own, err := r.Main().FindPod(objects)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if object.GetKind() != "Deployment" || r.runs(object) {
			continue
		}
		pod, _, err := (&Workload{Name: r.Main().Name, Deployment: object.GetName()}).FindPod(objects)
		if err != nil {
			continue // It has no container that could be the operator's.
		}
		if at := slices.IndexFunc(pod.Spec.Containers, func(c corev1.Container) bool { return kubelet.Runs(own, c) }); at >= 0 {
			r.addWorkload(program.Deployment{Name: object.GetName(), Container: pod.Spec.Containers[at].Name, Executable: r.Main().Executable})
		}
	}
	return nil
}
