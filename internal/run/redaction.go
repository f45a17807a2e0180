package run

import (
	"sync"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/publish"
	"github.com/kuberepro/kuberepro/reports"
)

// redaction is what every text of a run passes through before anyone sees it: the terminal, the reports and the Go API all get what it returns.
type redaction struct {
	// dir is the folder of results.
	dir string
	// requirements are those of the plan, redacted.
	requirements []reports.Requirement
	scenarios    map[string]*scenario.Scenario

	mu sync.Mutex
	// cleaners holds one for each scenario that has needed it.
	cleaners map[string]publish.Cleaner
}

func newRedaction(p *plan.Plan, dir string) *redaction {
	r := &redaction{dir: dir, scenarios: map[string]*scenario.Scenario{}, cleaners: map[string]publish.Cleaner{}}
	for _, planned := range p.Cells {
		r.scenarios[planned.Scenario] = planned.Source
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

// cells is for the cells of an earlier run, which an older kuberepro may have left as they were.
func (r *redaction) cells(earlier []reports.Cell) (cleaned []reports.Cell) {
	for _, c := range earlier {
		cleaned = append(cleaned, r.cell(c))
	}
	return cleaned
}

func (r *redaction) cleanerOf(name string) publish.Cleaner {
	r.mu.Lock()
	defer r.mu.Unlock()
	if _, made := r.cleaners[name]; !made {
		var files map[string][]byte
		if source := r.scenarios[name]; source != nil {
			files = source.Files()
		}
		r.cleaners[name] = publish.ScenarioCleaner(files)
	}
	return r.cleaners[name]
}
