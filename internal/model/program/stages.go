package program

import (
	"encoding/json"
	"slices"

	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// CheckAddOn refuses what cannot be the name of a chart, or is a misspelling of one that the definition lists.
// Whether a release has any other chart shows only once it has been obtained.
func (d *Definition) CheckAddOn(name string) error {
	if !validFile.MatchString(name) || !slices.Contains(d.Charts, name) && suggest.Slip(name, d.Charts) != "" {
		return suggest.Unknown("add-on", name, d.Charts)
	}
	return nil
}

// readStages gives the add-ons their kwok Stages, and the assumptions about what those stand in for. addOns is nil for a program that has none.
func (r reader) readStages(addOns *Definition) (err error) {
	if len(r.AddOns.Assume) > 0 && (addOns == nil || len(r.AddOns.Stages) == 0) {
		return yamlfile.Place{File: r.file, Line: r.AddOns.Assume[0].Line}.Errorf("addOns.assume says what the add-ons' stages stand in for; add those, or move it to a scenario")
	} else if addOns != nil {
		if addOns.Assumptions, err = r.AddOns.Assume.Read(r.file); err != nil {
			return err
		}
	}
	for _, entry := range r.AddOns.Stages {
		chart := entry.Key.Value
		if charts := r.AddOns.Charts.Values(); addOns == nil || !slices.Contains(charts, chart) {
			return r.at(entry.Key).Errorf("%w", suggest.Unknown("add-on", chart, charts))
		}
		if addOns.Stages == nil {
			addOns.Stages = map[string][][]byte{}
		}
		for _, node := range entry.Value {
			value, err := yamlfile.Value(&node)
			stage, _ := value.(map[string]any)
			if err != nil || stage["kind"] != "Stage" {
				return yamlfile.Place{File: r.file, Line: node.Line}.Errorf("this is no kwok Stage; give a whole object of the kind Stage")
			}
			encoded, _ := json.Marshal(stage) // Value returns only what JSON has.
			addOns.Stages[chart] = append(addOns.Stages[chart], encoded)
		}
	}
	return nil
}
