package triage

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/action/importer"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/reports"
)

func chooserFor(reported string, given map[string][]string) *chooser {
	chosen := map[string][]string{}
	for axis, list := range given {
		chosen[axis] = list
	}
	return &chooser{
		draft: &importer.Draft{Subjects: []string{"kubeblocks"}, Needs: map[string]string{"kubeblocks": "<1"}, Versions: map[string]string{"kubeblocks": reported}},
		given: given, chosen: chosen,
		releases: func(context.Context, string) []version.Version {
			return version.ParseReleases([]string{"0.8.1", "0.9.0", "0.9.2", "0.9.4", "0.9.5", "0.9.6", "1.0.0"})
		},
		isAvailable: func(_ context.Context, _ string, release version.Version) bool {
			return !slices.Contains([]string{"0.9.3", "0.9.4-beta.15", "0.9.6"}, release.String())
		},
	}
}

func TestVersions(t *testing.T) {
	// Each is the first choice, the one after stepping back, and the list with the newest.
	for reported, want := range map[string]string{
		"0.9.2":         "[0.9.2] [0.9.2] [0.9.2 0.9.5]",
		"0.9.3":         "[0.9.4] [0.9.2] [0.9.2 0.9.5]",
		"0.9.4-beta.15": "[0.9.4] [0.9.2] [0.9.2 0.9.5]",
		"0.8":           "[0.8.1] [0.8.1] [0.8.1 0.9.5]",
		"0.9.6":         "[0.9.5] [0.9.5] [0.9.5]",
	} {
		c := chooserFor(reported, nil)
		said := c.chooseReported(t.Context())
		first := c.chosen["kubeblocks"]
		c.stepBack(t.Context())
		second := c.chosen["kubeblocks"]
		if got := fmt.Sprint(first, second, c.withNewest(t.Context(), map[string]string{"kubeblocks": second[0]}, false)["kubeblocks"]); got != want {
			t.Errorf("%s: got %s; want %s", reported, got, want)
		}
		if isOther := !strings.HasPrefix(first[0], reported); isOther != (len(said) == 1) {
			t.Errorf("%s runs on %s, and it says %q", reported, first, said)
		}
	}
}

func TestTheUsersVersionsStay(t *testing.T) {
	c := chooserFor("0.9.2", map[string][]string{"kubeblocks": {"0.9.4"}})
	c.chooseReported(t.Context())
	if got := fmt.Sprint(c.stepBack(t.Context()), c.withNewest(t.Context(), map[string]string{"kubeblocks": "0.9.4"}, false)); got != "false map[kubeblocks:[0.9.4]]" {
		t.Error(got)
	}
	if got := fmt.Sprint(c.withNewest(t.Context(), map[string]string{"kubeblocks": "0.9.4"}, true)); got != "map[kubeblocks:[0.9.4 0.9.5]]" {
		t.Errorf("a quoted error needs a later release, and gets %s", got)
	}
}

func TestASmallerScenarioMustAgree(t *testing.T) {
	cells := func(bad, good reports.Outcome) []reports.Cell {
		return []reports.Cell{{Versions: map[string]string{"helm": "3"}, Outcome: bad}, {Versions: map[string]string{"helm": "4"}, Outcome: good}}
	}
	whole := cells(reports.Reproduced, reports.Absent)
	if !sameVerdicts(whole, whole) || sameVerdicts(whole, cells(reports.Reproduced, reports.Reproduced)) || sameVerdicts(whole, cells(reports.Reproduced, reports.Inconclusive)) ||
		sameVerdicts(cells(reports.Reproduced, reports.Inconclusive), cells(reports.Reproduced, reports.Reproduced)) {
		t.Error("a scenario with other verdicts is kept, or one with the same is not")
	}
}

func TestOnlyReleasesThatStartAreChosen(t *testing.T) {
	for axis, want := range map[string]string{"kubernetes": "1.20.1", "helm": "3.11.1"} {
		c := chooserFor("", nil)
		c.draft = &importer.Draft{Subjects: []string{axis}, Versions: map[string]string{axis: map[string]string{"kubernetes": "1.17.5", "helm": "3.9"}[axis]}}
		c.releases = func(context.Context, string) []version.Version {
			return version.ParseReleases(map[string][]string{"kubernetes": {"1.17.5", "1.18.8", "1.20.1", "1.21.2"}, "helm": {"3.9.4", "3.11.1", "3.12.0"}}[axis])
		}
		if said := c.chooseReported(t.Context()); fmt.Sprint(c.chosen[axis]) != "["+want+"]" || len(said) != 1 {
			t.Errorf("%s: got %v, and it says %q; want %s", axis, c.chosen, said, want)
		}
	}
}

func TestAReportWithNoVersion(t *testing.T) {
	// Each is the first choice, and then the older ones.
	for date, want := range map[string]string{
		"":           "[] [helm 3.16.2] [helm 3.12.0] []",
		"2024-10-02": "[3.16.0] [helm 3.12.0] []",
		"2019-01-01": "[] [helm 3.16.2] [helm 3.12.0] []",
	} {
		c := chooserFor("", nil)
		c.draft = &importer.Draft{Subjects: []string{"helm"}, Date: date}
		c.releases = func(context.Context, string) []version.Version {
			return version.ParseReleases([]string{"3.9.4", "3.11.1", "3.12.0", "3.16.0", "3.16.2", "3.18.0", "3.19.0", "4.0.0"})
		}
		c.chooseReported(t.Context())
		got := fmt.Sprint(c.chosen["helm"])
		for !strings.HasSuffix(got, " []") {
			got += " " + fmt.Sprint(c.goOlder(t.Context(), map[string]string{"helm": append(c.chosen["helm"], "3.19.0")[0]}))
		}
		if got != want {
			t.Errorf("%q: got %s; want %s", date, got, want)
		}
	}
}
