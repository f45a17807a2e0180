package program

import (
	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// The types in this file mirror a definition's YAML. docs/programs.md describes each field.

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
	Role     text `yaml:"role"`
	Default  text `yaml:"default"`
	Replaces text `yaml:"replaces"`
	Implies  text `yaml:"implies"`
	Provider struct {
		Source text `yaml:"source"`
	} `yaml:"provider"`

	Executables texts          `yaml:"executables"`
	Conda       text           `yaml:"conda"`
	Module      moduleFormat   `yaml:"module"`
	Download    downloadFormat `yaml:"download"`
	Chart       chartFormat    `yaml:"chart"`
	Manifests   text           `yaml:"manifests"`
	Files       text           `yaml:"files"`
	CRDs        filesFormat    `yaml:"crds"`
	Image       imageFormat    `yaml:"image"`
	AddOns      addOnsFormat   `yaml:"addOns"`

	Release     text                               `yaml:"release"`
	Namespace   text                               `yaml:"namespace"`
	Deployment  text                               `yaml:"deployment"`
	Container   text                               `yaml:"container"`
	Deployments yamlfile.Entries[deploymentFormat] `yaml:"deployments"`
	Paths       texts                              `yaml:"paths"`
	Dockerfile  dockerfileFormat                   `yaml:"dockerfile"`
	CertManager bool                               `yaml:"certManager"`
	Values      yaml.Node                          `yaml:"values"`
	StandIns    texts                              `yaml:"standIns"`
	Webhook     text                               `yaml:"webhook"`
	Mesh        bool                               `yaml:"mesh"`
	Simulate    struct {
		Assume AssumptionsFormat `yaml:"assume"`
	} `yaml:"simulate"`
	Detect         text                   `yaml:"detect"`
	EveryNamespace texts                  `yaml:"everyNamespace"`
	Process        *processFormat         `yaml:"process"`
	Pod            podFormat              `yaml:"pod"`
	Supports       yamlfile.Entries[text] `yaml:"supports"`
}

type dockerfileFormat struct {
	Entrypoint texts                  `yaml:"entrypoint"`
	Cmd        texts                  `yaml:"cmd"`
	Env        yamlfile.Entries[text] `yaml:"env"`
}

type deploymentFormat struct {
	Container text `yaml:"container"`
	Command   text `yaml:"command"`
	Image     struct {
		Name       text `yaml:"name"`
		Executable text `yaml:"executable"`
	} `yaml:"image"`
}

type moduleFormat struct {
	Path        text                   `yaml:"path"`
	Command     text                   `yaml:"command"`
	Files       texts                  `yaml:"files"`
	CRDs        text                   `yaml:"crds"`
	Tags        texts                  `yaml:"tags"`
	Set         yamlfile.Entries[text] `yaml:"set"`
	CompileTime text                   `yaml:"compileTime"`
}

type filesFormat struct {
	Sites  texts `yaml:"sites"`
	Mirror text  `yaml:"mirror"`
	File   text  `yaml:"file"`
}

type downloadFormat struct {
	Sites  texts `yaml:"sites"`
	Mirror text  `yaml:"mirror"`
	File   text  `yaml:"file"`
	Sums   text  `yaml:"sums"`
	Index  struct {
		Format text  `yaml:"format"`
		Sites  texts `yaml:"sites"`
		File   text  `yaml:"file"`
	} `yaml:"index"`
}

type chartFormat struct {
	Name       texts `yaml:"name"`
	Repository texts `yaml:"repository"`
	Mirror     text  `yaml:"mirror"`
}

type imageFormat struct {
	Name       text  `yaml:"name"`
	Executable text  `yaml:"executable"`
	Registries texts `yaml:"registries"`
	Mirror     text  `yaml:"mirror"`
}

type addOnsFormat struct {
	Image         text                          `yaml:"image"`
	Charts        texts                         `yaml:"charts"`
	ReleasePrefix text                          `yaml:"releasePrefix"`
	Stages        yamlfile.Entries[[]yaml.Node] `yaml:"stages"`
	Assume        AssumptionsFormat             `yaml:"assume"`
}

type processFormat struct {
	Args         texts                  `yaml:"args"`
	Env          yamlfile.Entries[text] `yaml:"env"`
	Ready        text                   `yaml:"ready"`
	Values       yaml.Node              `yaml:"values"`
	ConfigVolume text                   `yaml:"configVolume"`
}

type podFormat struct {
	Values   yaml.Node              `yaml:"values"`
	StandIns yamlfile.Entries[text] `yaml:"standIns"`
}
