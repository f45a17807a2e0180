package probe

import "testing"

func TestAProbeThatSawNothingIsNoCleanResult(t *testing.T) {
	for _, test := range []struct {
		name  string
		given record
		blind bool
	}{
		{"an empty shard", record{}, false},
		{"no time", record{Left: []trial{{}}}, true},
		{"only refusals and failures", record{Tried: []outcome{{SkipReason: "refused"}, {Failure: "broken"}}}, true},
		{"one trial that ran", record{Tried: []outcome{{SkipReason: "refused"}, {}}, Left: []trial{{}}}, false},
	} {
		if err := test.given.checkCoverage(); (err != nil) != test.blind {
			t.Errorf("%s: got %v", test.name, err)
		}
	}
}
