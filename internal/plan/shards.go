package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kuberepro/kuberepro/reports"
)

// ParseShard reads "I/N". No text is the only shard.
func ParseShard(text string) (shard, shards int, err error) {
	if text == "" {
		return 1, 1, nil
	}
	first, second, _ := strings.Cut(text, "/")
	shard, _ = strconv.Atoi(first)
	shards, _ = strconv.Atoi(second)
	if shard < 1 || shard > shards {
		return 0, 0, fmt.Errorf("--shard is %q; write I/N with I from 1 to N, such as 2/3", text)
	}
	return shard, shards, nil
}

// takeShard keeps one part of the groups, and notes where the other cells are.
func (p *planner) takeShard(groups [][]*Cell) error {
	shard, shards, err := ParseShard(p.Selection.Shard)
	if err != nil {
		return err
	}
	assigned := make([]int, len(groups))
	for i := range assigned {
		assigned[i] = i % shards
	}
	if p.Selection.Durations != "" {
		recorded, err := reports.Read(strings.TrimSuffix(p.Selection.Durations, "results.json"))
		if err != nil {
			return fmt.Errorf("--durations: %w", err)
		}
		assigned = balance(estimateSeconds(groups, recorded.Cells), shards)
	}
	position := 0
	for i, group := range groups {
		for _, cell := range group {
			position++
			cell.Position = position
			if p.Selection.Shard != "" {
				cell.Shard = fmt.Sprintf("%d/%d", assigned[i]+1, shards)
			}
			if assigned[i] == shard-1 {
				p.Cells = append(p.Cells, cell)
			} else {
				p.Elsewhere = append(p.Elsewhere, cell.Planned())
			}
		}
	}
	return nil
}

// estimateSeconds returns how long each group will take. For a cell that is its own recorded time, or else the mean of its variant, or else the mean of all.
func estimateSeconds(groups [][]*Cell, recorded []reports.Cell) []float64 {
	sums, counts := map[string]float64{"": 1}, map[string]float64{"": 1}
	keys := func(cell reports.Cell) []string {
		return []string{cell.ID, cell.Backend + " " + cell.Scenario + " " + cell.Variant, ""}
	}
	for _, cell := range recorded {
		for _, key := range keys(cell) {
			if cell.Seconds > 0 {
				sums[key], counts[key] = sums[key]+cell.Seconds, counts[key]+1
			}
		}
	}
	weights := make([]float64, len(groups))
	for i, group := range groups {
		for _, cell := range group {
			if own := keys(cell.Cell); cell.Skip == "" {
				key := own[slices.IndexFunc(own, func(key string) bool { return counts[key] > 0 })]
				weights[i] += sums[key] / counts[key]
			}
		}
	}
	return weights
}

// balance returns the shard of each group. It keeps giving the longest group that is left to the shard with the least work.
func balance(weights []float64, shards int) []int {
	order := make([]int, len(weights))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weights[b], weights[a]) })
	assigned, loads := make([]int, len(weights)), make([]float64, min(shards, len(weights)))
	for _, group := range order {
		assigned[group] = slices.Index(loads, slices.Min(loads))
		loads[assigned[group]] += weights[group]
	}
	return assigned
}
