package upstreamtest

import (
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/program"
)

// Today starts services that hold releases around the three reports. Each "executable" is its own name, and cannot run.
func Today(t *testing.T) *Services {
	s := Start(t)
	binaries := Files{}
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet", "kubeadm", "kube-proxy", "kubectl"} {
		binaries[name] = []byte(name)
	}
	for _, release := range []string{"1.32.3", "1.32.13", "1.33.12", "1.33.13"} {
		s.Kubernetes(release, binaries)
	}
	// kind has no image of the newest patches.
	for _, tag := range []string{"v1.32.3", "v1.32.11", "v1.33.4", "v1.33.12", "latest"} {
		s.PushImage(DockerHub + "/kindest/node:" + tag)
	}
	s.Etcd("3.6.17", []byte("etcd"))
	s.CoreDNS("1.8.4", []byte("coredns"))
	for _, release := range []string{"3.18.5", program.BuiltIn()[program.Helm].Default.String(), "4.2.0"} {
		s.Helm(release, []byte("helm"))
	}
	s.OpenTofu("1.9.1", []byte("tofu"))
	for _, release := range []string{"1.5.6", "1.5.7", "1.6.0-rc1"} {
		s.HashiCorp("terraform", release, []byte("terraform"))
	}
	for _, release := range []string{"2.27.0", "2.38.0", "3.0.0", "3.0.1"} {
		s.HashiCorp("terraform-provider-kubernetes", release, []byte("terraform-provider-kubernetes"))
	}
	for _, definition := range program.BuiltIn() {
		if definition.Role == program.Provider && definition.Default.Exact() {
			s.HashiCorp(definition.Executables[0], definition.Default.String(), []byte(definition.Executables[0]))
		}
	}
	for _, release := range []string{"1.24.6", "1.25.2", "1.25.3", "1.26.8", "1.30.3", "1.31.4", "1.32.1"} {
		s.Istio(release, Files{"base": Chart("base", release, ""), "istiod": Chart("istiod", release, "")}, []byte("pilot-discovery"))
	}
	for _, release := range []string{"0.9.1", "0.9.2", "0.9.3", "0.9.4-beta.15", "0.9.4", "0.9.5", "1.0.2", "1.1.0-beta.9"} {
		addOns := Files{}
		for name, own := range map[string]string{"redis": "0.9.1", "redis-cluster": "0.9.0", "apecloud-mysql": "0.9.0"} {
			addOns[name+"-"+own+".tgz"] = Chart(name, own, "as of "+release)
		}
		s.KubeBlocks(release, KubeBlocksRelease{Chart("kubeblocks", release, ""), []byte("---\n# A comment.\n---\nkind: CustomResourceDefinition\n"), []byte("manager"), addOns})
	}
	s.otherOperators()
	s.DeleteKubeBlocks("0.9.4-beta.15")
	return s
}

// otherOperators publishes the default release of each.
func (s *Services) otherOperators() {
	release := func(name string) string { return program.BuiltIn()[name].Default.String() }
	manifests := []byte("kind: Deployment\n")
	s.Put(GitHubAssets+"/kubernetes-sigs/jobset/releases/download/v"+release("jobset")+"/manifests.yaml", manifests)
	s.PushImage("registry.k8s.io/jobset/jobset:v"+release("jobset"), Files{"manager": []byte("manager")})

	prometheus := release("prometheus-operator")
	s.Put(GitHubAssets+"/prometheus-operator/prometheus-operator/releases/download/v"+prometheus+"/bundle.yaml", manifests)
	s.PushImage("quay.io/prometheus-operator/prometheus-operator:v"+prometheus, Files{"bin/operator": []byte("operator")})

	const rayCharts = "ray-project.github.io/kuberay-helm"
	chart := Chart("kuberay-operator", release("kuberay"), "")
	s.Put(rayCharts+"/operator.tgz", chart)
	s.List(rayCharts, "kuberay-operator", Listing{release("kuberay"), Digest(chart), "operator.tgz"})
	s.PushImage("quay.io/kuberay/operator:v"+release("kuberay"), Files{"manager": []byte("manager")})
}
