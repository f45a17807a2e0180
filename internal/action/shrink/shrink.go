// Package shrink cuts commands, objects and fields from a scenario for as long as its bug still shows.
package shrink

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// Trial is one cut that was tried.
type Trial struct {
	Cut string
	// Reason says why the cut was put back. It is empty for one that stays.
	Reason string
	Draft  Draft
}

// Run tries each cut, the largest first, and reports each trial. It returns the number that it had no time for.
// An error from try ends the search.
func Run(draft Draft, deadline time.Time, try func(*scenario.Scenario) (reason string, err error), report func(Trial) error) (untried int, err error) {
	tried, seen := map[string]bool{}, map[string]bool{}
	for freed := false; ; {
		open := slices.DeleteFunc(draft.cuts(), func(c candidate) bool { return tried[c.cut.String()] })
		if len(open) == 0 && freed {
			// An object may have been needed only by a field that has gone since.
			maps.DeleteFunc(tried, func(c string, _ bool) bool { return !strings.Contains(c, " ") })
			freed = false
			continue
		}
		if len(open) == 0 || time.Now().After(deadline) {
			return len(open), nil
		}
		trial := Trial{Cut: open[0].cut.String(), Draft: draft.after(open[0].cut)}
		tried[trial.Cut] = true
		// One that does not load has lost what sets it apart from its control. Two cuts may also come to the same.
		smaller, err := trial.Draft.Scenario()
		if err != nil || seen[smaller.Digest] {
			continue
		}
		seen[smaller.Digest] = true
		trial.Reason, err = try(smaller)
		if err != nil {
			return len(open), err
		} else if trial.Reason == "" {
			draft, freed = trial.Draft, true
			// The items after a removed one have new numbers.
			maps.DeleteFunc(tried, func(c string, _ bool) bool { return strings.HasSuffix(trial.Cut, "]") && strings.Contains(c, "[#") })
		}
		if err := report(trial); err != nil {
			return len(open), err
		}
	}
}
