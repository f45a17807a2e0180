package cell

import (
	"context"
	"os"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/reports"
)

func TestAnImageThatCannotBeHadNeverLooksLikeABug(t *testing.T) {
	t.Setenv("KUBEREPRO_CACHE", t.TempDir())
	t.Setenv("KUBEREPRO_SOURCES", "gomod")
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		t.Fatal(err)
	}
	const unknown, missing, aboutPulls = "redis:7", "registry.invalid/app:1", "reason == 'ImagePullBackOff'"
	for name, test := range map[string]struct {
		image, symptom string
		guest          *outcome.Command
		want           reports.Outcome
	}{
		"the scenario is about something else": {missing, "!ready", nil, reports.Unavailable},
		"the scenario is about that":           {missing, aboutPulls, nil, reports.Reproduced},
		"no registry has been asked":           {unknown, aboutPulls, nil, reports.Unavailable},
		"a command fails":                      {unknown, "", &outcome.Command{}, reports.Unavailable},
		"a command passes all the same":        {unknown, "", &outcome.Command{Passed: true}, reports.Passed},
	} {
		r := newRun(Spec{Script: &scenario.Script{Judge: scenario.Judge{Symptoms: []scenario.Condition{{CEL: test.symptom}}}}, Report: func(string) {}})
		r.Images = func(ctx context.Context, image string) (artifacts.Entry, error) {
			return store.Image(ctx, image, r.Report)
		}
		r.fail = func(err error) { r.result.Err = err }
		r.result.Symptom, r.result.Command = "broken", test.guest
		r.hosting.Store(test.guest != nil)
		_, err := r.pullImage(t.Context(), test.image)
		if r.checkImages(); err == nil || !r.result.Is(test.want) {
			t.Errorf("%s: got %v; want %s", name, r.result.Err, test.want)
		}
	}
}

func TestASymptomAfterASlowDownloadIsNoVerdict(t *testing.T) {
	firstStep := time.Now()
	for until, want := range map[time.Duration]reports.Outcome{-time.Second: reports.Reproduced, time.Second: reports.Inconclusive} {
		r := newRun(Spec{})
		r.pulls.slow = "redis:7"
		r.observer = &observe.Observer{}
		r.observer.FirstStep, r.pulls.slowUntil, r.result.Symptom = firstStep, firstStep.Add(until), "stalls"
		if r.checkImages(); !r.result.Is(want) || (r.result.Delayed != "") != (until > 0) {
			t.Errorf("a download that ended %s after the first step gave %v", until, r.result.Err)
		}
	}
}

func TestASymptomDuringADownloadIsNoVerdict(t *testing.T) {
	r := newRun(Spec{})
	r.observer, r.result.Symptom = &observe.Observer{}, "stalls"
	r.pulls.waiting.Store("redis:7", time.Now().Add(-time.Minute))
	if r.checkImages(); !r.result.Is(reports.Inconclusive) || r.result.Delayed != "redis:7" {
		t.Errorf("got %v", r.result.Err)
	}
}
