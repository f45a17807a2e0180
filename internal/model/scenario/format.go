package scenario

import (
	"reflect"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// The types in this file mirror scenario.yaml. Their doc tags go into the JSON Schema and docs/fields.md.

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

	Name        text                             `yaml:"name" doc:"At most 60 lower-case letters, digits and hyphens. Required."`
	Title       text                             `yaml:"title" doc:"The bug in one line. Required."`
	Requirement text                             `yaml:"requirement" doc:"The healthy behaviour in one sentence."`
	Upstream    yamlfile.Texts                   `yaml:"upstream" doc:"Links to the bug's report."`
	Needs       yamlfile.Entries[text]           `yaml:"needs" doc:"The axes that it uses, each with a set of versions. On other versions the cell is skipped."`
	Axes        yamlfile.Entries[program.Format] `yaml:"axes" doc:"Definitions of programs, by name, written in place."`
	Programs    yamlfile.Texts                   `yaml:"programs" doc:"Files that define further programs."`
	Group       text                             `yaml:"group" doc:"The group of 'conform' to which the requirement belongs."`
	Draft       yamlfile.Lined[draftFormat]      `yaml:"draft" doc:"Marks a draft from 'init', which is never absent."`
	Only        onlyFormat                       `yaml:"only" doc:"Any other run leaves the scenario out unless you name it."`
	StandIns    yamlfile.Texts                   `yaml:"standIns" doc:"Sentences that say what it does in place of the real thing. Every result repeats them."`
	Backends    yamlfile.Texts                   `yaml:"backends" doc:"The backends on which it can run."`
	Cluster     clusterAtLine                    `yaml:"cluster" doc:"What it asks of the cluster."`
	Folders     []folderFormat                   `yaml:"folders" doc:"Subfolders in which files are looked for first. The first line that matches counts."`
	Values      data                             `yaml:"values" doc:"Every value that it uses, with its default."`
	Install     yamlfile.Entries[installFormat]  `yaml:"install" doc:"Changes to how each operator is installed. They take no placeholders."`
	Simulate    simulateFormat                   `yaml:"simulate" doc:"Settings of the simulated node."`
	Terraform   terraformFormat                  `yaml:"terraform" doc:"The Terraform configuration."`
	Variants    yamlfile.Entries[variantFormat]  `yaml:"variants" doc:"The ways to provoke the bug, by name."`
	Control     *controlFormat                   `yaml:"control" doc:"The run without the trigger. It installs what its variant installs."`
	Steps       []yaml.Node                      `yaml:"steps" doc:"The steps, which end with the judge. Required."`
	Known       []yamlfile.Lined[knownFormat]    `yaml:"known" doc:"The expected verdicts. The first line that matches counts."`
}

type draftFormat struct {
	Reported  yamlfile.Texts `yaml:"reported" doc:"The symptoms that the report quotes."`
	Confirmed yamlfile.Texts `yaml:"confirmed" doc:"The symptoms that you call a bug."`
	Gaps      yamlfile.Texts `yaml:"gaps" doc:"Sentences on what was left out or guessed."`
}

type folderFormat struct {
	When whenFormat `yaml:"when" doc:"Sets of versions by axis, and names under 'variant'."`
	Use  text       `yaml:"use" doc:"The subfolder."`
}

type installFormat struct {
	Values       yaml.Node              `yaml:"values" doc:"Helm values. Those for images and replicas have no effect on the embedded backend."`
	Patches      yamlfile.Texts         `yaml:"patches" doc:"Files of the kind 'InstallPatch', which each change one of its objects."`
	AddOns       yamlfile.Texts         `yaml:"addOns" doc:"Add-on charts, such as 'redis' of KubeBlocks."`
	Env          yamlfile.Entries[text] `yaml:"env" doc:"Environment variables for its container."`
	MayCrashWith text                   `yaml:"mayCrashWith" doc:"A regular expression for the log of a crash after which the cell goes on."`
}

// installPatchFormat is a file of its own.
type installPatchFormat struct {
	yamlfile.Header `yaml:",inline"`

	StandIn text        `yaml:"standIn"`
	Patch   PatchFormat `yaml:"patch"`
}

type clusterFormat struct {
	Nodes        int                    `yaml:"nodes" doc:"The number of nodes, from 1 to 100."`
	FeatureGates yamlfile.Entries[bool] `yaml:"featureGates" doc:"Gates to turn on or off. They win over '--feature-gate'."`
}

type simulateFormat struct {
	PodStartDelay text                      `yaml:"podStartDelay" doc:"How long a pod takes to start, 2s by default."`
	Stages        yamlfile.Texts            `yaml:"stages" doc:"Files of kwok Stages, which say how objects change."`
	Assume        program.AssumptionsFormat `yaml:"assume" doc:"What makes no difference to the verdict, though the node does not play it."`
}

