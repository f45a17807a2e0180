package scenario

import (
	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// The types in this file mirror scenario.yaml. docs/scenarios.md describes each field.

type (
	text = yamlfile.Text
	// data is a mapping whose values have any shape.
	data          = yamlfile.Entries[yaml.Node]
	clusterAtLine = yamlfile.Lined[clusterFormat]
	// whenFormat maps axes to version sets, and "variant" to names.
	whenFormat = yamlfile.Entries[yamlfile.Texts]
)

type fileFormat struct {
	yamlfile.Header `yaml:",inline"`

	Name        text                             `yaml:"name"`
	Title       text                             `yaml:"title"`
	Requirement text                             `yaml:"requirement"`
	Upstream    yamlfile.Texts                   `yaml:"upstream"`
	Needs       yamlfile.Entries[text]           `yaml:"needs"`
	Axes        yamlfile.Entries[program.Format] `yaml:"axes"`
	Programs    yamlfile.Texts                   `yaml:"programs"`
	Group       text                             `yaml:"group"`
	Draft       yamlfile.Lined[draftFormat]      `yaml:"draft"`
	Only        onlyFormat                       `yaml:"only"`
	StandIns    yamlfile.Texts                   `yaml:"standIns"`
	Backends    yamlfile.Texts                   `yaml:"backends"`
	Cluster     clusterAtLine                    `yaml:"cluster"`
	Folders     []folderFormat                   `yaml:"folders"`
	Values      data                             `yaml:"values"`
	Install     yamlfile.Entries[installFormat]  `yaml:"install"`
	Simulate    simulateFormat                   `yaml:"simulate"`
	Terraform   terraformFormat                  `yaml:"terraform"`
	Variants    yamlfile.Entries[variantFormat]  `yaml:"variants"`
	Control     *controlFormat                   `yaml:"control"`
	Steps       []yaml.Node                      `yaml:"steps"`
	Known       []yamlfile.Lined[knownFormat]    `yaml:"known"`
}

type draftFormat struct {
	Reported  yamlfile.Texts `yaml:"reported"`
	Confirmed yamlfile.Texts `yaml:"confirmed"`
	Gaps      yamlfile.Texts `yaml:"gaps"`
}

type folderFormat struct {
	When whenFormat `yaml:"when"`
	Use  text       `yaml:"use"`
}

type installFormat struct {
	Values       yaml.Node              `yaml:"values"`
	Patches      yamlfile.Texts         `yaml:"patches"`
	AddOns       yamlfile.Texts         `yaml:"addOns"`
	Env          yamlfile.Entries[text] `yaml:"env"`
	MayCrashWith text                   `yaml:"mayCrashWith"`
}

// installPatchFormat is a file of its own.
type installPatchFormat struct {
	yamlfile.Header `yaml:",inline"`

	StandIn text        `yaml:"standIn"`
	Patch   PatchFormat `yaml:"patch"`
}

type clusterFormat struct {
	Nodes        int                    `yaml:"nodes"`
	FeatureGates yamlfile.Entries[bool] `yaml:"featureGates"`
}

type simulateFormat struct {
	PodStartDelay text                      `yaml:"podStartDelay"`
	Stages        yamlfile.Texts            `yaml:"stages"`
	Assume        program.AssumptionsFormat `yaml:"assume"`
}

type terraformFormat struct {
	Dir  text `yaml:"dir"`
	Vars data `yaml:"vars"`
}

type onlyFormat struct {
	Profile yamlfile.Texts `yaml:"profile"`
	Backend yamlfile.Texts `yaml:"backend"`
}

type variantFormat struct {
	Workaround text                            `yaml:"workaround"`
	Misuse     bool                            `yaml:"misuse"`
	StandIns   yamlfile.Texts                  `yaml:"standIns"`
	Only       onlyFormat                      `yaml:"only"`
	Backends   yamlfile.Texts                  `yaml:"backends"`
	Cluster    clusterAtLine                   `yaml:"cluster"`
	Simulate   simulateFormat                  `yaml:"simulate"`
	Shared     data                            `yaml:"shared"`
	Needs      yamlfile.Entries[text]          `yaml:"needs"`
	Values     data                            `yaml:"values"`
	Install    yamlfile.Entries[installFormat] `yaml:"install"`
}

type controlFormat struct {
	Values data `yaml:"values"`
}

// TargetFormat names an object.
type TargetFormat struct {
	Kind text `yaml:"kind"`
	Name text `yaml:"name"`
}

// PatchFormat is a change to an object.
type PatchFormat struct {
	Kind        text                              `yaml:"kind"`
	Name        text                              `yaml:"name"`
	Ops         []yamlfile.Lined[operationFormat] `yaml:"ops"`
	Subresource text                              `yaml:"subresource"`
}

type operationFormat struct {
	Op    text      `yaml:"op"`
	Path  text      `yaml:"path"`
	Value yaml.Node `yaml:"value"`
}

type judgeFormat struct {
	Healthy  conditionFormat                   `yaml:"healthy"`
	Symptoms yamlfile.Entries[conditionFormat] `yaml:"symptoms"`
	Hold     text                              `yaml:"hold"`
	Within   text                              `yaml:"within"`
}

type conditionFormat struct {
	CEL    text `yaml:"cel"`
	Hold   text `yaml:"hold"`
	Rising text `yaml:"rising"`
	Say    text `yaml:"say"`
}

// UnmarshalYAML lets a bare expression stand for {cel: ...}.
func (s *conditionFormat) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		return node.Decode(&s.CEL)
	}
	type fields conditionFormat
	return node.Decode((*fields)(s))
}

type knownFormat struct {
	When     whenFormat   `yaml:"when"`
	Outcome  text         `yaml:"outcome"`
	Measured []whenFormat `yaml:"measured"`
}
