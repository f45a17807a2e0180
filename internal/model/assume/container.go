// Package assume finds what the simulated node does not play of a cell's pods, and whether a verdict rests on that.
// It needs no cluster. docs/node.md states the rules.
package assume

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/sys/jsontree"
)

// podPrefix begins the name of a field that belongs to the pod, and not to one container.
const podPrefix = "pod."

// Container is a container with a field that the simulated node does not play.
type Container struct {
	// Pod is the first pod that had it.
	Pod   string `json:"pod"`
	Name  string `json:"name"`
	Image string `json:"image"`
	// Fields maps each field that is assumed to a digest of its value.
	Fields map[string]string `json:"fields"`
	// Inputs does the same for the fields that are played, but that change what an assumed one does.
	Inputs map[string]string `json:"inputs,omitempty"`
	// MustEnd is set if its pod is meant to end, and only the container's own program could end it.
	MustEnd bool `json:"-"`
}

// FieldNames lists the fields that are assumed.
func (c Container) FieldNames() []string { return slices.Sorted(maps.Keys(c.Fields)) }

// RunsProgram reports whether the container would run something else than a placeholder.
func (c Container) RunsProgram() bool {
	return c.Fields["image"]+c.Fields["command"]+c.Fields["args"] != ""
}

// Pod is one state of a pod or of a pod template, as JSON.
type Pod struct {
	Name, Namespace string
	Spec            map[string]any
	// Deleted is set if the pod was asked to stop, and Ended if a step or a Stage ended it.
	Deleted, Ended bool
	// Bound is set for a later state, whose node and resources were not asked for at its creation.
	Bound, Resized bool
}

// Cluster answers for the objects that pods refer to. The zero value knows none.
type Cluster struct {
	// Data returns what the scenario put into a ConfigMap or a Secret.
	Data func(resource, namespace, name string) any
	// Volume returns the spec of the PersistentVolume of a claim, unless the simulator provisioned it.
	Volume func(namespace, claim string) map[string]any
	// UIDs joins those of the cluster's objects. They differ in every cell, so no comparison looks at them.
	UIDs []string
}

// Containers lists the containers of the pods that have an assumed field. Those that are alike appear once.
func (c Cluster) Containers(pods []Pod) (found []Container) {
	places := map[string]int{}
	for _, pod := range pods {
		shared := c.podFields(pod)
		for _, list := range []string{"initContainers", "containers"} {
			for _, spec := range objects(pod.Spec[list]) {
				container := c.container(pod, list, spec, shared)
				key := fmt.Sprint(container.Name, container.Fields, container.Inputs)
				if at, seen := places[key]; seen {
					found[at].MustEnd = found[at].MustEnd || container.MustEnd
				} else if len(container.Fields) > 0 {
					places[key] = len(found)
					found = append(found, container)
				}
			}
		}
	}
	return found
}

func (c Cluster) container(pod Pod, list string, spec, shared map[string]any) Container {
	assumed := containerFields(list, spec)
	maps.Copy(assumed, shared)
	if paths := nestedMounts(pod, spec); paths != nil {
		assumed["volumeMounts.mountPath"] = paths
	}
	for _, field := range []string{"securityContext", podPrefix + "securityContext"} {
		if assumed["image"] == nil && onlyRestricts(assumed[field]) {
			delete(assumed, field)
		}
	}
	if assumed["lifecycle"] != nil {
		// A preStop hook that the control never ran shows nothing about one that the variant does run.
		assumed["lifecycle"] = []any{assumed["lifecycle"], pod.Deleted && object(spec["lifecycle"])["preStop"] != nil}
	}
	found := Container{Pod: pod.Name, Name: text(spec["name"]), Image: text(spec["image"]), Fields: digests(assumed)}
	if len(assumed) == 0 {
		return found
	}
	found.Inputs = digests(c.inputs(pod, list, spec, found))
	policy := cmp.Or(text(pod.Spec["restartPolicy"]), "Always")
	found.MustEnd = found.RunsProgram() && list == "containers" && policy != "Always" && !pod.Ended
	return found
}