type terraformFormat struct {
	Dir  text `yaml:"dir" doc:"The folder of its files, which is the scenario's own by default."`
	Vars data `yaml:"vars" doc:"Its variables."`
}

type onlyFormat struct {
	Profile yamlfile.Texts `yaml:"profile" doc:"The profiles. 'conform' counts as the profile 'conformance'."`
	Backend yamlfile.Texts `yaml:"backend" doc:"The backends."`
}

type variantFormat struct {
	Workaround text                            `yaml:"workaround" doc:"One sentence on how it tries to avoid the bug. Results say whether that works."`
	Misuse     bool                            `yaml:"misuse" doc:"True if it shows a misuse, or a way around the requirement. 'conform' leaves it out."`
	StandIns   yamlfile.Texts                  `yaml:"standIns" doc:"Sentences beside the scenario's own."`
	Only       onlyFormat                      `yaml:"only" doc:"Any other run leaves the variant out unless you name it."`
	Backends   yamlfile.Texts                  `yaml:"backends" doc:"The backends on which it can run."`
	Cluster    clusterAtLine                   `yaml:"cluster" doc:"On top of the scenario's own."`
	Simulate   simulateFormat                  `yaml:"simulate" doc:"On top of the scenario's own."`
	Shared     data                            `yaml:"shared" doc:"Values that replace the defaults in this variant and in its control."`
	Needs      yamlfile.Entries[text]          `yaml:"needs" doc:"Sets of versions on top of the scenario's own."`
	Values     data                            `yaml:"values" doc:"Values that replace the defaults in this variant."`
	Install    yamlfile.Entries[installFormat] `yaml:"install" doc:"On top of the scenario's own."`
}

type controlFormat struct {
	Values data `yaml:"values" doc:"Values that replace the defaults."`
}

// TargetFormat names an object.
type TargetFormat struct {
	Kind text `yaml:"kind" doc:"As for kubectl, such as 'Pod' or 'clusters.apps.kubeblocks.io'."`
	Name text `yaml:"name" doc:"'NAME' in the cell's namespace, or 'NAMESPACE/NAME'."`
}

// PatchFormat is a change to an object.
type PatchFormat struct {
	TargetFormat `yaml:",inline"`

	Ops         []yamlfile.Lined[operationFormat] `yaml:"ops" doc:"JSON Patch operations, which are sent in one write."`
	Subresource text                              `yaml:"subresource" doc:"'status' to write the status."`
}

type operationFormat struct {
	Op    text      `yaml:"op" doc:"'add', 'replace', 'remove' or 'test'."`
	Path  text      `yaml:"path" doc:"It can pick an item of a list by a field, as in '/spec/containers[name=app]/image'."`
	Value yaml.Node `yaml:"value" doc:"The value, for all but 'remove'."`
}

type judgeFormat struct {
	Healthy  conditionFormat                   `yaml:"healthy" doc:"What a cluster without the bug looks like: a bare condition, or these fields."`
	Symptoms yamlfile.Entries[conditionFormat] `yaml:"symptoms" doc:"Names, each with what the bug looks like. If several are seen together, the first is reported."`
	Hold     text                              `yaml:"hold" doc:"The 'hold' of each condition that has none of its own, 0s by default."`
	Within   text                              `yaml:"within" doc:"How long to wait for either, 1m by default."`
}

type conditionFormat struct {
	CEL    text `yaml:"cel" doc:"The condition. Put it in quotes if it starts with '!'."`
	Hold   text `yaml:"hold" doc:"How long it must stay true, at least. A claim that something does not happen needs one."`
	Rising text `yaml:"rising" doc:"A count that must grow once more after the hold, to show that a loop still goes on."`
	Say    text `yaml:"say" doc:"The evidence, with placeholders that can call every function. The default is up to 8 values that made the condition true, none from a Secret."`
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
	When     whenFormat   `yaml:"when" doc:"Sets of versions by axis, and names under 'variant'."`
	Outcome  text         `yaml:"outcome" doc:"'reproduced' or 'absent'."`
	Measured []whenFormat `yaml:"measured" doc:"The exact releases that were run, for 'affects'. Each item names every axis of 'when', and may name a 'variant'. The default is the exact releases in 'when'."`
}

// Schema returns the JSON Schema of scenario.yaml.
func Schema(verbs []Verb) ([]byte, error) {
	return yamlfile.Schema[fileFormat]("Scenario", map[string]reflect.Type{"steps": reflect.SliceOf(stepShape(verbs))}, "name", "title", "steps")
}
