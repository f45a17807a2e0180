package redact

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// AddSecret adds the values of a Secret of a cluster.
func (r *Redactor) AddSecret(secret *corev1.Secret) {
	if secret.Type == "helm.sh/release.v1" {
		return
	}
	for key, value := range secret.Data {
		// An operator's Secret also says how to connect, and the name of its Service is in every other object.
		address := slices.Contains([]string{"host", "port", "endpoint", "headlessHost", "headlessPort", "headlessEndpoint"}, key)
		if !address || len(secret.OwnerReferences) == 0 {
			r.AddEntry(key, string(value))
		}
	}
}
