package scenario

import (
	"strings"
	"testing"
)

func TestWhichSymptomsReproduceADraft(t *testing.T) {
	draft := &Draft{Reported: []string{"quoted-error", "known"}, Confirmed: []string{"known"}, Gaps: []string{"line 7 was left out"}}
	for symptom, want := range map[string]string{
		Panic: "", RecreationLoop: "", WriteLoop: "", PlanNeverEmpty: "", "known": "",
		"quoted-error": "confirmed: [quoted-error]", "other": "not a symptom that the report describes", "": "no symptom was seen",
	} {
		err := draft.Withhold(symptom, "it said no")
		if err == nil || want == "" {
			if (err == nil) != (want == "") {
				t.Errorf("%q: got %v; want %q", symptom, err, want)
			}
			continue
		}
		seen, evidence, is := Withheld(err.Error())
		if !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "line 7") || !is || seen != symptom || symptom != "" && evidence != "it said no" {
			t.Errorf("%q: %v is read as %q, %q, %v", symptom, err, seen, evidence, is)
		}
	}
	if _, _, is := Withheld("etcd died"); is {
		t.Error("any reason is taken for a draft's")
	}
}
