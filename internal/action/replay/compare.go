package replay

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/reports"
)

// Compare gives a line for each cell that was replayed, and the exit code.
func Compare(earlier, now reports.Results, of map[string][]string) (lines []string, code int) {
	differs, open := false, len(now.Cells) < now.Planned
	for _, was := range earlier.Cells {
		replays := slices.DeleteFunc(slices.Clone(now.Cells), func(is reports.Cell) bool { return !slices.Contains(of[was.ID], is.ID) })
		faithful := slices.ContainsFunc(replays, func(is reports.Cell) bool {
			return is.ScenarioDigest == was.ScenarioDigest || maps.Equal(is.Versions, was.Versions) && outcome.Describe(is) == outcome.Describe(was)
		})
		for _, is := range replays {
			word := "matches"
			switch {
			case !was.HasVerdict() || !is.HasVerdict():
				word, open = "cannot tell", true
			case outcome.Describe(was) != outcome.Describe(is) && !faithful:
				word, open = "cannot tell, because redaction has changed the scenario", true
			case was.Outcome == reports.Reproduced && is.Outcome == reports.Absent && !maps.Equal(was.Versions, is.Versions):
				word, differs = "is FIXED", true
			case outcome.Describe(was) != outcome.Describe(is):
				word, differs = "DIFFERS", true
			}
			line := fmt.Sprintf("%s/%s %s: it was %s, and is %s", was.Scenario, was.Variant, word, outcome.Describe(was), outcome.Describe(is))
			lines = append(lines, strings.Join(append([]string{line}, changedPrograms(was, is)...), "; "))
		}
	}
	switch {
	case now.Interrupted:
		return lines, reports.ExitInterrupted
	case differs:
		return lines, reports.ExitFailed
	case open:
		return lines, reports.ExitUndecided
	}
	return lines, reports.ExitOK
}

// changedPrograms matters most for an import, whose name says nothing of its content.
func changedPrograms(was, is reports.Cell) (notes []string) {
	if was.Backend != is.Backend {
		notes = append(notes, "on "+is.Backend+" in place of "+was.Backend)
	}
	if was.Kuberepro != "" && was.Kuberepro != is.Kuberepro {
		notes = append(notes, "with kuberepro "+is.Kuberepro+" in place of "+was.Kuberepro)
	}
	for _, old := range was.Artifacts {
		for _, current := range is.Artifacts {
			switch {
			case old.Name != current.Name:
			case old.Version != current.Version:
				notes = append(notes, fmt.Sprintf("with %s %s in place of %s", old.Name, current.Version, old.Version))
			case old.Digest != current.Digest && was.Backend == is.Backend:
				notes = append(notes, fmt.Sprintf("with another build of %s %s (%s, then %s)", old.Name, old.Version, current.Source, old.Source))
			}
		}
	}
	return notes
}
