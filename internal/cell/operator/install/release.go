// Package install creates the objects of an operator in a cluster, from its own charts or manifests.
// How its Deployments then run is up to the package operator.
package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/certmanager"
	"github.com/kuberepro/kuberepro/internal/cell/kube"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// Target is the cluster in which releases are installed.
type Target struct {
	Client     *kube.Client
	Kubeconfig string
	// Dir is a private folder.
	Dir string
	// StandIn is told what differs from a user's installation. It must be safe for concurrent use.
	StandIn func(name string)
	CRDs    *CRDCache
	// Restorer may be nil. APIServer identifies the build and settings of the API server, for the cache of CRDs.
	Restorer  CRDRestorer
	APIServer string
	// Kinds holds the name of each CRD that a release has brought.
	Kinds []string
	// CertManager is the stand-in for cert-manager. It is nil until a release needs it.
	CertManager *certmanager.Manager

	// released maps each Helm release to the objects that an upgrade removes if the chart no longer has them.
	released map[string][]kube.Ref
}

// Release is one version of one operator, as a scenario wants it installed.
type Release struct {
	*Target
	Definition *program.Definition
	Entry      artifacts.Entry
	Settings   scenario.Install
	// IsUpgrade is set when it replaces an earlier version.
	IsUpgrade bool
	// NamespaceLabels go on the namespaces that it creates.
	NamespaceLabels map[string]string
	// Workloads are the Deployments that run the operator, its main one first.
	Workloads []*Workload
	// Converted names its CRDs that have a conversion webhook.
	Converted []string

	// patched marks the scenario's patches that have found their object.
	patched map[int]bool
}

// NewRelease prepares the installation of a release. It makes no request.
func NewRelease(target *Target, definition *program.Definition, entry artifacts.Entry, settings scenario.Install) *Release {
	r := &Release{Target: target, Definition: definition, Entry: entry, Settings: settings, patched: map[int]bool{}}
	r.Workloads = []*Workload{{
		Name: definition.Release, Namespace: definition.Namespace, Deployment: definition.Deployment, Container: definition.Container,
		Executable: cmp.Or(definition.Executables...),
	}}
	for _, further := range definition.Deployments {
		r.addWorkload(further)
	}
	return r
}

// Part is one chart of an operator, or else its plain manifests.
type Part struct {
	// Objects are rendered, and patched as the scenario asks.
	Objects []*unstructured.Unstructured

	// name is the chart's, and release the name under which Helm knows it.
	name, release string
	// load reads the chart anew, since Helm changes what it is given. It is nil for manifests.
	load   func() (*chart.Chart, error)
	values map[string]any
}

// EachPart renders the parts in order, with the values laid over the definition's, and passes each to create.
// A part is rendered only after the one before it is created, since a chart may look at the cluster.
// It returns the objects of all.
func (r *Release) EachPart(values map[string]any, create func(Part) error) (all []*unstructured.Unstructured, err error) {
	for _, p := range r.parts(values) {
		if p.Objects, err = r.objects(p); err != nil {
			return nil, err
		}
		if err := create(p); err != nil {
			return nil, err
		}
		all = append(all, p.Objects...)
	}
	return all, nil
}

func (r *Release) parts(values map[string]any) (parts []Part) {
	definition := r.Definition
	values = chartutil.MergeTables(values, definition.Values.Fill(strings.NewReplacer()))
	one := Part{name: definition.Name, release: definition.Release, values: values}
	switch {
	case r.ownFiles()[chartutil.ChartfileName] != nil:
		one.load = r.loadOwnChart
	case r.ownFiles() != nil:
	case definition.NamedCharts() != nil:
		for _, name := range definition.NamedCharts() {
			parts = append(parts, r.namedChart(name, values))
		}
		return parts
	case r.Entry.UnnamedChart() != "":
		one.load = func() (*chart.Chart, error) { return loader.Load(r.Entry.UnnamedChart()) }
	}
	return []Part{one}
}

