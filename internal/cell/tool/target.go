package tool

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kuberepro/kuberepro/internal/cell/kube"
)

// target is what a request is about. It is empty for one that asks what the server offers.
type target struct {
	kube.Ref
	subresource string
}

// coreSubresources are those of the core kinds that the API server answers by itself, and not by calling a node, a pod or a Service.
var coreSubresources = []string{"", "status", "scale", "resize", "ephemeralcontainers", "finalize", "eviction"}

// reachesContainer is true of a request that the kubelet answers from a container.
func (t target) reachesContainer() bool {
	return t.Key().Resource == "pods" && slices.Contains([]string{"log", "exec", "attach"}, t.subresource)
}

// targetOf reads the path of a request, and says whether a step may ask for it.
func targetOf(path string) (about target, allowed bool) {
	parts := strings.Split(strings.Trim(path, "/"), "/")
	switch {
	case slices.Contains(parts, "..") || slices.Contains(parts, ".") || slices.Contains(parts, ""):
		return about, false
	case parts[0] == "api":
		parts = slices.Insert(parts, 1, "")
	case parts[0] != "apis":
		return about, slices.Contains([]string{"version", "openapi", "livez", "readyz", "healthz", "metrics"}, parts[0])
	}
	if len(parts) < 4 {
		return about, true
	}
	version := schema.GroupVersion{Group: parts[1], Version: parts[2]}
	parts = parts[3:]
	if parts[0] == "namespaces" && len(parts) > 2 && parts[2] != "status" && parts[2] != "finalize" {
		about.Namespace, parts = parts[1], parts[2:]
	}
	parts = append(parts, "", "")
	about.Resource, about.Name, about.subresource = version.WithResource(parts[0]), parts[1], strings.Trim(strings.Join(parts[2:], "/"), "/")
	// Any other group is served by the API server itself, or by an APIService in the cell.
	return about, version.Group != "" || parts[0] != "proxy" && (slices.Contains(coreSubresources, about.subresource) || about.reachesContainer())
}
