package install

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
)

// patch applies the scenario's patches and variables to those of the objects that they name.
func (r *Release) patch(objects []*unstructured.Unstructured) error {
	if err := r.followDockerfile(objects); err != nil {
		return err
	}
	for i, patch := range r.Settings.Patches {
		at := slices.IndexFunc(objects, func(object *unstructured.Unstructured) bool {
			return strings.EqualFold(object.GetKind(), patch.Kind) && object.GetName() == patch.Name
		})
		if at < 0 {
			continue
		}
		if err := jsonpatch.Apply(objects[at], patch.Operations); err != nil {
			return fmt.Errorf("patching %s %s: %w", patch.Kind, patch.Name, err)
		}
		r.patched[i] = true
		r.StandIn("patched " + r.Entry.Name + ": " + patch.StandIn)
	}
	if len(r.Settings.Env) == 0 {
		return nil
	}
	return r.Main().EditPod(objects, func(_ *corev1.PodTemplateSpec, container *corev1.Container) {
		for _, variable := range r.Settings.Env {
			container.Env = setVariable(container.Env, corev1.EnvVar{Name: variable.Name, Value: variable.Value})
			r.StandIn(r.Entry.Name + " has the variable " + variable.Name + " from the scenario")
		}
	})
}

// CheckPatched returns an error if one of the scenario's patches has found no object.
func (r *Release) CheckPatched() error {
	for i, patch := range r.Settings.Patches {
		if !r.patched[i] {
			return fmt.Errorf("the scenario patches %s %s, which %s does not install", patch.Kind, patch.Name, r.Entry.Name)
		}
	}
	return nil
}

// setVariable adds a variable, or replaces one in its place, since only later variables can refer to it.
func setVariable(all []corev1.EnvVar, variable corev1.EnvVar) []corev1.EnvVar {
	isSame := func(other corev1.EnvVar) bool { return other.Name == variable.Name }
	at := slices.IndexFunc(all, isSame)
	if at < 0 {
		return append(all, variable)
	}
	return slices.Insert(slices.DeleteFunc(all, isSame), at, variable)
}

// followDockerfile gives the container what it would get from its image, where its manifest says nothing else.
func (r *Release) followDockerfile(objects []*unstructured.Unstructured) error {
	image := r.Definition.Dockerfile
	if len(image.Entrypoint)+len(image.Cmd)+len(image.Env) == 0 {
		return nil
	}
	return r.Main().EditPod(objects, func(_ *corev1.PodTemplateSpec, container *corev1.Container) {
		if len(container.Command) == 0 {
			words := slices.Concat(image.Entrypoint, container.Args)
			if len(container.Args) == 0 {
				words = slices.Concat(image.Entrypoint, image.Cmd)
			}
			// The first word is the executable.
			if len(image.Entrypoint)+len(image.Cmd) > 0 {
				container.Args = words[1:]
			}
		}
		for _, setting := range image.Env {
			name, value, _ := strings.Cut(setting, "=")
			if slices.ContainsFunc(container.Env, func(own corev1.EnvVar) bool { return own.Name == name }) {
				continue
			}
			container.Env = append(container.Env, corev1.EnvVar{Name: name, Value: value})
			if len(container.EnvFrom) > 0 {
				r.Differs("with its image's variable " + name + " over any from envFrom")
			}
		}
	})
}
