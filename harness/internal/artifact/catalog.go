package artifact

import (
	"maps"
	"slices"
)

// The programs that the store can hold. Those in the first group are parts of a backend, and the rest are axes.
const (
	Etcd           = "etcd"
	KubernetesNode = "kubernetes-node"
	Kubectl        = "kubectl"

	Kubernetes = "kubernetes"
	Istio      = "istio"
	KubeBlocks = "kubeblocks"
	Terraform  = "terraform"
	OpenTofu   = "opentofu"
	Provider   = "provider-kubernetes"
)

// layout is what an entry holds, whichever source it came from:
// bin/NAME for each binary, charts/NAME for each chart, and crds/.
type layout struct {
	binaries []string
	charts   []string
	// separateCRDs is set for a program whose packaged chart leaves its CRDs out.
	separateCRDs bool
}

var layouts = map[string]layout{
	Kubernetes:     {binaries: []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}},
	KubernetesNode: {binaries: []string{"kubelet", "kubeadm", "kube-proxy"}},
	Kubectl:        {binaries: []string{"kubectl"}},
	Etcd:           {binaries: []string{"etcd"}},
	Istio:          {binaries: []string{"pilot-discovery"}, charts: []string{"base", "istiod"}},
	KubeBlocks:     {binaries: []string{"manager"}, charts: []string{"kubeblocks"}, separateCRDs: true},
	Terraform:      {binaries: []string{"terraform"}},
	OpenTofu:       {binaries: []string{"tofu"}},
	Provider:       {binaries: []string{"terraform-provider-kubernetes"}},
}

// Programs lists everything that the store can hold.
func Programs() []string { return slices.Sorted(maps.Keys(layouts)) }

// Axes lists the programs whose version a user chooses.
func Axes() []string {
	return slices.DeleteFunc(Programs(), func(name string) bool { return name == Etcd || name == KubernetesNode || name == Kubectl })
}

// HasCharts reports whether a program is installed from Helm charts.
func HasCharts(program string) bool { return len(layouts[program].charts) > 0 }
