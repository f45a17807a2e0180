package conformance

import (
	"encoding/xml"
	"testing"

	"github.com/kuberepro/kuberepro/reports"
)

func TestAGroupPassesOnlyIfEveryRequirementWasSeenToBeMet(t *testing.T) {
	requirements := []reports.Requirement{{Group: "g", Scenario: "narrow"}, {Group: "g", Scenario: "wide"}}
	narrow := reports.Cell{Scenario: "narrow", Versions: map[string]string{"istio": "1"}, Outcome: reports.Absent}
	for outcome, want := range map[reports.Outcome]string{
		reports.Absent: Passed, reports.Reproduced: Failed, "": Partial,
		reports.Skipped: Partial, reports.Inconclusive: Partial, reports.Error: Partial, reports.Unavailable: Partial,
	} {
		results := reports.Results{Requirements: requirements, Cells: []reports.Cell{narrow}}
		if outcome != "" {
			results.Cells = append(results.Cells, reports.Cell{Scenario: "wide", Versions: map[string]string{"istio": "1", "kubeblocks": "2"}, Outcome: outcome})
		}
		report := Of(results)
		if len(report.Groups) != 1 || report.Result != want || xml.Unmarshal(report.badge(), &struct{}{}) != nil {
			t.Errorf("%q gave %+v; want %s", outcome, report, want)
		}
	}
	if report := Of(reports.Results{Requirements: requirements}); report.Result != Partial {
		t.Errorf("no results gave %s", report.Result)
	}
}

func TestTwoStacksAreComparedOnlyWhereBothHaveAVerdict(t *testing.T) {
	for second, want := range map[reports.Outcome]string{
		"":                 "",
		reports.Absent:     "\nNothing differs between the stacks, in the 1 requirements that have a verdict on each.\n",
		reports.Reproduced: "\nThe stacks differ in 1 of 1 requirements:\n  s/v passed on kubernetes 1.32.3, and failed on kubernetes 1.34.0\n",
		reports.Error:      "\nNot compared, for lack of a verdict on some stack: s/v.\n",
	} {
		results := reports.Results{Requirements: []reports.Requirement{{Group: "g", Scenario: "s", Variant: "v"}}}
		for release, outcome := range map[string]reports.Outcome{"1.32.3": reports.Absent, "1.34.0": second} {
			if outcome != "" {
				results.Cells = append(results.Cells, reports.Cell{Scenario: "s", Variant: "v", Versions: map[string]string{"istio": "1", "kubernetes": release}, Outcome: outcome})
			}
		}
		if got := Of(results).Differences(); got != want {
			t.Errorf("%q gave %q", second, got)
		}
	}
}
