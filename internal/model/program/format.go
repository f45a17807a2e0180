package program

import (
	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// The types in this file mirror a definition's YAML. Their doc tags go into the JSON Schema and docs/fields.md.

type (
	text  = yamlfile.Text
	texts = yamlfile.Texts
)

type fileFormat struct {
	yamlfile.Header `yaml:",inline"`

	Name   text `yaml:"name"`
	Format `yaml:",inline"`
}

// Format is a definition without its name, as a scenario has it under axes.
type Format struct {
	Role     text `yaml:"role" doc:"'operator', which is the default, 'provider' or 'terraform'."`
	Default  text `yaml:"default" doc:"The version for a run that names none. It is required."`
	Replaces text `yaml:"replaces" doc:"For the role 'terraform', this must be 'terraform'. The program runs in its place when a run names it."`
	Implies  text `yaml:"implies" doc:"The provider that a scenario gets if it names none. Only built-in definitions may have it."`
	Provider struct {
		Source text `yaml:"source" doc:"Its address in Terraform, as 'NAMESPACE/TYPE' or 'HOST/NAMESPACE/TYPE'."`
	} `yaml:"provider" doc:"For the role 'provider'."`

	Executables texts          `yaml:"executables" doc:"The files to take from a package or a download."`
	Conda       text           `yaml:"conda" doc:"A package on conda-forge that needs no other. An operator needs 'files' with it."`
	Module      moduleFormat   `yaml:"module" doc:"The Go module from which to compile it."`
	Download    downloadFormat `yaml:"download" doc:"Where its releases are published as files."`
	Chart       chartFormat    `yaml:"chart" doc:"Its Helm charts."`
	Manifests   text           `yaml:"manifests" doc:"The address of a file of manifests."`
	Files       text           `yaml:"files" doc:"A chart or manifests in or below the definition's folder, used for every version."`
	CRDs        filesFormat    `yaml:"crds" doc:"Where CRDs are published apart from the 'chart'. This does not go with 'files'."`
	Image       imageFormat    `yaml:"image" doc:"The operator's image."`
	AddOns      addOnsFormat   `yaml:"addOns" doc:"Its add-on charts, which are cached as the program 'NAME-addons'."`

	Release     text                               `yaml:"release" doc:"The name of its Helm release and its log. Earlier charts are released as 'NAME-CHART'."`
	Namespace   text                               `yaml:"namespace" doc:"Its namespace, 'NAME-system' by default."`
	Deployment  text                               `yaml:"deployment" doc:"The Deployment that runs it: by default the only one, or the one whose name ends in 'controller-manager'."`
	Container   text                               `yaml:"container" doc:"Its container. The default is the first that is not kube-rbac-proxy."`
	Deployments yamlfile.Entries[deploymentFormat] `yaml:"deployments" doc:"Further Deployments, by name, that must run another executable."`
	Paths       texts                              `yaml:"paths" doc:"Further places where it looks for its own executable, such as '/operator/manager_{arch}'."`
	Dockerfile  dockerfileFormat                   `yaml:"dockerfile" doc:"What its image sets, and a bare executable lacks."`
	CertManager bool                               `yaml:"certManager" doc:"True to get the stand-in for cert-manager even if the manifests do not ask for it."`
	Values      yaml.Node                          `yaml:"values" doc:"Helm values. A scenario's own win over them."`
	StandIns    texts                              `yaml:"standIns" doc:"Sentences that say how this differs from a normal installation."`
	Webhook     text                               `yaml:"webhook" doc:"A MutatingWebhookConfiguration into which it puts its certificate. Other operators wait for that."`
	Mesh        bool                               `yaml:"mesh" doc:"True for Istio's control plane. A cell then checks that it serves, and saves 'mesh.yaml'."`
	Simulate    struct {
		Assume AssumptionsFormat `yaml:"assume" doc:"The containers that it adds to other pods, which are taken to start and stay up."`
	} `yaml:"simulate" doc:"For the simulated node."`
	Detect         text                   `yaml:"detect" doc:"A label selector that finds its Deployment on an existing cluster. The tag of the image is its version."`
	APIGroups      texts                  `yaml:"apiGroups" doc:"The API groups that it serves, each with its subgroups. By them 'capture' knows which operator an object belongs to."`
	EveryNamespace texts                  `yaml:"everyNamespace" doc:"The names of objects that it puts into every namespace, so that they are not taken for the scenario's."`
	Process        *processFormat         `yaml:"process" doc:"Has the embedded backend run it as a plain process."`
	Pod            podFormat              `yaml:"pod" doc:"For kind only."`
	Supports       yamlfile.Entries[text] `yaml:"supports" doc:"For each set of its releases, the set of Kubernetes versions. Other pairs are skipped without '--unsupported'."`
}

type dockerfileFormat struct {
	Entrypoint texts                  `yaml:"entrypoint" doc:"Its 'ENTRYPOINT'."`
	Cmd        texts                  `yaml:"cmd" doc:"Its 'CMD'."`
	Env        yamlfile.Entries[text] `yaml:"env" doc:"Its 'ENV'."`
}

type deploymentFormat struct {
	Container text `yaml:"container" doc:"Its container, if that is not the first."`
	Command   text `yaml:"command" doc:"The folder of its main package in the module."`
	Image     struct {
		Name       text `yaml:"name" doc:"The image."`
		Executable text `yaml:"executable" doc:"The full path of the program in it."`
	} `yaml:"image" doc:"Where it is published."`
}

type moduleFormat struct {
	Path        text                   `yaml:"path" doc:"The module's path."`
	Command     text                   `yaml:"command" doc:"The folder of its main package."`
	Files       texts                  `yaml:"files" doc:"The folder of each chart, kustomization or set of manifests."`
	CRDs        text                   `yaml:"crds" doc:"The folder of CRDs that those leave out."`
	Tags        texts                  `yaml:"tags" doc:"Build tags."`
	Set         yamlfile.Entries[text] `yaml:"set" doc:"Values for the linker's '-X', such as 'main.version'."`
	CompileTime text                   `yaml:"compileTime" doc:"Roughly how long it takes to compile, 8m by default. Short compilations go first."`
}

type filesFormat struct {
	Sites  texts `yaml:"sites" doc:"Web addresses to try in order."`
	Mirror text  `yaml:"mirror" doc:"With 'ACME', the variable 'KUBEREPRO_MIRROR_ACME' replaces the sites."`
	File   text  `yaml:"file" doc:"The path under a site."`
}

type downloadFormat struct {
	Sites  texts `yaml:"sites" doc:"Web addresses to try in order."`
	Mirror text  `yaml:"mirror" doc:"With 'ACME', the variable 'KUBEREPRO_MIRROR_ACME' replaces the sites."`
	File   text  `yaml:"file" doc:"The path of a '.zip' or '.tar.gz' under a site, or of each bare file if it holds '{executable}'."`
	Sums   text  `yaml:"sums" doc:"The path of the SHA-256 sums."`
	Index  struct {
		Format text  `yaml:"format" doc:"'hashicorp', 'opentofu', 'github-tags' or 'kubernetes'."`
		Sites  texts `yaml:"sites" doc:"Its own sites, if it has any."`
		File   text  `yaml:"file" doc:"Its path, which every format but 'kubernetes' needs."`
	} `yaml:"index" doc:"The list of releases."`
}

type chartFormat struct {
	Name       texts `yaml:"name" doc:"One or more charts with the release's version. They are installed in order, and the last runs the operator."`
	Repository texts `yaml:"repository" doc:"Helm repositories or 'oci://' addresses to try in order."`
	Mirror     text  `yaml:"mirror" doc:"With 'ACME', the variable 'KUBEREPRO_MIRROR_ACME' replaces the repositories."`
}

type imageFormat struct {
	Name       text  `yaml:"name" doc:"Its name and tag."`
	Executable text  `yaml:"executable" doc:"The full path of the program in it."`
	Registries texts `yaml:"registries" doc:"Registries to try in order, if the name has none."`
	Mirror     text  `yaml:"mirror" doc:"With 'ACME', the variable 'KUBEREPRO_MIRROR_ACME' replaces the registries."`
}

type addOnsFormat struct {
	Image         text                          `yaml:"image" doc:"An image with packaged charts in '/charts'."`
	Charts        texts                         `yaml:"charts" doc:"Those that every release has. A scenario may name any other that its release has."`
	ReleasePrefix text                          `yaml:"releasePrefix" doc:"The start of the name of each add-on's Helm release."`
	Stages        yamlfile.Entries[[]yaml.Node] `yaml:"stages" doc:"For each chart, kwok Stages that play what its pods would do."`
	Assume        AssumptionsFormat             `yaml:"assume" doc:"Assumptions about the probes that those Stages stand in for."`
}

type processFormat struct {
	Args         texts                  `yaml:"args" doc:"Further arguments. One of these, 'env' and 'values' must use '{health}'."`
	Env          yamlfile.Entries[text] `yaml:"env" doc:"Further variables."`
	Ready        text                   `yaml:"ready" doc:"The path of its readiness check, '/readyz' by default."`
	Values       yaml.Node              `yaml:"values" doc:"Further Helm values."`
	ConfigVolume text                   `yaml:"configVolume" doc:"A ConfigMap volume whose files are written into its working folder."`
}

type podFormat struct {
	Values   yaml.Node              `yaml:"values" doc:"Further Helm values."`
	Images   texts                  `yaml:"images" doc:"Images that it puts into other pods, with '{tag}' for the release. 'artifacts pull' gets them in advance."`
	StandIns yamlfile.Entries[text] `yaml:"standIns" doc:"Names, each with a further such image. Where no source has it, a placeholder stands in, and results give the name."`
}
