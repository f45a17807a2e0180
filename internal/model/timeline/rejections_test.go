package timeline

import (
	"fmt"
	"testing"
)

// refuse adds a line with the user agent that the harness has under its usual name.
func refuse(t *testing.T, to *Timeline, stage, verb, subresource, query string, code int) {
	t.Helper()
	event, isWrite, err := parseAuditLine(fmt.Appendf(nil, `{"stage":%q,"verb":%q,"requestURI":"/api/v1/x?%s","userAgent":"kuberepro/v0",`+
		`"objectRef":{"resource":"pods","namespace":"default","name":"web","subresource":%q},"responseStatus":{"code":%d}}`, stage, verb, query, subresource, code))
	if err != nil {
		t.Fatal(err)
	}
	if isWrite {
		to.Add(event)
	}
}

func TestWhichWritesAreRejections(t *testing.T) {
	const complete = "ResponseComplete"
	for name, test := range map[string]struct {
		stage, verb, subresource, query string
		code, want                      int
	}{
		"an eviction under a budget":     {complete, "create", "eviction", "", 429, 1},
		"an eviction under two":          {complete, "create", "eviction", "", 500, 1},
		"a deletion":                     {complete, "delete", "", "", 403, 1},
		"a conflict of a controller":     {complete, "update", "status", "fieldManager=shop", 409, 1},
		"a write whose handler panics":   {"Panic", "patch", "", "", 500, 1},
		"an accepted write":              {complete, "create", "eviction", "", 201, 0},
		"a dry run":                      {complete, "create", "", "dryRun=All", 422, 0},
		"a try that the harness repeats": {complete, "update", "", "fieldManager=kuberepro", 409, 0},
	} {
		var recorded Timeline
		refuse(t, &recorded, test.stage, test.verb, test.subresource, test.query, test.code)
		if got := recorded.Rejections("pods")["default"]; len(got) != test.want {
			t.Errorf("%s: got %+v; want %d", name, got, test.want)
		}
	}
}

func TestARetryLoopPushesOutOnlyItsOwnRefusals(t *testing.T) {
	var recorded Timeline
	refuse(t, &recorded, "ResponseComplete", "create", "", "", 422)
	for range 2 * maxRejections {
		refuse(t, &recorded, "ResponseComplete", "update", "status", "", 409)
	}
	refuse(t, &recorded, "ResponseComplete", "delete", "", "", 403)
	got := recorded.Rejections("pods")["default"]
	if len(got) != maxRejections+1 || got[0].Code != 422 || got[maxRejections].Code != 403 {
		t.Errorf("there are %d, from %+v to %+v", len(got), got[0], got[len(got)-1])
	}
}
