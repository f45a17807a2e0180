package probe

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/testkit/released"
)

func TestReleasedRecordsOpenWhole(t *testing.T) {
	released.Each(t, func(t *testing.T, release released.Release) {
		for _, file := range release.Stored(t, "probe/"+recordFile) {
			var read record
			if err := json.Unmarshal(released.Read(t, file), &read); err != nil {
				t.Fatal(err)
			}
			released.NothingLost(t, released.Read(t, file), read)
		}
	})
}

func TestResumingTriesAnUnconfirmedAlarmFirstAndTakesUpWhatWasAccepted(t *testing.T) {
	g := gomega.NewWithT(t)
	first := &Job{Out: t.TempDir(), record: record{FormatVersion: formatVersion, Inputs: "same", Left: []trial{{Family: longName}}, Findings: []finding{
		{Name: "known", State: confirmed}, {Name: "new", State: confirmed}, {Name: "late", State: unconfirmed, Again: &trial{Family: deletion}},
	}}}
	g.Expect(first.save()).To(gomega.Succeed())
	next := &Job{Out: first.Out, Resume: true, Accepted: t.TempDir(), Progress: func(string) {}, record: record{Inputs: "other"}}
	g.Expect(os.WriteFile(filepath.Join(next.Accepted, "known"), nil, 0o644)).To(gomega.Succeed())
	g.Expect(next.begin()).To(gomega.MatchError(gomega.ContainSubstring("from other samples")))
	next.record.Inputs = "same"
	g.Expect(next.begin()).To(gomega.Succeed())
	g.Expect(next.record.Findings).To(gomega.Equal([]finding{{Name: "known", State: accepted}, {Name: "new", State: confirmed}}))
	g.Expect(next.record.Left).To(gomega.Equal([]trial{{Family: longName}, {Family: deletion, Rank: -1}}))

	next.Resume = false
	g.Expect(next.begin()).To(gomega.Succeed())
	g.Expect(filepath.Glob(next.path("earlier-*", recordFile))).To(gomega.HaveLen(1))
}

func TestAProbeThatSawNothingIsNoCleanResult(t *testing.T) {
	for _, test := range []struct {
		name  string
		given record
		blind bool
	}{
		{"an empty shard", record{}, false},
		{"no time", record{Left: []trial{{}}}, true},
		{"only refusals and failures", record{Tried: []outcome{{SkipReason: "refused"}, {Failure: "broken"}}}, true},
		{"an alarm with no time", record{Tried: []outcome{{}}, Findings: []finding{{State: unconfirmed, Again: &trial{}}}}, true},
		{"an alarm that was refuted", record{Tried: []outcome{{}}, Findings: []finding{{State: unconfirmed}}}, false},
		{"one trial that ran", record{Tried: []outcome{{SkipReason: "refused"}, {}}, Left: []trial{{}}}, false},
	} {
		if err := test.given.checkCoverage(); (err != nil) != test.blind {
			t.Errorf("%s: got %v", test.name, err)
		}
	}
}
