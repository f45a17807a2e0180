package kubelet

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/kuberepro/kuberepro/internal/model/podref"
	"github.com/kuberepro/kuberepro/internal/sys/pairs"
)

// Variables are the environment of a container.
type Variables map[string]string

// List gives each as NAME=VALUE.
func (v Variables) List() []string { return pairs.Format("%s=%s", v) }

var reference = regexp.MustCompile(`\$\$|\$\([^)]*\)`)

// Expand follows the kubelet: $(NAME) is a variable if there is one, and $$ is a dollar sign.
func (v Variables) Expand(text string) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if match == "$$" {
			return "$"
		}
		if value, set := v[match[2:len(match)-1]]; set {
			return value
		}
		return match
	})
}

// Arguments are the words of a container's command and args that follow its executable.
func (v Variables) Arguments(container corev1.Container) (arguments []string) {
	for _, argument := range slices.Concat(container.Command[min(1, len(container.Command)):], container.Args) {
		arguments = append(arguments, v.Expand(argument))
	}
	return arguments
}

// Resolver finds the values that a pod refers to.
type Resolver struct {
	Client kubernetes.Interface
	Pod    *corev1.Pod
	// StandIn is told of each value that cannot be had.
	StandIn func(what string)
}

// serviceReference refers to a variable that a kubelet sets for a Service.
var serviceReference = regexp.MustCompile(`\$\((\w+_SERVICE_(?:HOST|PORT\w*))\)`)

// Add sets a container's variables as a kubelet would.
func (r Resolver) Add(ctx context.Context, all Variables, container corev1.Container) error {
	for _, from := range container.EnvFrom {
		data, err := podref.OfEnvFrom(from).Get(ctx, r.Client, r.Pod.Namespace)
		if err != nil {
			return fmt.Errorf("envFrom: %w", err)
		}
		for key, value := range data {
			all[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range container.Env {
		if ref := podref.OfVariable(variable); ref != nil {
			data, err := ref.Get(ctx, r.Client, r.Pod.Namespace)
			if err != nil {
				return fmt.Errorf("variable %s: %w", variable.Name, err)
			}
			if value, set := data[ref.Items[0].Key]; set {
				all[variable.Name] = string(value)
			}
		} else if from := variable.ValueFrom; from == nil {
			all[variable.Name] = all.Expand(variable.Value)
		} else if value, set := r.downward(from.FieldRef, from.ResourceFieldRef, container, "variable "+variable.Name); set {
			all[variable.Name] = value
		}
	}
	for _, left := range serviceReference.FindAllStringSubmatch(fmt.Sprint(all.Arguments(container), all.List()), -1) {
		r.StandIn("without a value for its variable " + left[1])
	}
	return nil
}
