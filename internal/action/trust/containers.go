package trust

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/internal/model/workload"
)

// This file lists what may be sent without consent where pods really run.

var harmlessKinds = strings.Fields(`ConfigMap HorizontalPodAutoscaler Ingress LimitRange Namespace NetworkPolicy PersistentVolumeClaim
	PodDisruptionBudget PriorityClass ResourceQuota Role Secret Service ServiceAccount`)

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

// containerRisks lists what in an object could do more than start a placeholder that has no privilege.
func containerRisks(object map[string]any) []string {
	kind, _ := object["kind"].(string)
	namespace, _, _ := unstructured.NestedString(object, "metadata", "namespace")
	switch {
	case isSystemNamespace(namespace):
		return []string{"it would change the cluster's own containers, in " + namespace}
	case slices.Contains(harmlessKinds, kind):
		return nil
	case !workload.Is(kind):
		return []string{"this kind could start a container, or reach out of the node"}
	}
	return podRisks("spec", workload.PodSpec(object))
}

// isSystemNamespace is true of those in which kind runs real containers.
func isSystemNamespace(name string) bool {
	return strings.HasPrefix(name, "kube-") || name == "local-path-storage"
}

func podRisks(field string, value any) (risks []string) {
	if field == "image" {
		return imageRisks(fmt.Sprint(value))
	}
	if podFields[field] == "" {
		return nil
	}
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			risks = append(risks, podRisks(field, item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			if slices.Contains(strings.Fields(podFields[field]), key) {
				risks = append(risks, podRisks(key, value[key])...)
			} else {
				risks = append(risks, "its pods would run with "+field+"."+key)
			}
		}
	}
	return risks
}

func imageRisks(image string) []string {
	if placeholder.Is(image) {
		return nil
	}
	return []string{"it would start a container of " + image}
}
