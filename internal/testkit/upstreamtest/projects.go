package upstreamtest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"runtime"
	"slices"
	"strings"
)

// The Helm repositories.
const (
	IstioCharts      = "blob.istio.io/istio-release/charts"
	ApeCloudCharts   = "apecloud.github.io/helm-charts"
	ApeCloudCharts2  = "jihulab.com/api/v4/projects/85949/packages/helm/stable"
	apeCloudReleases = "/apecloud/helm-charts/releases/download/"
)

// Listing is an entry of a Helm index.
type Listing struct{ Version, Digest, URL string }

// Digest is the bare SHA-256 sum.
func Digest(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// List puts a chart into a repository's index, in place of one with the same version.
func (s *Services) List(repository, chart string, listings ...Listing) {
	if s.charts[repository] == nil {
		s.charts[repository] = map[string][]Listing{}
	}
	entries := s.charts[repository]
	entries[chart] = slices.DeleteFunc(entries[chart], func(old Listing) bool { return old.Version == listings[0].Version })
	entries[chart] = append(entries[chart], listings...)
	index := []byte("apiVersion: v1\nentries:\n")
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		index = fmt.Appendf(index, "  %s:\n", name)
		for _, entry := range entries[name] {
			index = fmt.Appendf(index, "  - apiVersion: v2\n    name: %s\n    version: %s\n    digest: %q\n    urls:\n    - %s\n", name, entry.Version, entry.Digest, entry.URL)
		}
	}
	s.Put(repository+"/index.yaml", index)
}

// PadApeCloudIndex lists as many other charts as make the index as large as the real one, which is over 4 MB.
func (s *Services) PadApeCloudIndex() {
	var others []Listing
	for i := range 16_000 {
		release := fmt.Sprint("0.7.0-alpha.", i)
		others = append(others, Listing{release, Digest(nil), "https://github.com" + apeCloudReleases + "other-" + release + "/other-" + release + ".tgz"})
	}
	s.List(ApeCloudCharts, "other", others...)
}

func (s *Services) putWithSums(file, sums string, content []byte) {
	s.Put(file, content)
	s.Put(path.Dir(file)+"/"+sums, fmt.Appendf(nil, "%s  other.zip\n%s  %s\n", Digest(nil), Digest(content), path.Base(file)))
}

// Kubernetes publishes a release as kubernetes/release does, and makes it the newest. There is no index.
func (s *Services) Kubernetes(release string, binaries Files) {
	s.Put("dl.k8s.io/release/stable.txt", []byte("v"+release))
	s.Put("dl.k8s.io/release/stable-"+strings.TrimSuffix(release, path.Ext(release))+".txt", []byte("v"+release))
	for name, content := range binaries {
		for _, arch := range []string{"amd64", "arm64"} {
			file := fmt.Sprintf("dl.k8s.io/release/v%s/bin/linux/%s/%s", release, arch, name)
			s.Put(file, content)
			s.Put(file+".sha256", []byte(Digest(content)))
		}
	}
}

// Etcd publishes to both places that etcd's scripts/release.sh does.
func (s *Services) Etcd(release string, binary []byte) {
	name := "etcd-v" + release + "-linux-" + runtime.GOARCH
	archive := Files{name + "/etcdctl": nil, name + "/etcd": binary}.TarGz()
	for _, base := range []string{GitHubAssets + "/etcd-io/etcd/releases/download", "storage.googleapis.com/etcd"} {
		s.putWithSums(base+"/v"+release+"/"+name+".tar.gz", "SHA256SUMS", archive)
	}
}

// CoreDNS publishes on GitHub, with a file of one sum beside each archive.
func (s *Services) CoreDNS(release string, binary []byte) {
	file := "coredns_" + release + "_linux_" + runtime.GOARCH + ".tgz"
	s.putWithSums(GitHubAssets+"/coredns/coredns/releases/download/v"+release+"/"+file, file+".sha256", Files{"coredns": binary}.TarGz())
}

func (s *Services) putZip(folder, product, release string, members Files) {
	stem := product + "_" + release + "_"
	s.putWithSums(folder+"/"+stem+runtime.GOOS+"_"+runtime.GOARCH+".zip", stem+"SHA256SUMS", members.Zip())
}

// HashiCorp publishes Terraform or a provider in the layout that hashicorp/hc-install reads.
func (s *Services) HashiCorp(product, release string, binary []byte) {
	member := product
	if product != "terraform" {
		member += "_v" + release + "_x5"
	}
	s.putZip("releases.hashicorp.com/"+product+"/"+release, product, release, Files{"LICENSE.txt": nil, member: binary})
	s.listed[product] = append(s.listed[product], fmt.Sprintf(`%q: {"name": %q, "version": %[1]q, "builds": []}`, release, product))
	s.Put("releases.hashicorp.com/"+product+"/index.json", fmt.Appendf(nil, `{"name": %q, "versions": {%s}}`, product, strings.Join(s.listed[product], ", ")))
}

