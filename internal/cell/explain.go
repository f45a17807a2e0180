package cell

import (
	"context"
	"os"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/evidence/explain"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/reports"
)

// explain runs after the verdict and cannot change it. What cannot be read only makes the explanation shorter.
func (r *run) explain(ctx context.Context) {
	evidence := r.evidence(ctx)
	if len(evidence.Events) == 0 {
		return
	}
	r.detail.Steps, r.detail.Lanes, r.detail.Objects = evidence.Drawing()
	r.detail.MostRecreations, r.detail.MostNoopWrites = r.observer.Churn().Recreations, r.observer.Churn().NoOpWrites
	r.detail.Findings = evidence.Findings()
	if (r.result.Is(reports.Reproduced) || r.result.Command != nil) && len(r.detail.Findings) > 0 && r.detail.Findings[0].Rule != explain.Crash {
		r.detail.Seen = r.result.Evidence
		r.result.Evidence += "\nIn the timeline, " + r.detail.Findings[0].Sentence
	}
}

func (r *run) saveDetail() error {
	r.detail.Title, r.detail.Requirement, r.detail.Logs = r.Title, r.Requirement, r.logTails()
	return r.detail.Write(r.EvidenceDir)
}

func (r *run) evidence(ctx context.Context) explain.Evidence {
	evidence := explain.Evidence{Examined: r.observer.Examined, Plans: r.steps.Plans, ExaminesAll: r.Guest != nil, InjectedNames: r.Script.Programs.InjectedNames()}
	evidence.Healthy, evidence.Seen, evidence.Crashes = r.result.Healthy, r.result.Evidence, r.crashes
	evidence.Events, evidence.SetUp = timeline.Scenario(explain.CreditTerraform(r.observer.Events()))
	if r.Control != nil {
		control, _ := timeline.Read(filepath.Join(r.Control.Dir, timelineFile))
		steps, setUp := timeline.Scenario(explain.CreditTerraform(control))
		evidence.Control, evidence.SetUp = steps, append(evidence.SetUp, setUp...)
	}
	if r.observer.Audited() {
		evidence.Writes = func(key timeline.Key) []timeline.Write {
			writes, _ := timeline.ReadWrites(r.cluster.Access().AuditLog, key)
			return writes
		}
	}
	if r.Control != nil {
		evidence.ControlObject = func(key timeline.Key) map[string]any {
			writes, _ := timeline.ReadWrites(filepath.Join(r.Control.Dir, "logs", "audit.log"), key)
			if len(writes) == 0 {
				return nil
			}
			return writes[len(writes)-1].Stored
		}
	}
	evidence.Live = func(kind, namespace, name string) map[string]any {
		ref, err := r.client.Ref(kind, namespace+"/"+name)
		if err != nil {
			return nil
		}
		object, err := r.client.At(ref).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return nil
		}
		return object.Object
	}
	return evidence
}

func (r *run) logTails() []detail.Log {
	var verdict time.Time
	if r.observer != nil {
		for _, event := range r.observer.Events() {
			if event.Milestone == timeline.Decided {
				verdict = event.Time
			}
		}
	}
	var logs []detail.Log
	for _, name := range detail.LogNames(r.logs) {
		path := filepath.Join(r.logs, name)
		if log := (detail.Log{Name: name, Tail: process.WholeLinesAtEnd(path)}); log.Tail != "" {
			content, _ := os.ReadFile(path) // Its end has just been read.
			log.Measure(string(content), verdict)
			logs = append(logs, log)
		}
	}
	return logs
}
