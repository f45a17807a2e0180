package kubelet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

// Variables are the environment of a container.
type Variables map[string]string

// List gives each as NAME=VALUE.
func (v Variables) List() (settings []string) {
	for _, name := range slices.Sorted(maps.Keys(v)) {
		settings = append(settings, name+"="+v[name])
	}
	return settings
}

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

// values are the data of a Secret or a ConfigMap.
type values map[string][]byte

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
		var data values
		var err error
		if ref := from.SecretRef; ref != nil {
			data, err = r.secret(ctx, ref.Name, ref.Optional)
		} else if ref := from.ConfigMapRef; ref != nil {
			data, _, err = r.configMap(ctx, ref.Name, ref.Optional)
		}
		if err != nil {
			return fmt.Errorf("envFrom: %w", err)
		}
		for key, value := range data {
			all[from.Prefix+key] = string(value)
		}
	}
	for _, variable := range container.Env {
		if variable.ValueFrom == nil {
			all[variable.Name] = all.Expand(variable.Value)
			continue
		}
		value, set, err := r.valueFrom(ctx, container, variable)
		if err != nil {
			return fmt.Errorf("variable %s: %w", variable.Name, err)
		}
		if set {
			all[variable.Name] = value
		}
	}
	for _, left := range serviceReference.FindAllStringSubmatch(fmt.Sprint(all.Arguments(container), all.List()), -1) {
		r.StandIn("without a value for its variable " + left[1])
	}
	return nil
}

func (r Resolver) valueFrom(ctx context.Context, container corev1.Container, variable corev1.EnvVar) (value string, set bool, err error) {
	from := variable.ValueFrom
	if ref := from.SecretKeyRef; ref != nil {
		data, err := r.secret(ctx, ref.Name, ref.Optional)
		value, set, lacking := valueOfKey(data, "Secret "+ref.Name, ref.Key, ref.Optional)
		return value, set, cmp.Or(err, lacking)
	}
	if ref := from.ConfigMapKeyRef; ref != nil {
		data, _, err := r.configMap(ctx, ref.Name, ref.Optional)
		value, set, lacking := valueOfKey(data, "ConfigMap "+ref.Name, ref.Key, ref.Optional)
		return value, set, cmp.Or(err, lacking)
	}
	value, set = r.downward(from.FieldRef, from.ResourceFieldRef, container, "variable "+variable.Name)
	return value, set, nil
}

func valueOfKey(data values, source, key string, optional *bool) (value string, set bool, err error) {
	content, set := data[key]
	if !set && !ptr.Deref(optional, false) {
		return "", false, fmt.Errorf("the %s has no key %s", source, key)
	}
	return string(content), set, nil
}

func (r Resolver) secret(ctx context.Context, name string, optional *bool) (values, error) {
	found, err := r.Client.CoreV1().Secrets(r.Pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, unlessOptional(err, optional)
	}
	return found.Data, nil
}

// configMap returns binaryData apart, since only volumes get it.
func (r Resolver) configMap(ctx context.Context, name string, optional *bool) (data, binary values, _ error) {
	found, err := r.Client.CoreV1().ConfigMaps(r.Pod.Namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, nil, unlessOptional(err, optional)
	}
	data = values{}
	for key, value := range found.Data {
		data[key] = []byte(value)
	}
	return data, found.BinaryData, nil
}

func unlessOptional(err error, optional *bool) error {
	if apierrors.IsNotFound(err) && ptr.Deref(optional, false) {
		return nil
	}
	return err
}
