package trust

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// This file lists what may be sent without consent where pods really run.

var plainKinds = strings.Fields(`ConfigMap HorizontalPodAutoscaler Ingress LimitRange Namespace NetworkPolicy PersistentVolumeClaim
	PodDisruptionBudget PriorityClass ResourceQuota Role Secret Service ServiceAccount`)

// podSpecs gives the path of the pod's spec in each kind of workload.
var podSpecs = map[string]string{
	"Pod": "spec", "CronJob": "spec.jobTemplate.spec.template.spec", "Job": "spec.template.spec", "DaemonSet": "spec.template.spec",
	"Deployment": "spec.template.spec", "ReplicaSet": "spec.template.spec", "StatefulSet": "spec.template.spec",
}

const (
	containerFields = `args command env envFrom image imagePullPolicy lifecycle livenessProbe name ports readinessProbe resizePolicy resources
		restartPolicy securityContext startupProbe terminationMessagePath terminationMessagePolicy volumeMounts workingDir`
	handlerFields = `exec grpc httpGet sleep tcpSocket
		failureThreshold initialDelaySeconds periodSeconds successThreshold terminationGracePeriodSeconds timeoutSeconds`
)

// podFields lists what each field of a pod may hold. A field with no entry may hold anything.
var podFields = map[string]string{
	"spec": `activeDeadlineSeconds affinity automountServiceAccountToken containers dnsPolicy enableServiceLinks hostname imagePullSecrets
		initContainers nodeName nodeSelector priorityClassName readinessGates restartPolicy schedulerName schedulingGates securityContext
		serviceAccount serviceAccountName subdomain terminationGracePeriodSeconds tolerations topologySpreadConstraints volumes`,
	"containers": containerFields, "initContainers": containerFields,
	"livenessProbe": handlerFields, "readinessProbe": handlerFields, "startupProbe": handlerFields, "postStart": handlerFields, "preStop": handlerFields,
	"lifecycle":       "postStart preStop",
	"httpGet":         "httpHeaders path port scheme",
	"tcpSocket":       "port",
	"securityContext": "allowPrivilegeEscalation capabilities fsGroup readOnlyRootFilesystem runAsGroup runAsNonRoot runAsUser",
	"capabilities":    "drop",
	"volumes":         "configMap downwardAPI emptyDir name persistentVolumeClaim projected secret",
}

// beyondPlaceholders lists what in an object could do more than start a placeholder that has no privilege.
func beyondPlaceholders(object map[string]any) []string {
	kind, _ := object["kind"].(string)
	namespace, _, _ := unstructured.NestedString(object, "metadata", "namespace")
	switch {
	case isSystemNamespace(namespace):
		return []string{"it would change the cluster's own containers, in " + namespace}
	case slices.Contains(plainKinds, kind):
		return nil
	case podSpecs[kind] == "":
		return []string{"this kind could start a container, or reach out of the node"}
	}
	spec, _, _ := unstructured.NestedFieldNoCopy(object, strings.Split(podSpecs[kind], ".")...)
	return unlistedInPod("spec", spec)
}

// isSystemNamespace is true of those in which kind runs real containers.
func isSystemNamespace(name string) bool {
	return strings.HasPrefix(name, "kube-") || name == "local-path-storage"
}

func unlistedInPod(field string, value any) (risks []string) {
	if field == "image" {
		return unlessPlaceholder(fmt.Sprint(value))
	}
	if podFields[field] == "" {
		return nil
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			risks = append(risks, unlistedInPod(field, item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if slices.Contains(strings.Fields(podFields[field]), key) {
				risks = append(risks, unlistedInPod(key, value[key])...)
			} else {
				risks = append(risks, "its pods would run with "+field+"."+key)
			}
		}
	}
	return risks
}

func unlessPlaceholder(image string) []string {
	if strings.HasPrefix(image, "example.invalid/") {
		return nil
	}
	return []string{"it would start a container of " + image}
}
