package triage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/action/importer"
	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/reports"
)

// saw is a cell of a draft on a release of Helm.
func saw(release, symptom, evidence string) reports.Cell {
	draft := scenario.Draft{Reported: []string{importer.QuotedError}}
	return reports.Cell{Versions: map[string]string{"helm": release}, Outcome: reports.Inconclusive, Reason: draft.Withhold(symptom, evidence).Error()}
}

func TestOnlyALaterSuccessMakesAnErrorABug(t *testing.T) {
	first := saw("3.15.0", importer.QuotedError, "no")
	for name, c := range map[string]struct {
		others []reports.Cell
		want   bool
	}{
		"it succeeds later":    {[]reports.Cell{saw("3.19.0", "", "")}, true},
		"the same error":       {[]reports.Cell{saw("3.19.0", importer.QuotedError, "no")}, false},
		"another wording":      {[]reports.Cell{saw("3.19.0", "other-error", "nay")}, false},
		"it succeeded before":  {[]reports.Cell{saw("3.12.0", "", "")}, false},
		"it comes back":        {[]reports.Cell{saw("3.17.0", "", ""), saw("3.19.0", importer.QuotedError, "no")}, false},
		"it needs a real node": {[]reports.Cell{{Versions: map[string]string{"helm": "3.19.0"}, Outcome: reports.Inconclusive, Reason: saw("", "", "").Reason, RealNode: "a probe"}}, false},
		"the cell broke":       {[]reports.Cell{{Versions: map[string]string{"helm": "3.19.0"}, Outcome: reports.Inconclusive, Reason: "etcd died"}}, false},
	} {
		if got := succeedsLater(append(c.others, first), first) != nil; got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTheReportsTextStaysTextInTheReply(t *testing.T) {
	j := Job{draft: &importer.Draft{Gaps: []string{"<img src=x> [a](b)"}}, cells: []reports.Cell{saw("3.15.0", importer.QuotedError, "a | b\n# c")}}
	first, rest, _ := strings.Cut(j.reply(j.answer(nil, false)), "\n")
	if first != "    a | b # c" || strings.Contains(rest, "[a](b)") || strings.Contains(rest, " <img") || strings.Contains(rest, "a | b") || !strings.Contains(rest, "img src") {
		t.Error(first, rest)
	}
}

func TestAReplyAfterAFailureOrAnInterrupt(t *testing.T) {
	t.Setenv("KUBEREPRO_CACHE", t.TempDir())
	t.Setenv("KUBEREPRO_SOURCES", "gomod")
	report := filepath.Join(t.TempDir(), "report.md")
	if err := os.WriteFile(report, []byte("```\nkubectl create cm a -n gone\n```\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	for want, c := range map[string]struct {
		cell      reports.Cell
		err       error
		interrupt bool
	}{
		"could not get an answer":   {cell: reports.Cell{Outcome: reports.Error, Reason: "etcd died"}},
		"stopped early: no space":   {err: errors.New("no space left")},
		"interrupted before":        {err: context.Canceled, interrupt: true},
		"kuberepro reproduced this": {cell: reports.Cell{Outcome: reports.Reproduced, Symptom: scenario.Panic}, err: context.Canceled, interrupt: true},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		j := Job{
			Report: report, Out: filepath.Join(t.TempDir(), "out"), Gate: &trust.Gate{}, Say: func(string) {},
			Selection: plan.Selection{Profile: "packages", Backend: "embedded", With: []string{"kubectl=1.32.3"}},
			RunPlan: func(*plan.Plan, string) (reports.Results, error) {
				if c.interrupt {
					cancel()
				}
				return reports.Results{Cells: []reports.Cell{c.cell}}, c.err
			},
		}
		_, err := j.Run(ctx)
		cancel()
		reply, _ := os.ReadFile(j.path(replyFile))
		if !errors.Is(err, c.err) || !strings.Contains(string(reply), want) || strings.Contains(string(reply), "?\n") {
			t.Errorf("want %q, and no question; got %v and:\n%s", want, err, reply)
		}
	}
}
