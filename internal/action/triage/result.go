package triage

import (
	"github.com/kuberepro/kuberepro/internal/action/importer"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/reports"
)

// Result is what --format json prints.
type Result struct {
	FormatVersion int    `json:"formatVersion"`
	Reproduced    bool   `json:"reproduced"`
	Summary       string `json:"summary"`
	// Unconfirmed is the symptom that showed a quoted message. It gives reproduced once someone confirms it.
	Unconfirmed string `json:"unconfirmed,omitempty"`
	// Scenario, Reply and Bundle are paths.
	Scenario string `json:"scenario"`
	Reply    string `json:"reply"`
	Bundle   string `json:"bundle,omitempty"`
	// Cells are the variants that the reply lists, and Also its further sentences.
	Cells []reports.Cell `json:"cells"`
	Also  []string       `json:"also"`
	importer.Listing
}

func (j *Job) result(a answer) *Result {
	result := &Result{
		FormatVersion: 1, Reproduced: j.reproduced, Summary: a.summary, Unconfirmed: a.symptom,
		Scenario: j.path(scenarioFolder), Reply: j.path(replyFile),
		Cells: append([]reports.Cell{}, j.cells...), Also: []string{}, Listing: j.draft.Listing,
	}
	if j.bundled {
		result.Bundle = j.path(bundleFile)
	}
	cleaner := publish.ScenarioCleaner(j.draft.Files)
	for _, sentence := range j.findings {
		result.Also = append(result.Also, cleaner.Text(sentence))
	}
	return result
}
