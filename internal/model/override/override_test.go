package override

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAStepClaimsWhatItChangesOrNames(t *testing.T) {
	const before = `{"spec":{"a":1},"status":{"phase":"Pending","conditions":[{"type":"Ready","status":"True"}]}}`
	for _, test := range []struct{ old, replacement, path, want string }{
		{"True", "False", "/status/conditions/0/status", "conditions/Ready"},
		{`{"type":"Ready","status":"True"}`, "", "/status/conditions/0", "conditions/Ready"},
		{`"True"}`, `"True"},{"type":"example.com/gate"}`, "/status/conditions/-", "conditions/example.com/gate"},
		{`"phase":"Pending",`, `"reason":"Evicted",`, "/status", "phase reason"},
		{"1", "2", "/spec/a", "/spec"},
		{"", "", "/status/phase", "phase"},
		{"", "", "/status/containerStatuses[name=a]/ready", "containerStatuses"},
		{"", "", "/status/conditions[type=Ready]/status", "conditions/Ready"},
		{"", "", "/metadata/labels/phase", ""},
	} {
		var was, is map[string]any
		if json.Unmarshal([]byte(before), &was) != nil || json.Unmarshal([]byte(strings.Replace(before, test.old, test.replacement, 1)), &is) != nil {
			t.Fatal("no JSON:", test)
		}
		if got := strings.Join(Fields(was, is, []string{test.path}), " "); got != test.want {
			t.Errorf("%s: %q; want %q", test.path, got, test.want)
		}
	}
}
