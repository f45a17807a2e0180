package operator

import (
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// installAddOns does what an operator's own controller of add-ons would: a release of each chart beside the operator.
func (j *job) installAddOns(ctx context.Context) error {
	for _, name := range j.settings.AddOns {
		addOns := *j.definition.AddOns
		addOns.Namespace = j.namespace
		addOn := &job{Installation: j.Installation, definition: &addOns, entry: j.Programs[addOns.Name], upgrade: j.upgrade}
		chart := part{name: name, release: addOns.ReleaseOf(name), load: loaderOf(addOn.entry.Chart(name))}
		loaded, err := chart.load()
		if err != nil {
			return err
		}
		j.StandIn(fmt.Sprintf("the add-on %s %s is installed by the harness", name, loaded.Metadata.Version))
		objects, err := addOn.render(chart)
		if err == nil {
			err = addOn.createPart(ctx, chart, j.namespace, slices.DeleteFunc(objects, func(object *unstructured.Unstructured) bool { return isWorkload(object) && j.Containers == nil }))
		}
		if err != nil {
			return fmt.Errorf("the add-on %s: %w", name, err)
		}
	}
	return nil
}
