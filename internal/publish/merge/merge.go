// Package merge joins the results of shards, and accounts for the cells that none of them holds.
package merge

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/stamp"
	"github.com/kuberepro/kuberepro/reports"
)

// Part is the results of one run or shard.
type Part struct {
	// Name is how messages call it.
	Name    string
	Results reports.Results
}

// Merge returns every cell of the parts, and as missing each that they or the plan expect and none has. From maps IDs to parts.
func Merge(parts []Part, plan []reports.Cell) (merged reports.Results, from map[string]int, err error) {
	total := 0
	for _, part := range parts {
		total += len(part.Results.Cells)
	}
	merged, from = reports.Results{SchemaVersion: reports.SchemaVersion, Cells: make([]reports.Cell, 0, total)}, make(map[string]int, total)
	plan = slices.Clip(plan)
	var profiles []string
	for i, part := range parts {
		for _, cell := range part.Results.Cells {
			if first, twice := from[cell.ID]; twice && !cell.Missing {
				return merged, nil, fmt.Errorf("%s and %s both hold the cell %s; give each run once, and compare runs with --since", parts[first].Name, part.Name, cell.ID)
			} else if cell.Missing {
				plan = append(plan, cell)
			} else {
				cell.RunStarted = cmp.Or(cell.RunStarted, part.Results.Started)
				merged.Cells, from[cell.ID] = append(merged.Cells, cell), i
			}
		}
		if i == 0 || part.Results.Started.Before(merged.Started) {
			merged.Started = part.Results.Started
		}
		for _, requirement := range part.Results.Requirements {
			if !slices.Contains(merged.Requirements, requirement) {
				merged.Requirements = append(merged.Requirements, requirement)
			}
		}
		merged.Seconds += part.Results.Seconds
		merged.Interrupted = merged.Interrupted || part.Results.Interrupted
		if !slices.Contains(profiles, part.Results.Profile) {
			profiles = append(profiles, part.Results.Profile)
		}
	}
	merged.Cells = append(merged.Cells, missing(parts, plan, from)...)
	slices.SortStableFunc(merged.Cells, func(a, b reports.Cell) int {
		return cmp.Or(strings.Compare(a.PlannedBackend(), b.PlannedBackend()), a.Position-b.Position)
	})
	merged.Profile, merged.Planned = strings.Join(profiles, ", "), len(merged.Cells)+unnamed(parts)
	merged.Kuberepro = stamp.Of(merged.Cells)
	return merged, from, checkSameScenarios(parts)
}

// checkSameScenarios refuses parts that ran different versions of a scenario, since the difference would pass for a flake.
func checkSameScenarios(parts []Part) error {
	type source struct{ digest, part string }
	seen := map[string]source{}
	for _, part := range parts {
		for _, cell := range part.Results.Cells {
			if first, known := seen[cell.Scenario]; cell.Missing {
				continue
			} else if !known {
				seen[cell.Scenario] = source{cell.ScenarioDigest, part.Name}
			} else if first.digest != cell.ScenarioDigest && first.part != part.Name {
				return fmt.Errorf("%s and %s ran different versions of the scenario %s; run the older one again", first.part, part.Name, cell.Scenario)
			}
		}
	}
	return nil
}

// missing returns a result for each cell that the plan or a part expects, and that is not present.
func missing(parts []Part, plan []reports.Cell, present map[string]int) (cells []reports.Cell) {
	for _, part := range parts {
		for _, pending := range part.Results.Pending {
			if _, ran := present[pending.ID]; !ran {
				plan = append(plan, pending.Cell())
			}
		}
	}
	listed := map[string]bool{}
	for _, cell := range plan {
		if _, ran := present[cell.ID]; ran || listed[cell.ID] {
			continue
		}
		listed[cell.ID] = true
		cell.Missing, cell.Outcome, cell.Status, cell.StandIns = true, reports.Error, reports.None, []string{}
		cell.Reason = "no result was given for it"
		if cell.Shard != "" {
			cell.Reason = "shard " + cell.Shard + " gave no result for it"
		}
		cells = append(cells, cell)
	}
	return cells
}

// unnamed counts what older results lack without listing it: their unfinished cells, and one for each absent shard.
func unnamed(parts []Part) (count int) {
	given := map[string]map[string]bool{}
	for _, part := range parts {
		results := part.Results
		if results.Pending != nil || len(results.Cells) > 0 && results.Cells[0].Position > 0 && results.Shard != "" {
			continue
		}
		count += max(0, results.Planned-len(results.Cells))
		if shard, of, sharded := strings.Cut(results.Shard, "/"); sharded {
			if given[of] == nil {
				given[of] = map[string]bool{}
			}
			given[of][shard] = true
		}
	}
	for of, shards := range given {
		total := 0
		_, _ = fmt.Sscan(of, &total) // A run has checked it.
		count += max(0, total-len(shards))
	}
	return count
}