// OpenTofu publishes on GitHub, with the index of opentofu/get.opentofu.org.
func (s *Services) OpenTofu(release string, binary []byte) {
	s.putZip(GitHubAssets+"/opentofu/opentofu/releases/download/v"+release, "tofu", release, Files{"tofu": binary})
	s.listed["tofu"] = append(s.listed["tofu"], fmt.Sprintf(`{"id": %q, "files": []}`, release))
	s.Put("get.opentofu.org/tofu/api.json", fmt.Appendf(nil, `{"versions": [%s]}`, strings.Join(s.listed["tofu"], ", ")))
}

// Helm publishes on get.helm.sh, and tags the release on GitHub.
func (s *Services) Helm(release string, binary []byte) {
	platform := runtime.GOOS + "-" + runtime.GOARCH
	file := "helm-v" + release + "-" + platform + ".tar.gz"
	s.putWithSums("get.helm.sh/"+file, file+".sha256sum", Files{platform + "/LICENSE": nil, platform + "/helm": binary}.TarGz())
	s.listed["helm"] = append(s.listed["helm"], fmt.Sprintf(`{"ref": "refs/tags/v%s", "object": {"type": "tag"}}`, release))
	s.Put("api.github.com/repos/helm/helm/git/matching-refs/tags/v", []byte("["+strings.Join(s.listed["helm"], ", ")+"]"))
}

// Istio publishes where istio.io's post "retirement-of-gcp" says. Nothing is left on Google's hosts.
func (s *Services) Istio(release string, charts Files, istiod []byte) {
	for name, archive := range charts {
		file := IstioCharts + "/" + name + "-" + release + ".tgz"
		s.Put(file, archive)
		s.List(IstioCharts, name, Listing{release, Digest(archive), "https://" + file})
		s.PushChart(GitHubRegistry+"/istio/release/charts/"+name+":"+release, archive)
	}
	s.PushImage(DockerHub+"/istio/pilot:"+release, Files{"usr/local/bin/pilot-discovery": nil}, Files{"usr/local/bin/pilot-discovery": istiod})
}

// KubeBlocksRelease is what KubeBlocks' release workflows publish.
type KubeBlocksRelease struct {
	Chart, CRDs, Manager []byte
	// AddOns maps NAME-VERSION.tgz to the archive.
	AddOns Files
}

// KubeBlocks publishes to GitHub and Docker Hub, and to the copies in China.
// It uploads each add-on over the one with the same version, and leaves the digest that the index had.
func (s *Services) KubeBlocks(release string, published KubeBlocksRelease) {
	s.putApeCloudChart("kubeblocks", release, published.Chart)
	s.Put(GitHubAssets+"/apecloud/kubeblocks/releases/download/v"+release+"/kubeblocks_crds.yaml", published.CRDs)
	s.Put("jihulab.com/api/v4/projects/98723/packages/generic/kubeblocks/v"+release+"/kubeblocks_crds.yaml", published.CRDs)
	charts := Files{}
	for file, archive := range published.AddOns {
		charts["charts/"+file] = archive
		at := strings.LastIndex(file, "-")
		s.putApeCloudChart(file[:at], strings.TrimSuffix(file[at+1:], ".tgz"), archive)
	}
	for _, host := range []string{DockerHub, ApeCloudImages} {
		s.PushImage(host+"/apecloud/kubeblocks:"+release, Files{"manager": published.Manager})
		s.PushImage(host+"/apecloud/kubeblocks-charts:"+release, Files{"bin/sh": nil}, charts)
	}
}

func (s *Services) putApeCloudChart(name, release string, archive []byte) {
	file := name + "-" + release + ".tgz"
	asset := apeCloudReleases + name + "-" + release + "/" + file
	s.Put(GitHubAssets+asset, archive)
	s.Put(ApeCloudCharts2+"/charts/"+file, archive)
	if !slices.ContainsFunc(s.charts[ApeCloudCharts][name], func(old Listing) bool { return old.Version == release }) {
		s.List(ApeCloudCharts, name, Listing{release, Digest(archive), "https://github.com" + asset})
		s.List(ApeCloudCharts2, name, Listing{release, Digest(archive), "charts/" + file})
	}
}

// DeleteKubeBlocks does what apecloud-cd's release-delete-schedule.yml does to a pre-release after a year.
// The indexes still list it, as they do until they are next cleaned.
func (s *Services) DeleteKubeBlocks(release string) {
	s.Delete("/kubeblocks-" + release + ".tgz")
	s.Delete("/v" + release + "/kubeblocks_crds.yaml")
	for _, host := range []string{DockerHub, ApeCloudImages} {
		s.DeleteTag(host + "/apecloud/kubeblocks:" + release)
		s.DeleteTag(host + "/apecloud/kubeblocks-charts:" + release)
	}
}

// mirrored ends the name of each variable that replaces a project's addresses.
const mirrored = "KUBERNETES ETCD HASHICORP OPENTOFU HELM ISTIO_CHARTS KUBEBLOCKS_CHARTS KUBEBLOCKS DOCKER_HUB COREDNS QUAY_IO"
