package bisect

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/reports"
)

func numbered(count int) (releases []string) {
	for i := range count {
		releases = append(releases, strconv.Itoa(i))
	}
	return releases
}

func TestTheBoundaryIsFoundRoundReleasesThatGiveNoVerdict(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		count := 2 + random.IntN(64)
		first, holes := 1+random.IntN(count-1), map[int]bool{}
		for range random.IntN(4) {
			if hole := random.IntN(count - 1); hole > 0 {
				holes[hole] = true
			}
		}
		runs := 0
		found, err := Search(numbered(count), func(release string) (reports.Outcome, error) {
			runs++
			if at, _ := strconv.Atoi(release); holes[at] {
				return reports.Unavailable, nil
			} else if at < first {
				return reports.Reproduced, nil
			}
			return reports.Absent, nil
		})
		low, high := first-1, first
		for holes[low] {
			low--
		}
		for holes[high] {
			high++
		}
		if err != nil || found.Last != strconv.Itoa(low) || found.First != strconv.Itoa(high) || len(found.Undecided) != high-low-1 || len(holes) == 0 && runs > 10 {
			t.Fatalf("%d releases, fixed in %d, holes %v: %+v, %v after %d runs", count, first, holes, found, err, runs)
		}
	}
}

func TestItCannotTell(t *testing.T) {
	const bad, good = reports.Reproduced, reports.Absent
	for complaint, outcomes := range map[string][]reports.Outcome{
		"on both": {bad, bad}, "has to give a verdict": {bad, reports.Inconclusive}, "was absent, and then reproduced": {bad, good, good, bad, bad},
	} {
		_, err := Search(numbered(3), func(string) (next reports.Outcome, _ error) {
			next, outcomes = outcomes[0], outcomes[1:]
			return next, nil
		})
		if !errors.Is(err, ErrCannotTell) || !strings.Contains(err.Error(), complaint) {
			t.Errorf("%v; want %s", err, complaint)
		}
	}
}

func TestBetweenOrdersByVersionAndLeavesOutPreReleases(t *testing.T) {
	got := Between([]string{"2.10.0", "2.9.0", "2.10.0-rc.1", "3.0.0", "1.0.0"}, version.MustParse("2.11.0"), version.MustParse("2.8.0"))
	if !slices.Equal(got, []string{"2.8.0", "2.9.0", "2.10.0", "2.11.0"}) {
		t.Error(got)
	}
}
