package judge

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// play reads one character of each series a second: "." is false, "e" an error, "u" unreadable, and a digit true with that count.
func play(rules scenario.Judge, pace time.Duration, healthy, symptom string, countsIfGone, shared bool, awaitedUntil int) string {
	rules.Healthy.Name, rules.Symptoms[0].Name = "healthy", "bug"
	start := time.Unix(1000, 0)
	judging := New(rules, pace, start, start)
	if countsIfGone {
		judging.CountTransient("bug")
	}
	if shared {
		judging.AllowForControl("bug")
	}
	for second := 0; ; second++ {
		awaited := func() string { return map[bool]string{true: "the pod is starting"}[second < awaitedUntil] }
		now := start.Add(time.Duration(second) * time.Second)
		read := func(series string) Reading {
			switch mark := series[min(second, len(series)-1)]; mark {
			case '.':
				return Reading{}
			case 'e':
				return Reading{Err: errors.New("no such key")}
			case 'u':
				return Reading{Err: errors.New("no such kind"), Unreadable: true}
			default:
				return Reading{True: true, Count: int64(mark)}
			}
		}
		decision, decided := judging.Decide(Sample{Time: now, Readings: []Reading{read(healthy), read(symptom)}, Awaited: awaited})
		if seen := judging.Matches(); decided && len(seen) > 0 {
			return fmt.Sprintf("%s at %d after %v", decision.Condition.Name, second, seen)
		} else if decided {
			return fmt.Sprintf("%s at %d", decision.Condition.Name, second)
		}
		if judging.Expired(now) {
			return judging.Undecided()
		}
	}
}

func TestDecisions(t *testing.T) {
	for _, test := range []struct {
		name, healthy, symptom string
		hold, pace             time.Duration
		rising, want           string
		countsIfGone, shared   bool
		awaitedUntil           int
	}{
		{name: "no hold ends at once", healthy: "..1", symptom: ".", pace: 1, want: "healthy at 2"},
		{name: "health counts no sooner than the control's did", healthy: "..1", symptom: ".", pace: 4, want: "healthy at 4"},
		{name: "so a symptom that comes by then is seen", healthy: "111.", symptom: "...1", pace: 4, want: "bug at 6"},
		{name: "a state of the control counts ten seconds after its pace", healthy: ".", symptom: "1", hold: 3, pace: 2, shared: true, want: "bug at 12"},
		{name: "even if that is past the deadline", healthy: ".", symptom: "1", hold: 1, pace: 2, shared: true, want: "bug at 12"},
		{name: "if it goes before, it has outlasted its hold", healthy: "......1", symptom: "111111.", hold: 3, pace: 2, shared: true, want: "healthy at 9 after [{bug 6s false true}]"},
		{name: "and that is the same at a slower pace", healthy: "......1", symptom: "111111.", hold: 3, pace: 6, shared: true, want: "healthy at 15 after [{bug 6s false true}]"},
		{name: "unless it was shorter", healthy: "..1", symptom: "11.", hold: 3, pace: 2, shared: true, want: "healthy at 5 after [{bug 2s false false}]"},
		{name: "a slow control may pass through a symptom", healthy: ".....1", symptom: "11111.", hold: 3, shared: true, want: "healthy at 8"},
		{name: "but not through one with no hold", healthy: ".....1", symptom: "11111.", shared: true, want: "bug at 0"},
		{name: "nor through a loop", healthy: ".", symptom: "123334", hold: 2, rising: "n", shared: true, want: "bug at 5"},
		{name: "a hold is waited out", healthy: ".", symptom: ".1", hold: 3, want: "bug at 4"},
		{name: "a gap restarts the hold", healthy: ".", symptom: "111.1", hold: 3, want: "bug at 7"},
		{name: "an error restarts the hold", healthy: "11e1", symptom: ".", hold: 3, want: "healthy at 6"},
		{name: "slow health passes for a stall on a fast machine", healthy: ".....1", symptom: "11111.", hold: 3, want: "bug at 3"},
		{name: "but not when the control was slow too", healthy: ".....1", symptom: "11111.", hold: 3, pace: 4, want: "healthy at 11"},
		{name: "a loop must go on after the hold", healthy: ".", symptom: "123334", hold: 2, rising: "n", want: "bug at 5"},
		{name: "a loop that stops is none", healthy: ".", symptom: "123", hold: 2, rising: "n", want: "its count stopped rising"},
		{name: "no symptom is not health", healthy: ".", symptom: ".", want: "healthy: never true; bug: never true"},
		{name: "errors are neither", healthy: "e", symptom: "e", want: "healthy: no such key"},
		{name: "an unreadable symptom leaves health unproven", healthy: "1", symptom: "u", want: "bug cannot be evaluated: no such kind"},
		{name: "a state that the control passed through is no symptom", healthy: "..1", symptom: "11.", pace: 2, want: "healthy at 2"},
		{name: "both at once are neither", healthy: "1", symptom: "1", want: "both seen"},
		{name: "health waits for the cluster", healthy: "1", symptom: ".", awaitedUntil: 3, want: "healthy at 3"},
		{name: "so that an old status does not pass", healthy: "11.", symptom: "..1", awaitedUntil: 3, want: "bug at 2"},
		{name: "a cluster that never answers gives no verdict", healthy: "1", symptom: ".", awaitedUntil: 99, want: "since the pod is starting"},
		{name: "a symptom that goes counts if the control lacks it", healthy: "..1", symptom: "11.", pace: 2, countsIfGone: true, want: "bug at 2"},
		{name: "also while health is left over", healthy: "1", symptom: "11.", pace: 2, countsIfGone: true, want: "bug at 2"},
		{name: "and when health never comes", healthy: ".", symptom: "11.", pace: 2, countsIfGone: true, want: "bug at 10"},
		{name: "but not before its own hold", healthy: "..1", symptom: "11.", hold: 2, pace: 1, countsIfGone: true, want: "healthy at 4 after [{bug 2s false false}]"},
		{name: "nor if it is a loop that stops", healthy: "..1", symptom: "12.", pace: 9, rising: "n", countsIfGone: true, want: "healthy at 9"},
		{name: "one look at it leaves a doubt", healthy: ".1", symptom: "1.", pace: 9, countsIfGone: true, want: "healthy at 9 after [{bug 1s true false}]"},
	} {
		t.Run(test.name, func(t *testing.T) {
			hold := test.hold * time.Second
			rules := scenario.Judge{Within: 10 * time.Second, Healthy: scenario.Condition{Hold: hold}, Symptoms: []scenario.Condition{{Hold: hold, Rising: test.rising}}}
			if got := play(rules, test.pace*time.Second, test.healthy, test.symptom, test.countsIfGone, test.shared, test.awaitedUntil); !strings.Contains(got, test.want) {
				t.Errorf("got %q; want %q", got, test.want)
			}
		})
	}
}
