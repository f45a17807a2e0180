package observe

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func auditLine(verb, resource, name string, code int) string {
	return fmt.Sprintf(`{"stage":"ResponseComplete","verb":%q,"objectRef":{"resource":%q,"namespace":"default","name":%q},"responseStatus":{"code":%d}}`+"\n",
		verb, resource, name, code)
}

func TestTheTimelineGetsWritesButNeitherMarkersNorChatter(t *testing.T) {
	log := filepath.Join(t.TempDir(), "audit.log")
	lines := auditLine("create", "pods", "web", 201) + auditLine("create", "events", "web.1", 201) + auditLine("delete", "configmaps", "kuberepro-audit-marker-0", 404)
	if err := os.WriteFile(log, []byte(lines), 0o600); err != nil {
		t.Fatal(err)
	}
	o := observe(t, log)
	if err := o.Sync(t.Context()); err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, event := range o.Events() {
		names = append(names, event.Name)
	}
	if !slices.Equal(names, []string{"web"}) || len(o.Changed()) != 1 {
		t.Errorf("the timeline holds %v, and %d changes were signalled", names, len(o.Changed()))
	}
	if err := os.Truncate(log, 0); err != nil {
		t.Fatal(err)
	}
	if err := o.CatchUp(); err == nil || err.Error() != "the audit log was cut short" {
		t.Errorf("a log with a gap gave %v", err)
	}
}

func TestARefusedEventIsARejectionAndStaysOutOfTheTimeline(t *testing.T) {
	log := filepath.Join(t.TempDir(), "audit.log")
	if err := os.WriteFile(log, []byte(auditLine("create", "events", "web.1", 403)+auditLine("create", "events", "web.2", 201)), 0o600); err != nil {
		t.Fatal(err)
	}
	o := observe(t, log)
	if err := o.CatchUp(); err != nil {
		t.Fatal(err)
	}
	if got := o.Rejections("events")["default"]; len(got) != 1 || got[0].Name != "web.1" || len(o.Events()) > 0 {
		t.Errorf("the rejections are %+v, and the timeline has %d events", got, len(o.Events()))
	}
}
