package program

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// usualCompileTime is the processor time of a usual operator.
const usualCompileTime = 8 * time.Minute

// ReadFiles returns the file at a path beside a definition, or the files in the folder there, by their names in it.
type ReadFiles func(at yamlfile.Place, path string) (map[string][]byte, error)

// reader turns the YAML of one definition into a Definition.
type reader struct {
	Format
	file    string
	name    text
	builtIn bool
	// taken holds the built-in programs, for a reader of any other.
	taken     Catalog
	readFiles ReadFiles
}

// Parse reads a definition that is a file of its own.
func Parse(file string, content []byte, readFiles ReadFiles) (*Definition, error) {
	return parse(reader{file: file, taken: BuiltIn(), readFiles: readFiles}, content)
}

func parse(r reader, content []byte) (*Definition, error) {
	format, err := yamlfile.Decode[fileFormat](r.file, content, "Program")
	if err != nil {
		return nil, err
	}
	r.name = format.Name
	r.Format = format.Format
	return r.definition()
}

// Declare reads a definition that is part of a scenario's file.
func Declare(file string, name yamlfile.Text, format Format, readFiles ReadFiles) (*Definition, error) {
	return reader{Format: format, file: file, name: name, taken: BuiltIn(), readFiles: readFiles}.definition()
}

// at is the place of a field, or of the name if the field was left out.
func (r reader) at(field text) yamlfile.Place {
	return yamlfile.Place{File: r.file, Line: cmp.Or(field.Line, r.name.Line)}
}

func (r reader) role() Role { return Role(cmp.Or(r.Role.Value, string(Operator))) }

func (r reader) definition() (*Definition, error) {
	// An empty text is a field that was left out.
	for _, list := range []*texts{&r.Module.Files, &r.Chart.Name, &r.Chart.Repository} {
		if len(*list) == 1 && !given((*list)[0]) {
			*list = nil
		}
	}
	if err := r.check(); err != nil {
		return nil, err
	}
	d := &Definition{
		Name: r.name.Value, Role: r.role(), BuiltIn: r.builtIn, Replaces: r.Replaces.Value, Implies: r.Implies.Value,
		ProviderSource: r.Provider.Source.Value, Sources: r.sources(),
	}
	for _, read := range []func(*Definition) error{r.readDefault, r.readCompileTime, r.readInstallation, r.readSupports} {
		if err := read(d); err != nil {
			return nil, err
		}
	}
	if r.AddOns.Image.Value != "" {
		d.AddOns = &Definition{
			Name: d.Name + "-addons", Role: AddOns, BuiltIn: r.builtIn,
			Sources:      Sources{Charts: r.AddOns.Charts.Values(), Image: Image{Name: r.AddOns.Image.Value, Registries: d.Image.Registries}},
			Installation: Installation{Release: r.AddOns.ReleasePrefix.Value},
		}
	}
	return d, r.readStages(d.AddOns)
}

func settings(entries yamlfile.Entries[text]) (list []string) {
	for _, entry := range entries {
		list = append(list, entry.Key.Value+"="+entry.Value.Value)
	}
	return list
}

func sitesOf(official texts, mirror text) Sites { return Sites{official.Values(), mirror.Value} }

func (r reader) sources() Sources {
	download, index := r.Download, r.Download.Index
	if index.Sites == nil {
		index.Sites = download.Sites
	}
	sources := Sources{
		Executables: r.Executables.Values(),
		Conda:       r.Conda.Value,
		Module:      Module{Path: r.Module.Path.Value, Command: r.Module.Command.Value, Files: r.Module.Files.Values(), CRDs: r.Module.CRDs.Value, Tags: r.Module.Tags.Values(), Set: settings(r.Module.Set)},
		Download: Download{
			File: File{sitesOf(download.Sites, download.Mirror), download.File.Value}, Sums: download.Sums.Value,
			Index: File{sitesOf(index.Sites, download.Mirror), index.File.Value}, IndexFormat: index.Format.Value,
		},
		Charts:       r.Chart.Name.Values(),
		Repositories: sitesOf(r.Chart.Repository, r.Chart.Mirror),
		Manifests:    r.Manifests.Value,
		CRDs:         File{sitesOf(r.CRDs.Sites, r.CRDs.Mirror), r.CRDs.File.Value},
		Image:        Image{r.Image.Name.Value, r.Image.Executable.Value, sitesOf(r.Image.Registries, r.Image.Mirror)},
	}
	if sources.Executables == nil {
		sources.Executables = []string{Unnamed}
	}
	for _, entry := range r.Deployments {
		if further := entry.Value; further.hasExecutable() {
			image := Image{Name: further.Image.Name.Value, Executable: further.Image.Executable.Value, Registries: sources.Image.Registries}
			sources.Companions = append(sources.Companions, Companion{entry.Key.Value, further.Command.Value, image})
			sources.Executables = append(sources.Executables, entry.Key.Value)
		}
	}
	return sources
}

func (f deploymentFormat) hasExecutable() bool { return given(f.Command) || given(f.Image.Name) }

func (r reader) readDefault(d *Definition) (err error) {
	if r.builtIn && r.Default.Line == 0 {
		return nil
	}
	if r.Default.Line == 0 {
		return r.at(r.Default).Errorf("default is the version for a run that names none; add it, like default: 1.2.3")
	}
	d.Default, err = version.Parse(r.Default.Value)
	if err != nil {
		return r.at(r.Default).Errorf("default is the version for a run that names none: %w", err)
	}
	return nil
}

