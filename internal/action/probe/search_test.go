package probe

import (
	"slices"
	"testing"

	"github.com/onsi/gomega"
)

// searchWith runs every input trial of the sample against a stand-in for the cluster, and returns the trials that were reported.
func searchWith(t *testing.T, fails func(edits []string) bool) (s *search, reported []string) {
	t.Helper()
	s = thingSearch(t)
	s.baseline, s.narrowing = offline().baseline, map[string]*attempt{}
	s.onCandidate = func(t trial, _ *candidate) { reported = append(reported, t.String()) }
	s.queue, _ = s.inputTrials("", 1)
	for len(s.queue) > 0 {
		for _, next := range s.nextRound() {
			a := &attempt{search: s, trial: next}
			if _, edits := editsOf([]trial{next}); fails(edits) {
				a.err = &candidate{check: neverSettles, causes: []string{"never-settles pods"}, rising: "changes", sentence: "it loops"}
			}
			s.conclude(a)
		}
		s.reportUnsplit()
	}
	return s, reported
}

func TestACandidateIsNarrowedToItsEditAndHidesWhatLiesUnderIt(t *testing.T) {
	g := gomega.NewWithT(t)
	const culprit = `with spec.tls: {"issuer":"probe"}`
	s, reported := searchWith(t, func(edits []string) bool { return slices.Contains(edits, culprit) })
	g.Expect(reported).To(gomega.Equal([]string{culprit}))
	s.queue, _ = s.inputTrials("spec.tls.strict", 1)
	g.Expect(s.nextRound()).To(gomega.BeEmpty())
	g.Expect(s.tried).To(gomega.ContainElement(gomega.HaveField("SkipReason", "an alarm about spec.tls would hide it")))
}

func TestACandidateThatNeedsSeveralEditsIsReportedWithThem(t *testing.T) {
	trials, _ := thingSearch(t).inputTrials("", 1)
	together := trials[slices.IndexFunc(trials, func(t trial) bool { return t.size() > 1 })]
	_, reported := searchWith(t, func(edits []string) bool {
		return slices.Contains(edits, together.Edits[0].String()) && slices.Contains(edits, together.Edits[1].String())
	})
	gomega.NewWithT(t).Expect(reported).To(gomega.ConsistOf(joined(together.Edits[:2])))
}

func TestAFaultThatMissesIsTriedOnceMore(t *testing.T) {
	g := gomega.NewWithT(t)
	s := offline().search
	s.queue = s.faultTrials(trial{}, audit(operatorAccount, "services", "db", 1, "create"))[:1]
	rounds := 0
	for ; len(s.queue) > 0; rounds++ {
		s.conclude(&attempt{search: s, trial: s.nextRound()[0], err: errMissed})
	}
	g.Expect(rounds).To(gomega.Equal(2))
	g.Expect(s.tried).To(gomega.ConsistOf(gomega.HaveField("SkipReason", string(errMissed))))
}

func TestEachWriteOfTheOperatorMeetsItsFaultsOnceAndInRoundsOfTheirOwn(t *testing.T) {
	g := gomega.NewWithT(t)
	s := offline().search
	events := slices.Concat(audit(operatorAccount, "pods", "db-x7k2p", 1, "create"), audit(operatorAccount, "services", "db", 1, "no-op", "update"), audit(kubeAccount, "pods", "b", 1, "create"))
	s.queue = append(s.faultTrials(trial{}, events), trial{Family: longName})
	g.Expect(s.faultTrials(trial{}, events)).To(gomega.BeEmpty())
	g.Expect(s.nextRound()).To(gomega.Equal([]trial{{Family: longName}}))
	g.Expect(joined(s.queue)).To(gomega.Equal("with a crash after the create of pods, during the creation, with a lost reply to the create of pods, during the creation, " +
		"with a cache that lags from the create of pods, during the creation, with a crash after the 2nd update of services db, during the creation, " +
		"with a conflict on the 2nd update of services db, during the creation, with a cache that lags from the 2nd update of services db, during the creation"))
}

func TestShardsShareOutEveryTrialOnce(t *testing.T) {
	all, _ := thingSearch(t).inputTrials("", 1)
	var shared []trial
	for shard := range 3 {
		shared = append(shared, filter(all, (&Job{shard: shard + 1, shards: 3}).inShard)...)
	}
	gomega.NewWithT(t).Expect(shared).To(gomega.ConsistOf(all))
}