func (r *Release) namedChart(name string, values map[string]any) Part {
	load := func() (*chart.Chart, error) { return loader.Load(r.Entry.Chart(name)) }
	return Part{name: name, release: r.Definition.ReleaseOf(name), load: load, values: values}
}

// ownFiles returns the chart or manifests beside the definition, unless others came with a build of the user's.
func (r *Release) ownFiles() map[string][]byte {
	if r.Entry.IsOwn() && r.Entry.UnnamedChart()+r.Entry.Manifests() != "" {
		return nil
	}
	return r.Definition.Files
}

func (r *Release) loadOwnChart() (*chart.Chart, error) {
	var files []*loader.BufferedFile
	for name, content := range r.Definition.Files {
		files = append(files, &loader.BufferedFile{Name: name, Data: content})
	}
	return loader.LoadFiles(files)
}

func (r *Release) objects(p Part) ([]*unstructured.Unstructured, error) {
	read := r.render
	if p.load == nil {
		read = r.readManifests
	}
	objects, err := read(p)
	if err != nil {
		return nil, err
	}
	if err := r.chooseDeployment(objects); err != nil {
		return nil, err
	}
	if err := r.patch(objects); err != nil {
		return nil, err
	}
	return objects, r.locate(objects)
}

func (r *Release) readManifests(Part) ([]*unstructured.Unstructured, error) {
	if len(r.Settings.Values) > 0 {
		return nil, errors.New("the scenario gives it Helm values, and it comes as plain manifests; use env or patches")
	}
	own := r.ownFiles()
	var streams [][]byte
	for _, name := range slices.Sorted(maps.Keys(own)) {
		streams = append(streams, own[name])
	}
	if own == nil {
		content, err := os.ReadFile(r.Entry.Manifests())
		if err != nil {
			return nil, errors.New("it has neither a chart nor manifests; import it with --chart, or name files in its definition")
		}
		streams = append(streams, content)
	}
	objects, err := decodeObjects(streams...)
	// Namespaces go first, since a file may list one after what goes in it.
	namespaces, others := split(objects, func(object *unstructured.Unstructured) bool { return object.GetKind() == "Namespace" })
	return append(namespaces, others...), err
}

// CheckAddOns marks the cell unavailable if the release's add-ons lack one that the scenario names.
func (r *Release) CheckAddOns(addOns artifacts.Entry) error {
	var names []string
	charts, _ := os.ReadDir(addOns.Chart("")) // With no such folder there are none.
	for _, chart := range charts {
		names = append(names, chart.Name())
	}
	for _, name := range r.Settings.AddOns {
		if !slices.Contains(names, name) {
			return outcome.Unavailable(fmt.Errorf("%w; to supply it, run `kuberepro artifacts import %s=%s --chart DIR`", suggest.Unknown("add-on", name, names), addOns.Name, addOns.Version))
		}
	}
	return nil
}

// AddOn installs a chart of the operator's add-ons beside it, as its own add-on controller would.
// With withPods unset, the chart's workloads are left out.
func (r *Release) AddOn(ctx context.Context, name string, addOns artifacts.Entry, withPods bool) error {
	definition := *r.Definition.AddOns
	definition.Namespace = r.Main().Namespace
	addOn := NewRelease(r.Target, &definition, addOns, scenario.Install{})
	addOn.IsUpgrade = r.IsUpgrade
	p := addOn.namedChart(name, nil)
	loaded, err := p.load()
	if err != nil {
		return err
	}
	r.StandIn(fmt.Sprintf("the add-on %s %s is installed by the harness", name, loaded.Metadata.Version))
	if p.Objects, err = addOn.render(p); err != nil {
		return err
	}
	if !withPods {
		_, p.Objects = split(p.Objects, isWorkload)
	}
	return addOn.Create(ctx, p)
}

// split returns the objects that match, and the others.
func split(objects []*unstructured.Unstructured, matches func(*unstructured.Unstructured) bool) (matching, others []*unstructured.Unstructured) {
	for _, object := range objects {
		if matches(object) {
			matching = append(matching, object)
		} else {
			others = append(others, object)
		}
	}
	return matching, others
}
