// Package program reads definitions: where the releases of a program come from, and how it is installed.
package program

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kuberepro/kuberepro/internal/model/version"
)

// The programs that the engine knows by name.
const (
	Kubernetes = "kubernetes"
	Etcd       = "etcd"
	Terraform  = "terraform"
	Kubectl    = "kubectl"
	Helm       = "helm"
)

// Role is the part that a program plays in a cell.
type Role string

// The roles. Parts and add-ons come with another choice, and the others are axes.
const (
	Cluster  Role = "cluster"
	Operator Role = "operator"
	CLI      Role = "terraform"
	Provider Role = "provider"
	Tool     Role = "tool"
	Part     Role = "part"
	AddOns   Role = "add-ons"
)

// Unnamed is the name in the cache of an executable or a chart that its definition does not name.
const Unnamed = "operator"

// Definition describes one program. It is shared, and never changes once it has been read.
type Definition struct {
	Name    string
	Role    Role
	BuiltIn bool
	// Default is the version for a run that names none. It is zero where the profiles give one.
	Default version.Version
	// Replaces is the axis whose place this program can take, and Implies the provider that comes with it.
	Replaces, Implies string
	Sources
	Installation
	// ProviderSource is the address by which Terraform knows a provider, such as hashicorp/helm.
	ProviderSource string
	// AddOns is the program that holds this one's add-on charts, and goes by its version. It is nil if there are none.
	AddOns *Definition
	// Stages maps each add-on chart to the kwok Stages, as JSON, that play what its pods would do. Only add-ons have it.
	Stages   map[string][][]byte
	supports []support
}

// Sources says where releases come from. {version} stands for the release.
type Sources struct {
	Executables []string
	// Conda is a package of conda-forge that needs no other.
	Conda    string
	Module   Module
	Download Download
	// Charts are in Repositories, in the order of installation. Manifests is the address of a file, in place of them.
	Charts       []string
	Repositories Sites
	Manifests    string
	// CRDs is set for a program whose chart leaves them out.
	CRDs  File
	Image Image
	// Companions are the executables after the first, in their order.
	Companions []Companion `json:",omitempty"`
}

// Companion is the executable of one of an operator's further Deployments.
type Companion struct {
	Name string
	// Command is its folder in the module.
	Command string
	Image   Image
}

// Deployment is one that runs besides the operator's own.
type Deployment struct{ Name, Container, Executable string }

// Sites are places with the same files, best first.
type Sites struct {
	Official []string
	// Mirror ends the name of the variable that replaces them all.
	Mirror string
}

// File is a path under any of the sites.
type File struct {
	Sites
	Path string
}

// Module is a Go module. Command, CRDs and Files are folders in it.
type Module struct {
	Path, Command, CRDs string
	// Files hold charts, a kustomization or manifests.
	Files []string
	// Tags are build tags, and Set gives the linker values as PACKAGE.NAME=VALUE.
	Tags []string `json:",omitempty"`
	Set  []string `json:",omitempty"`
	// CompileTime is the processor time of a compilation, roughly.
	CompileTime time.Duration
}

// Download is an archive that holds the executable, or with {executable} in its path a file for each.
type Download struct {
	File
	Sums string
	// Index lists the releases, in IndexFormat.
	Index       File
	IndexFormat string
}

// The formats of an index.
const (
	KubernetesIndex = "kubernetes"
	HashiCorpIndex  = "hashicorp"
	OpenTofuIndex   = "opentofu"
	GitHubTagsIndex = "github-tags"
)

// Image is the official image. Without registries, its name is a whole reference.
type Image struct {
	Name, Executable string
	Registries       Sites
}

// Installation says how an operator runs.
type Installation struct {
	// Release names its Helm release and its log. For add-ons it is the start of each release's name.
	Release string
	// Deployment and Container are empty where they are to be found in the manifests.
	Namespace, Deployment, Container string
	Deployments                      []Deployment
	// Paths are further places where its image has the executable.
	Paths      []string
	Dockerfile Dockerfile
	// Assumptions name the containers that it adds to other pods, and that are taken to start and stay up.
	Assumptions []Assumption
	// CertManager is set for an operator that needs cert-manager, though its manifests may not show that.
	CertManager bool
	// Files are a chart or manifests from beside the definition, in place of the release's.
	Files  map[string][]byte
	Values Values
	// StandIns say what differs from a user's installation.
	StandIns []string
	// Webhook names a mutating webhook configuration that must hold a certificate before anything else is installed.
	Webhook string
	// Mesh is set for a service mesh's control plane, whose configuration goes into the evidence.
	Mesh bool
	// Detect selects its Deployment on an existing cluster.
	Detect string
	// APIGroups are those that it serves, each with its subgroups.
	APIGroups []string
	// EveryNamespace names the objects that it puts into each namespace.
	EveryNamespace []string
	// Process is nil for an operator that runs only as a pod, in a sandbox or on kind.
	Process *Process
	Pod     Pod
}