// inputs gives all that a program in the container can see, and what its hooks and probes depend on.
func (c Cluster) inputs(pod Pod, list string, spec map[string]any, found Container) map[string]any {
	inputs := map[string]any{}
	if found.Fields["lifecycle"] != "" {
		inputs[podPrefix+"terminationGracePeriodSeconds"] = pod.Spec["terminationGracePeriodSeconds"]
	}
	if slices.ContainsFunc(found.FieldNames(), func(field string) bool { return strings.HasSuffix(field, "Probe") }) {
		inputs["ports"] = spec["ports"]
	}
	if found.RunsProgram() {
		inputs["env"] = c.withData(pod, []any{c.variables(spec), spec["envFrom"]})
		inputs["volumeMounts"] = c.withData(pod, mounts(pod, spec))
		inputs["restartPolicy"] = []any{list, cmp.Or(text(spec["restartPolicy"]), text(pod.Spec["restartPolicy"]), "Always")}
		inputs[podPrefix+"serviceAccountName"] = cmp.Or(text(pod.Spec["serviceAccountName"]), "default")
		inputs["imagePullPolicy"] = spec["imagePullPolicy"]
		for _, field := range []string{"terminationGracePeriodSeconds", "imagePullSecrets", "dnsPolicy", "enableServiceLinks"} {
			inputs[podPrefix+field] = pod.Spec[field]
		}
	}
	return inputs
}

// variables returns a container's env. A value that holds a UID, or is a part of one, is left out, since it differs in every cell.
func (c Cluster) variables(spec map[string]any) (variables []any) {
	const shortestPart = 8
	for _, variable := range objects(spec["env"]) {
		value := text(variable["value"])
		if len(value) >= shortestPart && slices.ContainsFunc(c.UIDs, func(uid string) bool { return strings.Contains(uid, value) || strings.Contains(value, uid) }) {
			variable = map[string]any{"name": variable["name"]}
		}
		variables = append(variables, variable)
	}
	return variables
}

// mounts gives each mount with the source of its volume. The names of volumes and claims are often generated, and a program sees neither.
func mounts(pod Pod, spec map[string]any) (mounted []any) {
	for _, mount := range objects(spec["volumeMounts"]) {
		for _, volume := range objects(pod.Spec["volumes"]) {
			if volume["name"] == mount["name"] {
				mounted = append(mounted, without(mount, "name"), without(volume, "name", "persistentVolumeClaim"))
			}
		}
	}
	return mounted
}

// withData adds to a value the content of the ConfigMaps and Secrets that it refers to.
func (c Cluster) withData(pod Pod, value any) []any {
	resources := map[string]string{
		"configMap": "configmaps", "configMapRef": "configmaps", "configMapKeyRef": "configmaps",
		"secret": "secrets", "secretRef": "secrets", "secretKeyRef": "secrets",
	}
	all := []any{value}
	for key, reference := range jsontree.All[map[string]any]("", value) {
		if resources[key] != "" && c.Data != nil {
			all = append(all, c.Data(resources[key], pod.Namespace, cmp.Or(text(reference["name"]), text(reference["secretName"]))))
		}
	}
	return all
}

// LacksProgram reports whether the container has a command that its placeholder image does not hold.
func (c Container) LacksProgram() bool { return placeholder.Is(c.Image) && c.Fields["command"] != "" }

func digests(fields map[string]any) map[string]string {
	summed := map[string]string{}
	for name, value := range fields {
		encoded, _ := json.Marshal(value) // It was read from JSON.
		summed[name] = fmt.Sprintf("%.8x", sha256.Sum256(encoded))
	}
	return summed
}

func text(value any) string {
	found, _ := value.(string)
	return found
}

func object(value any) map[string]any {
	found, _ := value.(map[string]any)
	return found
}

func objects(value any) (found []map[string]any) {
	items, _ := value.([]any)
	for _, item := range items {
		found = append(found, object(item))
	}
	return found
}

func without(fields map[string]any, names ...string) map[string]any {
	rest := maps.Collect(maps.All(fields))
	for _, name := range names {
		delete(rest, name)
	}
	return rest
}
