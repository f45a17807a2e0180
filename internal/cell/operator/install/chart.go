package install

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/action"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/engine"
	"helm.sh/helm/v3/pkg/release"
	"helm.sh/helm/v3/pkg/releaseutil"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/kuberepro/kuberepro/internal/model/workload"
)

// render returns a chart's CRDs and other objects, with the hooks that Helm would leave in the cluster.
func (r *Release) render(p Part) ([]*unstructured.Unstructured, error) {
	loaded, err := p.load()
	if err != nil {
		return nil, err
	}
	crds, err := folderCRDs(loaded)
	if err != nil {
		return nil, fmt.Errorf("chart %s: %w", p.name, err)
	}
	capabilities, err := r.capabilities(crds)
	if err != nil {
		return nil, err
	}
	options := chartutil.ReleaseOptions{Name: p.release, Namespace: r.Definition.Namespace, Revision: 1, IsInstall: !r.IsUpgrade, IsUpgrade: r.IsUpgrade}
	if r.IsUpgrade {
		options.Revision = 2
	}
	values := r.values(p)
	if err := chartutil.ProcessDependenciesWithMerge(loaded, values); err != nil {
		return nil, err
	}
	scope, err := chartutil.ToRenderValues(loaded, values, options, capabilities)
	if err != nil {
		return nil, err
	}
	// With the cluster, a chart's lookup works as it does under Helm.
	files, err := engine.New(r.Client.Config).Render(loaded, scope)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(files, func(name, _ string) bool { return strings.HasSuffix(name, "NOTES.txt") })
	hooks, manifests, err := releaseutil.SortManifests(files, nil, releaseutil.InstallOrder)
	if err != nil {
		return nil, err
	}
	documents, after := r.lastingHooks(p, hooks)
	for _, manifest := range manifests {
		documents = append(documents, []byte(manifest.Content))
	}
	objects, err := decodeObjects(append(documents, after...)...)
	if err != nil {
		return nil, fmt.Errorf("chart %s: %w", p.name, err)
	}
	return append(crds, objects...), nil
}

// lastingHooks returns the hooks that are plain objects which Helm would leave in the cluster, such as a Secret.
// The others are jobs that need images of their own, or serve only those. The built-in charts need none of theirs.
func (r *Release) lastingHooks(p Part, hooks []*release.Hook) (before, after [][]byte) {
	first, last := release.HookPreInstall, release.HookPostInstall
	if r.IsUpgrade {
		first, last = release.HookPreUpgrade, release.HookPostUpgrade
	}
	for _, hook := range hooks {
		switch {
		case r.Definition.BuiltIn || workload.Is(hook.Kind) || slices.Contains(hook.DeletePolicies, release.HookSucceeded):
			r.StandIn("the chart " + p.name + " without its Helm hooks")
		case slices.Contains(hook.Events, first):
			before = append(before, []byte(hook.Manifest))
		case slices.Contains(hook.Events, last):
			after = append(after, []byte(hook.Manifest))
		}
	}
	return before, after
}

// values lays the scenario's values over the definition's. Helm changes the maps it is given, so they are copied.
func (r *Release) values(p Part) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, runtime.DeepCopyJSON(p.values))
	for _, layer := range r.Settings.Values {
		merged = chartutil.MergeTables(runtime.DeepCopyJSON(layer), merged)
	}
	return merged
}

// capabilities describes the cluster to a chart. Its folder of CRDs counts as served, since Helm creates those before it renders.
func (r *Release) capabilities(crds []*unstructured.Unstructured) (*chartutil.Capabilities, error) {
	server, err := r.Client.Typed.Discovery().ServerVersion()
	if err != nil {
		return nil, err
	}
	capabilities := chartutil.DefaultCapabilities.Copy()
	capabilities.KubeVersion = chartutil.KubeVersion{Version: server.GitVersion, Major: server.Major, Minor: server.Minor}
	capabilities.APIVersions, err = action.GetVersionSet(r.Client.Typed.Discovery())
	for _, crd := range crds {
		group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
		kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
		for _, version := range versionsOf(crd) {
			if api := fmt.Sprint(group, "/", version["name"]); version["served"] == true {
				capabilities.APIVersions = append(capabilities.APIVersions, api, api+"/"+kind)
			}
		}
	}
	return capabilities, err
}

// folderCRDs returns the objects in a chart's folder crds.
func folderCRDs(loaded *chart.Chart) ([]*unstructured.Unstructured, error) {
	var files [][]byte
	for _, crd := range loaded.CRDObjects() {
		files = append(files, crd.File.Data)
	}
	return decodeObjects(files...)
}

// decodeObjects reads manifests as kubectl does, with the items of a List in its place.
func decodeObjects(streams ...[]byte) (objects []*unstructured.Unstructured, _ error) {
	builder := resource.NewLocalBuilder().Unstructured().Flatten()
	for _, stream := range streams {
		builder.Stream(bytes.NewReader(stream), "manifests")
	}
	if len(streams) == 0 {
		return nil, nil
	}
	infos, err := builder.Do().Infos()
	for _, info := range infos {
		objects = append(objects, info.Object.(*unstructured.Unstructured))
	}
	return objects, err
}
