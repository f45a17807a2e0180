package assume

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/placeholder"
)

// This file lists the fields that the simulated node plays, or that change nothing for a container that does nothing.
// Any other field is assumed, also one that Kubernetes has yet to add.

var (
	playedOfPod = []string{
		"containers", "initContainers", "restartPolicy", "readinessGates", "activeDeadlineSeconds", "terminationGracePeriodSeconds",
		"serviceAccount", "serviceAccountName", "automountServiceAccountToken", "enableServiceLinks", "imagePullSecrets", "dnsPolicy", "hostname", "subdomain",
		"schedulerName", "schedulingGates", "priority", "priorityClassName", "preemptionPolicy", "tolerations", "affinity", "nodeSelector", "topologySpreadConstraints",
	}
	playedOfContainer = []string{
		"name", "ports", "env", "envFrom", "volumeMounts", "imagePullPolicy", "resizePolicy", "terminationMessagePath", "terminationMessagePolicy",
	}
	playedOfMount  = []string{"name", "mountPath", "readOnly", "subPath"}
	playedOfVolume = []string{"name", "configMap", "secret", "projected", "downwardAPI", "emptyDir", "persistentVolumeClaim", "ephemeral"}
	// playedSources are those of variables and of projected volumes.
	playedSources = []string{"configMapKeyRef", "secretKeyRef", "fieldRef", "resourceFieldRef", "configMap", "secret", "downwardAPI", "serviceAccountToken"}
	// playedOfSecurity holds the settings that only take rights away, of which a placeholder needs none.
	playedOfSecurity = []string{
		"runAsNonRoot", "runAsUser", "runAsGroup", "fsGroup", "fsGroupChangePolicy", "supplementalGroups", "allowPrivilegeEscalation", "readOnlyRootFilesystem",
	}
	// notASource holds the fields of a PersistentVolume that no kubelet mounts.
	notASource = []string{"accessModes", "capacity", "claimRef", "nodeAffinity", "persistentVolumeReclaimPolicy", "storageClassName", "volumeMode"}
	// offByDefault holds the switches that some clients send though they are off.
	offByDefault = []string{"hostNetwork", "hostPID", "hostIPC", "shareProcessNamespace", "setHostnameAsFQDN", "stdin", "stdinOnce", "tty", "privileged"}
)

// others returns the fields that are set, and not among the names.
func others(fields map[string]any, names ...string) map[string]any {
	rest := without(fields, names...)
	maps.DeleteFunc(rest, func(name string, value any) bool {
		return value == false && slices.Contains(offByDefault, name) || !isSet(value)
	})
	return rest
}

func isSet(value any) bool {
	return !slices.Contains([]string{"<nil>", "", "[]", "map[]"}, fmt.Sprint(value))
}

// podFields returns the assumed fields of a pod's spec, under their names in results.
func (c Cluster) podFields(pod Pod) map[string]any {
	assumed := others(pod.Spec, playedOfPod...)
	// A kubelet checks for itself whether a pod fits, which matters only where no scheduler has.
	if pod.Bound || fitsAnywhere(pod) {
		delete(assumed, "nodeName")
	}
	var sources []any
	for _, volume := range objects(pod.Spec["volumes"]) {
		source := without(volume, playedOfVolume...)
		if claim := text(object(volume["persistentVolumeClaim"])["claimName"]); claim != "" && c.Volume != nil {
			source = without(c.Volume(pod.Namespace, claim), notASource...)
		}
		for _, projected := range objects(object(volume["projected"])["sources"]) {
			maps.Copy(source, without(projected, playedSources...))
		}
		if kind := text(object(source["hostPath"])["type"]); kind == "" || kind == "DirectoryOrCreate" {
			delete(source, "hostPath") // Such a path is always there.
		}
		if len(source) > 0 {
			sources = append(sources, source)
		}
	}
	assumed["volumes"] = sources
	if pod.Resized {
		assumed["resize"] = true
	}
	named := map[string]any{}
	for name, value := range others(assumed) {
		named[podPrefix+name] = value
	}
	return named
}

func fitsAnywhere(pod Pod) bool {
	asks := []any{pod.Spec["affinity"], pod.Spec["nodeSelector"]}
	for _, spec := range objects(pod.Spec["containers"]) {
		asks = append(asks, spec["resources"])
		for _, port := range objects(spec["ports"]) {
			asks = append(asks, port["hostPort"])
		}
	}
	for _, volume := range objects(pod.Spec["volumes"]) {
		asks = append(asks, volume["persistentVolumeClaim"])
	}
	return !slices.ContainsFunc(asks, isSet)
}

// containerFields returns the assumed fields of one container.
func containerFields(list string, spec map[string]any) map[string]any {
	assumed := others(spec, playedOfContainer...)
	if placeholder.Is(text(spec["image"])) {
		delete(assumed, "image")
	}
	if list == "initContainers" && spec["restartPolicy"] == "Always" {
		delete(assumed, "restartPolicy")
	}
	delete(assumed, "resources")
	for name, value := range others(object(spec["resources"]), "requests") {
		// A limit of zero is no limit.
		if name != "limits" || slices.ContainsFunc(slices.Collect(maps.Values(object(value))), func(limit any) bool { return fmt.Sprint(limit) != "0" }) {
			assumed["resources."+name] = value
		}
	}
	for _, variable := range objects(spec["env"]) {
		for name, value := range others(object(variable["valueFrom"]), playedSources...) {
			assumed["env."+name] = value
		}
	}
	for _, mount := range objects(spec["volumeMounts"]) {
		for name, value := range others(mount, playedOfMount...) {
			if value != "None" && value != "Disabled" {
				assumed["volumeMounts."+name] = value
			}
		}
	}
	return assumed
}

// onlyRestricts reports whether a security context holds no more than the restricted Pod Security Standard asks for.
func onlyRestricts(context any) bool {
	rest := others(object(context), playedOfSecurity...)
	if len(others(object(rest["capabilities"]), "drop")) == 0 {
		delete(rest, "capabilities")
	}
	if object(rest["seccompProfile"])["type"] == "RuntimeDefault" {
		delete(rest, "seccompProfile")
	}
	// containerd refuses a group without a user.
	return len(rest) == 0 && (object(context)["runAsGroup"] == nil || object(context)["runAsUser"] != nil)
}

// nestedMounts lists the paths that are mounted inside a volume that cannot be written, where a runtime may fail to make them.
func nestedMounts(pod Pod, spec map[string]any) (paths []string) {
	for _, volume := range objects(pod.Spec["volumes"]) {
		writable := len(without(volume, "name", "configMap", "secret", "projected", "downwardAPI")) > 0
		for _, outer := range objects(spec["volumeMounts"]) {
			for _, inner := range objects(spec["volumeMounts"]) {
				inside := strings.HasPrefix(path.Clean(text(inner["mountPath"])), path.Clean(text(outer["mountPath"]))+"/")
				if inside && outer["name"] == volume["name"] && (!writable || outer["readOnly"] == true) {
					paths = append(paths, text(inner["mountPath"]))
				}
			}
		}
	}
	return paths
}
