package explain

import (
	"slices"
	"strings"
)

// builtInDefault is a value that the API server fills into a built-in kind. Its OpenAPI schema has few of them.
type builtInDefault struct {
	// parents are the fields that may hold it, and values are JSON. Both are separated by spaces.
	parents, field, values string
	// rank is routine for one that every object of the kind gets, and that operators have therefore learnt to expect.
	rank rank
}

func builtInDefaults() []builtInDefault {
	const (
		containers = "containers initContainers"
		probes     = "livenessProbe readinessProbe startupProbe"
	)
	return []builtInDefault{
		{"fieldRef", "apiVersion", `"v1"`, mayBeDefault},
		{"resourceFieldRef", "divisor", `"0"`, mayBeDefault},
		{"ports", "protocol", `"TCP"`, mayBeDefault},
		{"httpGet", "scheme", `"HTTP"`, mayBeDefault},
		{"httpGet", "path", `"/"`, mayBeDefault},
		{"grpc", "service", `""`, mayBeDefault},
		{probes, "timeoutSeconds", "1", mayBeDefault},
		{probes, "periodSeconds", "10", mayBeDefault},
		{probes, "successThreshold", "1", mayBeDefault},
		{probes, "failureThreshold", "3", mayBeDefault},
		{"secret configMap downwardAPI projected", "defaultMode", "420", mayBeDefault},
		{"serviceAccountToken", "expirationSeconds", "3600", mayBeDefault},
		{"hostPath", "type", `""`, mayBeDefault},
		{"spec", "volumeMode", `"Filesystem"`, mayBeDefault},
		{containers, "imagePullPolicy", `"IfNotPresent" "Always"`, routine},
		{containers, "terminationMessagePath", `"/dev/termination-log"`, routine},
		{containers, "terminationMessagePolicy", `"File"`, routine},
		{"spec", "dnsPolicy", `"ClusterFirst"`, routine},
		{"spec", "restartPolicy", `"Always"`, routine},
		{"spec", "schedulerName", `"default-scheduler"`, routine},
		{"spec", "securityContext", "{}", routine},
		{"spec", "terminationGracePeriodSeconds", "30", routine},
		{"spec", "revisionHistoryLimit", "10", routine},
		{"spec", "progressDeadlineSeconds", "600", routine},
		{"spec", "podManagementPolicy", `"OrderedReady"`, routine},
		{"spec", "backoffLimit", "6", routine},
		{"spec", "completionMode", `"NonIndexed"`, routine},
		{"spec", "sessionAffinity", `"None"`, routine},
		{"spec", "internalTrafficPolicy", `"Cluster"`, routine},
		{"spec", "externalTrafficPolicy", `"Cluster"`, routine},
		{"strategy updateStrategy", "type", `"RollingUpdate"`, routine},
		{"rollingUpdate", "partition", "0", routine},
		{"rollingUpdate", "maxSurge", `"25%" 0`, routine},
		{"rollingUpdate", "maxUnavailable", `"25%" 1`, routine},
		{"persistentVolumeClaimRetentionPolicy", "whenDeleted", `"Retain"`, routine},
		{"persistentVolumeClaimRetentionPolicy", "whenScaled", `"Retain"`, routine},
	}
}

// serverDefault reports whether a field of a built-in kind holds the value that the API server fills in.
func serverDefault(path []string, value any) (rank, bool) {
	keys := fieldsOf(path)
	for _, known := range builtInDefaults() {
		if len(keys) > 1 && known.field == path[len(path)-1] && slices.Contains(strings.Fields(known.parents), keys[len(keys)-2]) && slices.Contains(strings.Fields(known.values), encode(value)) {
			return known.rank, true
		}
	}
	return 0, false
}

// fieldsOf returns a path without its list items.
func fieldsOf(path []string) []string {
	return slices.DeleteFunc(slices.Clone(path), func(part string) bool { return strings.HasPrefix(part, "[") })
}
