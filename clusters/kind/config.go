package kind

import (
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"

	"github.com/kuberepro/kuberepro/clusters/internal/auditpolicy"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

const (
	policyInNode = "/etc/kuberepro/audit-policy.yaml"
	logInNode    = "/etc/kuberepro/audit.log"
)

const (
	auditVolumes = `{name: audit-policy, hostPath: ` + policyInNode + `, mountPath: ` + policyInNode + `, readOnly: true, pathType: File}, ` +
		`{name: audit-log, hostPath: ` + logInNode + `, mountPath: ` + logInNode + `, pathType: File}`
	libraryVolumes = `{name: lib, hostPath: /lib, mountPath: /lib, readOnly: true}, {name: lib64, hostPath: /lib64, mountPath: /lib64, readOnly: true, pathType: DirectoryOrCreate}`
)

// controlPlanePatch turns on the audit log. With one control plane, a lost election could only restart a controller on a busy machine.
const controlPlanePatch = `
kind: ClusterConfiguration
apiServer:
  extraArgs:
    audit-policy-file: ` + policyInNode + `
    audit-log-path: ` + logInNode + `
    audit-log-maxsize: "` + auditpolicy.MaxSizeMB + `"
  extraVolumes: [` + auditVolumes + `]
controllerManager:
  extraArgs: {leader-elect: "false"}
scheduler:
  extraArgs: {leader-elect: "false"}
etcd:
  local:
    extraArgs: {unsafe-no-fsync: "true"}
`

// A node image made here runs kube-proxy and CoreDNS as services of the node.
const skipAddOnsPatch = `
kind: InitConfiguration
skipPhases: [preflight, addon/coredns, addon/kube-proxy]
`

// librariesPatch lends the node's loader and libraries to the control plane, whose images made here hold only an executable.
// conda-forge's builds need the loader from Kubernetes 1.33 on.
const librariesPatch = `
kind: ClusterConfiguration
apiServer: {extraVolumes: [` + auditVolumes + `, ` + libraryVolumes + `]}
controllerManager: {extraVolumes: [` + libraryVolumes + `]}
scheduler: {extraVolumes: [` + libraryVolumes + `]}
`

// quickKeysPatches have kubeadm make ECDSA keys, since each cluster from a copy makes its own, and RSA would take seconds.
var quickKeysPatches = []string{
	"apiVersion: kubeadm.k8s.io/v1beta3\nkind: ClusterConfiguration\nfeatureGates: {PublicKeysECDSA: true}",
	"apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\nencryptionAlgorithm: ECDSA-P256",
}

func (c *cluster) config() *v1alpha4.Cluster {
	config := &v1alpha4.Cluster{
		KubeadmConfigPatches:    []string{controlPlanePatch},
		ContainerdConfigPatches: []string{hostsPatch},
		FeatureGates:            c.spec.FeatureGates,
		Nodes: []v1alpha4.Node{{
			Role: v1alpha4.ControlPlaneRole, Image: c.spec.NodeImage.Name,
			ExtraMounts: []v1alpha4.Mount{
				{HostPath: c.mounts.policy(), ContainerPath: policyInNode, Readonly: true},
				{HostPath: c.mounts.auditLog(), ContainerPath: logInNode},
			},
		}},
	}
	for range c.spec.Nodes - 1 {
		config.Nodes = append(config.Nodes, v1alpha4.Node{Role: v1alpha4.WorkerRole, Image: c.spec.NodeImage.Name})
	}
	if release, err := version.Parse(c.spec.Versions["kubernetes"]); err == nil && cgroupV1() && version.Compare(release, version.MustParse("1.35.0-0")) >= 0 {
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, "kind: KubeletConfiguration\nfailCgroupV1: false")
	}
	if c.original {
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, quickKeysPatches...)
	}
	if !c.spec.NodeImage.Official {
		config.Networking.DisableDefaultCNI = true
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, skipAddOnsPatch, librariesPatch)
	}
	return config
}
