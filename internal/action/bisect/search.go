package bisect

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/reports"
)

// Boundary is where the verdict changes.
type Boundary struct {
	// Last is the last release with the verdict Before, and First the first with the other.
	Last, First   string
	Before, After reports.Outcome
	// Undecided are the releases between them, none of which gave a verdict.
	Undecided []string
}

func (b Boundary) change() string {
	if b.After == reports.Reproduced {
		return "first bad"
	}
	return "first fixed"
}

// ErrCannotTell marks a search that ran and has no answer.
var ErrCannotTell = errors.New("cannot tell")

// Search runs both ends, halves the range, and runs both sides of the boundary again.
func Search(releases []string, run func(release string) (reports.Outcome, error)) (found Boundary, err error) {
	low, high := 0, len(releases)-1
	found.Before, err = verdictOn(releases[low], run)
	if err != nil {
		return found, err
	}
	found.After, err = verdictOn(releases[high], run)
	if err != nil {
		return found, err
	} else if found.Before == found.After {
		return found, fmt.Errorf("%w: the bug is %s on both %s and %s; choose ends that differ", ErrCannotTell, found.After, releases[low], releases[high])
	}
	tried := map[int]bool{}
	for next := nearMiddle(low, high, tried); next >= 0; next = nearMiddle(low, high, tried) {
		tried[next] = true
		switch outcome, err := run(releases[next]); {
		case err != nil:
			return found, err
		case outcome == found.Before:
			low = next
		case outcome == found.After:
			high = next
		}
	}
	found.Last, found.First, found.Undecided = releases[low], releases[high], releases[low+1:high]
	for i, release := range []string{found.Last, found.First} {
		was := []reports.Outcome{found.Before, found.After}[i]
		if is, err := verdictOn(release, run); err != nil {
			return found, err
		} else if is != was {
			return found, fmt.Errorf("%w: on %s the bug was %s, and then %s; see how often with `kuberepro run --repeat`", ErrCannotTell, release, was, is)
		}
	}
	return found, nil
}

func verdictOn(release string, run func(string) (reports.Outcome, error)) (reports.Outcome, error) {
	outcome, err := run(release)
	if err == nil && outcome != reports.Reproduced && outcome != reports.Absent {
		err = fmt.Errorf("%w: %s has to give a verdict, and is %s", ErrCannotTell, release, outcome)
	}
	return outcome, err
}

// nearMiddle returns the untried place that is nearest to the middle, or -1.
func nearMiddle(low, high int, tried map[int]bool) int {
	middle := (low + high) / 2
	for distance := range high - low {
		for _, at := range []int{middle + distance, middle - distance} {
			if low < at && at < high && !tried[at] {
				return at
			}
		}
	}
	return -1
}

// Between returns both ends and the releases between them, oldest first. It takes pre-releases only if an end is one.
func Between(offered []string, a, b version.Version) []string {
	ends := []version.Version{a, b}
	slices.SortFunc(ends, version.Compare)
	early := strings.Contains(a.String()+b.String(), "-")
	chosen := []string{ends[0].String()}
	for _, release := range version.ParseReleases(offered) {
		if version.Compare(ends[0], release) < 0 && version.Compare(release, ends[1]) < 0 && (early || !strings.Contains(release.String(), "-")) {
			chosen = append(chosen, release.String())
		}
	}
	return append(chosen, ends[1].String())
}
