package run

import (
	"sync"

	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/reports"
)

// redaction hides secrets in every text of a run before the terminal, the reports or the Go API get it.
type redaction struct {
	// dir is the folder of results.
	dir string
	// requirements are those of the plan, redacted.
	requirements []reports.Requirement
	// cleaners makes the cleaner of each scenario when it is first needed.
	cleaners map[string]func() publish.Cleaner
}

func newRedaction(p *plan.Plan, dir string) *redaction {
	r := &redaction{dir: dir, cleaners: map[string]func() publish.Cleaner{}}
	for _, planned := range p.Cells {
		if r.cleaners[planned.Scenario] == nil {
			r.cleaners[planned.Scenario] = sync.OnceValue(func() publish.Cleaner { return publish.ScenarioCleaner(planned.Source.Files()) })
		}
	}
	for _, requirement := range p.Requirements {
		requirement.Sentence = r.text(requirement.Scenario, requirement.Sentence)
		r.requirements = append(r.requirements, requirement)
	}
	return r
}

// text hides the secrets of a scenario in a text, such as a line of progress.
func (r *redaction) text(scenario, text string) string {
	return r.cleanerOf(scenario).Text(text)
}

// cell hides the secrets that a cell has met, or those of its scenario if it has no evidence that can be read.
func (r *redaction) cell(c reports.Cell) reports.Cell {
	alone := reports.Results{Cells: []reports.Cell{c}}
	if c.Seconds > 0 {
		if cleaner, err := publish.In(r.dir, alone).NewCleaner(publish.Redaction{KeepIdentity: true}, false); err == nil {
			return cleaner.Results(alone).Cells[0]
		}
	}
	return r.cleanerOf(c.Scenario).Results(alone).Cells[0]
}

func (r *redaction) cleanerOf(scenario string) publish.Cleaner {
	if cleaner := r.cleaners[scenario]; cleaner != nil {
		return cleaner()
	}
	return publish.ScenarioCleaner(nil)
}
