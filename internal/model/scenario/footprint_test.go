package scenario

import (
	"strconv"
	"strings"
	"testing"
)

func TestALogIsReadWhereverItIsCalled(t *testing.T) {
	for condition, want := range map[string]bool{
		"true &&\nlogLines('kube-scheduler', 'a') != []": true,
		"true &&logLines('kube-scheduler', 'a') != []":   true,
		"exists('ConfigMap', 'x') && 'logLines(' != 'a'": false,
	} {
		s, err := load(strings.Replace(sample, `"!exists('ConfigMap', 'a')"`, strconv.Quote(condition), 1), sampleObjects)
		if err != nil {
			t.Fatal(err)
		}
		if got := s.Expansions[0].Script.ReadsLogs(); got != want {
			t.Errorf("%q reads a log: %t", condition, got)
		}
	}
}
