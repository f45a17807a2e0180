package step

import (
	"strings"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/outcome"
)

func TestRequireWaitsAMinuteUnlessItIsToldOtherwise(t *testing.T) {
	for within, want := range map[string]time.Duration{"": time.Minute, ", within: 5s": 5 * time.Second} {
		step := mustBuild(t, "", `- require: {that: it exists, cel: "exists('Pod', 'web')"`+within+"}").Steps[0]
		if got := sends(t, step); got != `"exists('Pod', 'web')"` || step.Summary != "require: it exists" {
			t.Errorf("%+v sends %s", step, got)
		}
		if got := step.Require; got.Within != want || got.Place.Line != 8 {
			t.Errorf("got %+v; want %s, on line 8", got, want)
		}
	}
}

func TestRequireRefusesWhatIsNoCondition(t *testing.T) {
	wantRefused(t, "", map[string]string{
		"require: {that: it exists}":                     "require needs that",
		"require: {cel: 'true'}":                         "require needs that",
		"require: {that: a, cel: '1 + 1'}":               "must yield bool",
		"require: {that: a, cel: 'exits(1)'}":            "exits",
		"require: {that: a, cel: 'true', within: soon}":  `"soon" is not a duration`,
		"require: {that: a, cel: 'true', within: '-1s'}": `"-1s" is not a duration`,
	})
}

func TestALongWaitBesideTheControlIsHeldToTheSameLimit(t *testing.T) {
	c := &Cell{longWaits: []longWait{{requirement{That: "it is ready", Within: 5 * time.Second}, 12 * time.Second}}}
	if err := c.CheckWaits(3 * time.Second); err != nil {
		t.Errorf("within five times the pace: %v", err)
	}
	if err := c.CheckWaits(2 * time.Second); !outcome.IsUndecided(err) || !strings.Contains(err.Error(), "did not hold within 10s: it is ready") {
		t.Errorf("beyond it: %v", err)
	}
}
