package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/rate"
)

const importedSource = "imported"

// matrix arranges cells for reading: versions that never differ are stated once,
// and scenarios that ran on the same choices of the others share a table.
type matrix struct {
	common []string
	tables []table
}

type table struct {
	// columns hold one "axis version" for each axis that varies.
	columns [][]string
	rows    []row
}

type row struct {
	scenario, variant string
	// entries has one text for each column.
	entries []string
}

// markImports copies imported artifacts to the skipped cells on the same versions.
// A skipped cell has no artifacts, and would otherwise get a column of its own.
func (r Results) markImports() Results {
	imports := map[[2]string]Artifact{}
	for _, cell := range r.Cells {
		for _, artifact := range cell.Artifacts {
			if artifact.Source == importedSource {
				imports[[2]string{artifact.Name, artifact.Version}] = artifact
			}
		}
	}
	r.Cells = slices.Clone(r.Cells)
	for i, cell := range r.Cells {
		for axis, release := range cell.Versions {
			if artifact, imported := imports[[2]string{axis, release}]; imported && len(cell.Artifacts) == 0 {
				r.Cells[i].Artifacts = append(r.Cells[i].Artifacts, artifact)
			}
		}
	}
	return r
}

func (r Results) matrix() matrix {
	var m matrix
	labelsByAxis := map[string][]string{}
	for _, cell := range r.Cells {
		for axis, label := range cell.coordinates() {
			labelsByAxis[axis] = appendNew(labelsByAxis[axis], label)
		}
	}
	// A cell has either Terraform or OpenTofu, so in a run with both each tells columns apart.
	both := labelsByAxis["terraform"] != nil && labelsByAxis["opentofu"] != nil
	varies := func(axis string) bool {
		return len(labelsByAxis[axis]) > 1 || both && (axis == "terraform" || axis == "opentofu")
	}
	for _, axis := range slices.Sorted(maps.Keys(labelsByAxis)) {
		if !varies(axis) {
			m.common = append(m.common, labelsByAxis[axis][0])
		}
	}
	for _, cells := range groupBy(r.Cells, func(c Cell) string { return c.Scenario }) {
		m.add(scenarioTable(cells, varies))
	}
	return m
}

func (m *matrix) add(t table) {
	at := slices.IndexFunc(m.tables, func(other table) bool { return slices.EqualFunc(other.columns, t.columns, slices.Equal) })
	if at < 0 {
		m.tables = append(m.tables, t)
	} else {
		m.tables[at].rows = append(m.tables[at].rows, t.rows...)
	}
}

// scenarioTable has a column for each choice of versions, and a row for each variant, with the control last.
func scenarioTable(cells []Cell, varies func(axis string) bool) (t table) {
	columns := groupBy(cells, func(c Cell) string { return strings.Join(c.labels(varies), "\n") })
	for _, column := range columns {
		t.columns = append(t.columns, column[0].labels(varies))
	}
	controlsLast := append(filter(cells, func(c Cell) bool { return !c.IsControl() }), filter(cells, Cell.IsControl)...)
	for _, variant := range groupBy(controlsLast, func(c Cell) string { return c.Variant }) {
		r := row{scenario: variant[0].Scenario, variant: variant[0].Variant}
		for _, column := range columns {
			r.entries = append(r.entries, cmp.Or(entry(filter(column, func(c Cell) bool { return c.Variant == r.variant })), "-"))
		}
		t.rows = append(t.rows, r)
	}
	return t
}

// entry sums up the attempts, or the controls, that share a place in the matrix.
func entry(cells []Cell) string {
	kinds := groupBy(cells, Cell.Label)
	if len(kinds) == 1 && (len(cells) == 1 || cells[0].IsControl()) {
		return cells[0].Label()
	}
	var parts []string
	counts := map[Outcome]int{}
	for _, alike := range kinds {
		counts[alike[0].Outcome] += len(alike)
		if !alike[0].HasVerdict() {
			parts = append(parts, fmt.Sprintf("%d x %s", len(alike), alike[0].Label()))
		}
	}
	if verdicts := filter(cells, Cell.HasVerdict); len(verdicts) > 0 {
		// Show a failing attempt if there is one.
		shown := verdicts[max(0, slices.IndexFunc(verdicts, func(c Cell) bool { return c.Status == Fail }))]
		parts = slices.Insert(parts, 0, rate.Text(counts[Reproduced], counts[Absent])+strings.TrimPrefix(shown.Label(), string(shown.Outcome)))
	}
	return strings.Join(parts, ", ")
}

// coordinates maps each axis, and the backend, to a label such as "terraform 1.5.7 (imported)".
func (c Cell) coordinates() map[string]string {
	labels := map[string]string{"backend": "backend " + c.Backend}
	for axis, release := range c.Versions {
		labels[axis] = axis + " " + release
	}
	if c.Nodes > 1 {
		labels["nodes"] = fmt.Sprint(c.Nodes, " nodes")
	}
	for gate, on := range c.FeatureGates {
		labels["with "+gate] = fmt.Sprint(gate, "=", on)
	}
	for _, artifact := range c.Artifacts {
		if _, isAxis := c.Versions[artifact.Name]; isAxis && artifact.Source == importedSource {
			labels[artifact.Name] += " (imported)"
		}
	}
	return labels
}

func (c Cell) labels(wanted func(axis string) bool) []string {
	coordinates := c.coordinates()
	var labels []string
	for _, axis := range slices.Sorted(maps.Keys(coordinates)) {
		if wanted(axis) {
			labels = append(labels, coordinates[axis])
		}
	}
	return labels
}

// groupBy keeps the order in which keys first appear.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	index := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := index[k]; !seen {
			index[k], groups = len(groups), append(groups, nil)
		}
		groups[index[k]] = append(groups[index[k]], item)
	}
	return groups
}

// filter returns a copy with the items that are wanted.
func filter[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !wanted(item) })
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
