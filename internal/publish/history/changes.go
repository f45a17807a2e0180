package history

import (
	"fmt"
	"slices"
	"strings"
)

// flipWindow is how many earlier verdicts are searched for a flip.
const flipWindow = 10

// The kinds of change, in the order in which they are listed.
const (
	Regressed        = "regressed"
	Fixed            = "fixed"
	NewlyFlaky       = "newly flaky"
	FlakyAgain       = "flaky again"
	NewlyUnavailable = "newly unavailable"
)

var kinds = []string{Regressed, Fixed, NewlyFlaky, FlakyAgain, NewlyUnavailable}

// Change is one cell that is not as it was.
type Change struct {
	Kind    string
	Was, Is Tally
}

// Comparison is a run against those before it.
type Comparison struct {
	Changes []Change
	// Undecided and New count the cells that could not be compared.
	Undecided, New int
}

func (t Tally) decided() bool { return t.Reproduced+t.Absent > 0 }
func (t Tally) mixed() bool   { return t.Reproduced > 0 && t.Absent > 0 }

// ByCell gathers each cell's tallies, oldest first.
func ByCell(runs []Run) map[string][]Tally {
	past := map[string][]Tally{}
	for _, run := range runs {
		for _, tally := range run.Cells {
			past[tally.Key()] = append(past[tally.Key()], tally)
		}
	}
	return past
}

// Compare sets a run against the earlier ones among runs.
func Compare(runs []Run, now Run) (c Comparison) {
	runs = slices.DeleteFunc(slices.Clone(runs), now.supersedes)
	past, replaced := ByCell(runs), replacedCells(runs, now)
	for _, is := range now.Cells {
		earlier := past[is.Key()]
		// When "latest" moves on, a cell is new, and is compared with the one that it replaced.
		for i := range is.On {
			if candidates := replaced[is.keyWithout(i)]; earlier == nil && len(candidates) == 1 {
				earlier = candidates
			}
		}
		if is.Undecided > 0 && !is.decided() {
			c.Undecided++
		} else if kind, was := classify(earlier, is); kind != "" {
			c.Changes = append(c.Changes, Change{kind, was, is})
		} else if earlier == nil {
			c.New++
		}
	}
	slices.SortStableFunc(c.Changes, func(a, b Change) int { return slices.Index(kinds, a.Kind) - slices.Index(kinds, b.Kind) })
	return c
}

// keyWithout is the key with the value of one setting left out.
func (t Tally) keyWithout(i int) string {
	t.On = slices.Clone(t.On)
	if i > 0 { // A cell on another backend is never the same one.
		t.On[i], _, _ = strings.Cut(t.On[i], " ")
	}
	return t.Key()
}

// replacedCells indexes the cells that the last run had and this one lacks, by each of their keys with one setting left out.
func replacedCells(runs []Run, now Run) map[string][]Tally {
	replaced, current := map[string][]Tally{}, ByCell([]Run{now})
	for _, run := range runs[max(0, len(runs)-1):] {
		for _, tally := range run.Cells {
			for i := range tally.On {
				if current[tally.Key()] == nil {
					replaced[tally.keyWithout(i)] = append(replaced[tally.keyWithout(i)], tally)
				}
			}
		}
	}
	return replaced
}

// classify names the change from earlier tallies to a new one, or returns "". It ignores runs with no verdict,
// so that a broken night neither hides a change nor makes one.
func classify(earlier []Tally, is Tally) (kind string, was Tally) {
	if !is.decided() {
		earlier = slices.DeleteFunc(slices.Clone(earlier), func(t Tally) bool { return !t.decided() && t.Unavailable == 0 })
		if len(earlier) > 0 && earlier[len(earlier)-1].decided() {
			return NewlyUnavailable, earlier[len(earlier)-1]
		}
		return "", was
	}
	verdicts := slices.DeleteFunc(slices.Clone(earlier), func(t Tally) bool { return !t.decided() })
	if len(verdicts) > 0 {
		was = verdicts[len(verdicts)-1]
	}
	flips := flipsWith(verdicts[max(0, len(verdicts)-flipWindow):], is.Inputs)
	switch {
	case is.mixed() && flips < 2:
		return NewlyFlaky, was
	case is.mixed() || !was.decided() || was.mixed() || (was.Reproduced > 0) == (is.Reproduced > 0):
		return "", was
	case flips == 1:
		return NewlyFlaky, was
	case flips > 1:
		return FlakyAgain, was
	case is.Reproduced > 0:
		return Regressed, was
	}
	return Fixed, was
}

// flipsWith counts how often the same inputs changed their verdict. Both verdicts within one run count as there and back.
func flipsWith(verdicts []Tally, inputs string) (flips int) {
	for i, t := range verdicts {
		if t.Inputs == inputs && t.mixed() {
			flips += 2
		} else if t.Inputs == inputs && i > 0 && verdicts[i-1].Inputs == inputs && (verdicts[i-1].Reproduced > 0) != (t.Reproduced > 0) {
			flips++
		}
	}
	return flips
}

func (c Change) String() string {
	if c.Was.Scenario == "" {
		return fmt.Sprintf("%s: %s is %s", c.Kind, c.Is.Key(), c.Is)
	}
	was := c.Was.String()
	for _, label := range c.Was.On {
		if !slices.Contains(c.Is.On, label) {
			was += " on " + label
		}
	}
	return fmt.Sprintf("%s: %s was %s, and is %s", c.Kind, c.Is.Key(), was, c.Is)
}

// Lines has one for each change, and then says what could not be compared.
func (c Comparison) Lines() (lines []string) {
	for _, change := range c.Changes {
		lines = append(lines, change.String())
	}
	if lines == nil {
		lines = []string{"Nothing changed."}
	}
	if c.Undecided+c.New > 0 {
		lines = append(lines, fmt.Sprintf("Not compared: %d cells with no verdict, and %d with no history.", c.Undecided, c.New))
	}
	return lines
}
