package scenario

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/version"
)

// maxComparisons bounds the cells times the lines that IdleKnownLines compares. A larger table is not checked.
const maxComparisons = 5_000_000

// IdleKnownLines says which lines of known behaviour can never decide a cell.
func (s *Scenario) IdleKnownLines() (problems []error) {
	// first maps each line that matches some cell to itself if it decides one, or else to the line that comes before it there.
	first := map[int]int{}
	cells, tooMany := s.sampleCells()
	if tooMany {
		return nil
	}
	for _, v := range s.variants {
		for _, versions := range cells {
			if s.UnmetNeed(v.name, versions) != "" {
				continue
			}
			decides := 0
			for _, known := range s.known {
				if known.when.matches(v.name, versions) {
					decides = cmp.Or(decides, known.line)
					if decides == known.line || first[known.line] == 0 {
						first[known.line] = decides
					}
				}
			}
		}
	}
	for _, known := range s.known {
		if first[known.line] == 0 {
			problems = append(problems, s.atLine(known.line).Errorf("no cell can match this line: its versions contradict each other or lie outside needs; correct or remove it"))
		} else if first[known.line] != known.line {
			problems = append(problems, s.atLine(known.line).Errorf("this line is never reached, since earlier ones such as line %d take all its cells; move it up, or remove it", first[known.line]))
		}
	}
	return problems
}

// sampleCells returns every combination of releases from the stretches of versions that known and needs tell apart.
func (s *Scenario) sampleCells() (cells []Versions, tooMany bool) {
	sets := map[string][]version.Set{}
	for _, known := range s.known {
		for axis, named := range known.when.axes {
			sets[axis] = append(sets[axis], named...)
		}
	}
	cells = []Versions{{}}
	for _, axis := range slices.Sorted(maps.Keys(sets)) {
		for _, v := range s.variants {
			sets[axis] = append(sets[axis], s.NeededSets(v.name, axis)...)
		}
		var releases []version.Version
		for _, set := range sets[axis] {
			releases = append(releases, set.Samples()...)
		}
		slices.SortFunc(releases, version.Compare)
		releases = slices.CompactFunc(releases, func(a, b version.Version) bool { return a.String() == b.String() })
		if len(cells)*len(releases) > maxComparisons/(len(s.variants)*max(25, len(s.known))) {
			return nil, true
		}
		var longer []Versions
		if len(s.Programs.Alternatives(axis)) > 1 {
			longer = slices.Clone(cells) // A cell may have another program in its place.
		}
		for _, cell := range cells {
			for _, release := range releases {
				longer = append(longer, maps.Clone(cell))
				longer[len(longer)-1][axis] = release
			}
		}
		cells = longer
	}
	return cells, false
}
