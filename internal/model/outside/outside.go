// Package outside says what in an object would make a control plane act outside its cluster.
package outside

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/sys/jsontree"
)

// ErrNoConsent marks what did not run for want of consent.
var ErrNoConsent = errors.New("it needs consent (give --yes)")

// Refusal is the reason of a cell that is skipped for want of consent.
func Refusal(what string) error { return outcome.Skipped(fmt.Errorf("%w: %s", ErrNoConsent, what)) }

// Calls lists the addresses that a value gives the API server to call. The value is an object or a part of one, under key.
func Calls(key string, value any) (calls []string) {
	for key, value := range jsontree.All[any](key, value) {
		if fields, _ := value.(map[string]any); key == "clientConfig" && fields["url"] != nil {
			calls = append(calls, fmt.Sprint("the API server would call ", fields["url"]))
		}
		// The embedded backend connects no other external name.
		if key == "externalName" && value == "localhost" {
			calls = append(calls, "a Service would lead the API server to localhost")
		}
	}
	return calls
}

// For other volumes the controller manager may have a plugin of its own, which calls servers or runs programs.
var (
	volumeFields = strings.Fields(`accessModes capacity claimRef mountOptions nodeAffinity persistentVolumeReclaimPolicy storageClassName
		volumeAttributesClassName volumeMode awsElasticBlockStore azureDisk csi fc gcePersistentDisk hostPath iscsi local nfs`)
	inTreeProvisioners = strings.Fields("aws-ebs azure-disk gce-pd host-path no-provisioner")
)

// Storage lists what the controller manager would do on its machine for a PersistentVolume or a StorageClass.
func Storage(object map[string]any) (acts []string) {
	switch object["kind"] {
	case "StorageClass":
		provisioner, _ := object["provisioner"].(string)
		if plugin, inTree := strings.CutPrefix(provisioner, "kubernetes.io/"); inTree && !slices.Contains(inTreeProvisioners, plugin) {
			acts = append(acts, "the controller manager would run its plugin "+plugin)
		}
	case "PersistentVolume":
		spec, _ := object["spec"].(map[string]any)
		for _, field := range slices.Sorted(maps.Keys(spec)) {
			if !slices.Contains(volumeFields, field) {
				acts = append(acts, "the controller manager would run its plugin "+field)
			}
		}
		// It refuses to delete any other path.
		if path, _, _ := unstructured.NestedString(spec, "hostPath", "path"); strings.Contains(path, "/tmp/") && spec["persistentVolumeReclaimPolicy"] == "Delete" {
			acts = append(acts, "the controller manager would delete "+path)
		}
	}
	return acts
}