// Dockerfile holds what the operator's image would give its container.
type Dockerfile struct {
	Entrypoint, Cmd []string
	// Env holds NAME=VALUE.
	Env []string
}

// Values are Helm values as JSON.
type Values string

// Process moves every port of an operator to loopback.
type Process struct {
	// Args follow those of its container, and so win over them.
	Args, Env []string
	// Ready is a path on {health}.
	Ready  string
	Values Values
	// ConfigVolume names a ConfigMap volume whose files go into the working folder.
	ConfigVolume string
}

// Pod adjusts an operator where containers run.
type Pod struct {
	Values Values
	// Images are those that the operator puts into other pods. StandIns holds, under a name for people, further ones
	// that a stand-in replaces where no source has them.
	Images   []string
	StandIns map[string]string
}

// IsAxis reports whether users choose the program's version.
func (d *Definition) IsAxis() bool { return d.Role != Part && d.Role != AddOns }

// RunsOnHost reports whether the program runs on this machine even when the cluster's nodes are containers.
func (d *Definition) RunsOnHost() bool {
	return d.Role == CLI || d.Role == Provider || d.Role == Tool || d.Role == AddOns
}

// HasCRDs reports whether a release has CRDs apart from its charts.
func (d *Definition) HasCRDs() bool { return d.CRDs.Path != "" || d.Module.CRDs != "" }

// NamedCharts lists the charts that a release must hold. It is empty where any one chart, or manifests, will do.
func (d *Definition) NamedCharts() []string {
	if len(d.Charts) > 1 || d.HasCRDs() || d.Role == AddOns {
		return d.Charts
	}
	return nil
}

// ReleaseOf names the Helm release of one of the program's charts. The last chart runs the program.
func (d *Definition) ReleaseOf(chart string) string {
	switch {
	case d.Role == AddOns:
		return d.Release + chart
	case len(d.Charts) > 1 && chart != d.Charts[len(d.Charts)-1]:
		return d.Name + "-" + chart
	}
	return d.Release
}

// SourceHash is a hash of the sources, which keeps apart the downloads of two definitions with one name. It is empty for a built-in one.
func (d *Definition) SourceHash() string {
	if d.BuiltIn {
		return ""
	}
	// Caches hold hashes of the first eight fields alone.
	sources := struct {
		Module, Command, ModuleFiles, Repository, Chart, Manifests, Image, Executable string
		Others                                                                        *Sources `json:",omitempty"`
	}{
		Module: d.Module.Path, Command: d.Module.Command, ModuleFiles: strings.Join(d.Module.Files, " "),
		Repository: strings.Join(d.Repositories.Official, " "), Chart: strings.Join(d.Charts, " "), Manifests: d.Manifests,
		Image: d.Image.Name, Executable: d.Image.Executable,
	}
	if d.Conda != "" || d.Module.Tags != nil || d.Module.Set != nil || d.Download.Path != "" || d.HasCRDs() || d.Image.Registries.Official != nil || !slices.Equal(d.Executables, []string{Unnamed}) {
		sources.Others = new(d.Sources)
		sources.Others.Module.CompileTime = 0
	}
	encoded, _ := json.Marshal(sources) // It holds only texts and numbers.
	return fmt.Sprintf("%x", sha256.Sum256(encoded))[:12]
}

// Fill puts the placeholders into every text of the values, and returns a new map.
func (v Values) Fill(placeholders *strings.Replacer) map[string]any {
	filled := placeholder.ReplaceAllStringFunc(cmp.Or(string(v), "{}"), func(name string) string {
		quoted, _ := json.Marshal(placeholders.Replace(name)) // It is a text.
		return string(quoted[1 : len(quoted)-1])
	})
	values := map[string]any{}
	_ = kubejson.Unmarshal([]byte(filled), &values) // They were made from JSON.
	return values
}

var placeholder = regexp.MustCompile(`\{[a-z]+\}`)

// SameAs reports whether two definitions mean the same releases, with the same default.
func (d *Definition) SameAs(other *Definition) bool {
	return d.SourceHash() == other.SourceHash() && d.Default == other.Default && d.Role == other.Role
}

// StoredChart is the name under which the cache holds one of the program's charts.
func (d *Definition) StoredChart(chart string) string {
	if d.NamedCharts() == nil {
		return Unnamed
	}
	return chart
}