func (r reader) readCompileTime(d *Definition) (err error) {
	typed := r.Module.CompileTime
	if d.Module.Path == "" {
		return nil
	}
	d.Module.CompileTime, err = time.ParseDuration(cmp.Or(typed.Value, usualCompileTime.String()))
	if err != nil || d.Module.CompileTime <= 0 {
		return r.at(typed).Errorf("%q is not a duration; write it like 5m", typed.Value)
	}
	return nil
}

func (r reader) readInstallation(d *Definition) (err error) {
	if d.Role != Operator {
		return nil
	}
	d.Installation = Installation{
		Release: cmp.Or(r.Release.Value, d.Name), Namespace: cmp.Or(r.Namespace.Value, d.Name+"-system"),
		Deployment: r.Deployment.Value, Container: r.Container.Value, StandIns: r.StandIns.Values(),
		Webhook: r.Webhook.Value, Mesh: r.Mesh, Detect: r.Detect.Value, APIGroups: r.APIGroups.Values(), EveryNamespace: r.EveryNamespace.Values(),
		Dockerfile: Dockerfile{r.Dockerfile.Entrypoint.Values(), r.Dockerfile.Cmd.Values(), settings(r.Dockerfile.Env)},
		Paths:      r.Paths.Values(), CertManager: r.CertManager, Pod: Pod{Images: r.Pod.Images.Values(), StandIns: map[string]string{}},
	}
	if d.Assumptions, err = r.readAssumptions(r.Simulate.Assume); err != nil {
		return err
	}
	for _, entry := range r.Deployments {
		further := Deployment{Name: entry.Key.Value, Container: entry.Value.Container.Value, Executable: d.Executables[0]}
		if entry.Value.hasExecutable() {
			further.Executable = further.Name
		}
		d.Deployments = append(d.Deployments, further)
	}
	for _, image := range r.Pod.StandIns {
		d.Pod.StandIns[image.Key.Value] = image.Value.Value
	}
	err = errors.Join(r.readValues(&d.Values, r.Values), r.readValues(&d.Pod.Values, r.Pod.Values), r.readProcess(d))
	if err == nil && r.Files.Value != "" {
		d.Files, err = r.readFiles(r.at(r.Files), r.Files.Value)
	}
	return err
}

func (r reader) readProcess(d *Definition) error {
	if r.Process == nil {
		return nil
	}
	d.Process = &Process{Args: r.Process.Args.Values(), Ready: cmp.Or(r.Process.Ready.Value, "/readyz"), ConfigVolume: r.Process.ConfigVolume.Value}
	d.Process.Env = settings(r.Process.Env)
	if err := r.readValues(&d.Process.Values, r.Process.Values); err != nil {
		return err
	}
	if !d.Process.Uses("{health}") {
		return r.at(r.Deployment).Errorf("%s: process.args must move its readiness check, like --health-probe-bind-address={health}", d.Name)
	}
	return nil
}

// MovesWebhooks reports whether the operator is told where to serve its webhooks.
func (p *Process) MovesWebhooks() bool { return p.Uses("{webhook}") || p.Uses("{webhookport}") }

// Uses reports whether a placeholder is in the arguments, the variables or the values.
func (p *Process) Uses(placeholder string) bool {
	return strings.Contains(fmt.Sprint(p.Args, p.Env, p.Values), placeholder)
}

func (r reader) readValues(into *Values, node yaml.Node) error {
	if node.IsZero() {
		return nil
	}
	if err := r.keepTexts(&node); err != nil {
		return err
	}
	place := yamlfile.Place{File: r.file, Line: node.Line}
	value, err := yamlfile.Value(&node)
	if err != nil {
		return place.Errorf("%w", err)
	}
	encoded, err := json.Marshal(value)
	if err != nil || encoded[0] != '{' {
		return place.Errorf("values must be a mapping of Helm values; put text that holds braces, and keys that are numbers, in quotes")
	}
	*into = Values(encoded)
	return nil
}

// keepTexts keeps a date as a string, and refuses a bare {tag}, which YAML reads as a mapping.
func (r reader) keepTexts(node *yaml.Node) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if node.ShortTag() == "!!timestamp" {
		node.Tag = "!!str"
	}
	if node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle != 0 && len(node.Content) == 2 {
		if key, value := node.Content[0], node.Content[1]; value.ShortTag() == "!!null" && value.Value == "" {
			return yamlfile.Place{File: r.file, Line: node.Line}.Errorf("YAML reads {%s} as a mapping; put it in quotes", key.Value)
		}
	}
	for _, child := range node.Content {
		if err := r.keepTexts(child); err != nil {
			return err
		}
	}
	return nil
}

func (r reader) readSupports(d *Definition) error {
	for _, row := range r.Supports {
		releases, badReleases := version.ParseSet(row.Key.Value)
		kubernetes, badKubernetes := version.ParseSet(row.Value.Value)
		if err := errors.Join(badReleases, badKubernetes); err != nil {
			return r.at(row.Key).Errorf("%w", err)
		}
		d.supports = append(d.supports, support{releases, kubernetes})
	}
	return nil
}
