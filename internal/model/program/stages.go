package program

import (
	"encoding/json"
	"slices"

	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// readStages gives the add-ons their kwok Stages. addOns is nil for a program that has none.
func (r reader) readStages(addOns *Definition) error {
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
