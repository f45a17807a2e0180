package cell

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/reports"
)

// backend is a function that stands for Start.
type backend func(context.Context, clusters.Spec) (clusters.Cluster, error)

func (backend) Info() clusters.Info { return clusters.Info{Name: "broken"} }

func (b backend) Start(ctx context.Context, spec clusters.Spec) (clusters.Cluster, error) {
	return b(ctx, spec)
}

// panickingCluster can only be stopped.
type panickingCluster struct{ stop func() error }

func (panickingCluster) Access() clusters.Access      { panic("no access") }
func (panickingCluster) Check(context.Context) error  { panic("no check") }
func (c panickingCluster) Stop(context.Context) error { return c.stop() }

func specOn(t *testing.T, start backend) Spec {
	t.Helper()
	return Spec{Script: &scenario.Script{}, Title: "A sample", Backend: start, EvidenceDir: t.TempDir(), Report: func(string) {}}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func wantError(t *testing.T, result Result, start string) {
	t.Helper()
	if got, _, reason := result.Outcome(); got != reports.Error || !strings.HasPrefix(reason, start) {
		t.Errorf("the cell is %s: %s; want an error that starts with %q", got, reason, start)
	}
}

func TestABackendThatDoesNotStartLeavesAnErrorAndItsEvidence(t *testing.T) {
	for reason, fail := range map[string]func(clusters.Spec) error{
		"starting the cluster: no room":                     func(clusters.Spec) error { return errors.New("no room") },
		"kuberepro itself failed; please report this: oops": func(clusters.Spec) error { panic("oops") },
		"etcd died": func(spec clusters.Spec) error {
			spec.OnFailure(errors.New("etcd died"))
			return errors.New("connection refused")
		},
	} {
		var private string
		spec := specOn(t, func(_ context.Context, asked clusters.Spec) (clusters.Cluster, error) {
			private = asked.Dir
			return nil, fail(asked)
		})
		spec.Keep = true
		result := Run(t.Context(), spec)
		wantError(t, result, reason)
		if private == "" || exists(private) || result.Release != nil || result.CleanUpErr != nil {
			t.Errorf("%s: the folder %q or the cluster was kept: %+v", reason, private, result)
		}
		if saved, err := detail.Read(spec.EvidenceDir); err != nil || saved == nil || saved.Title != "A sample" {
			t.Errorf("%s: the evidence holds %+v, %v", reason, saved, err)
		}
	}
}

func TestAfterAPanicTheClusterIsStoppedAndThenItsFolderRemoved(t *testing.T) {
	var private string
	var folderAtStop []bool
	result := Run(t.Context(), specOn(t, func(_ context.Context, asked clusters.Spec) (clusters.Cluster, error) {
		private = asked.Dir
		return panickingCluster{stop: func() error {
			folderAtStop = append(folderAtStop, exists(private))
			return nil
		}}, nil
	}))
	wantError(t, result, "kuberepro itself failed; please report this: no access")
	if !slices.Equal(folderAtStop, []bool{true}) || exists(private) {
		t.Errorf("the folder was there at each stop: %v, and at the end: %t", folderAtStop, exists(private))
	}
}

func TestAClusterThatCannotBeStoppedIsReportedWithWhatCameBefore(t *testing.T) {
	stuck := errors.New("it is stuck")
	result := Run(t.Context(), specOn(t, func(context.Context, clusters.Spec) (clusters.Cluster, error) {
		return panickingCluster{stop: func() error { return stuck }}, nil
	}))
	wantError(t, result, "cleaning up failed: it is stuck (before that the cell was error: kuberepro itself failed")
	if !errors.Is(result.CleanUpErr, stuck) {
		t.Errorf("the clean-up gave %v", result.CleanUpErr)
	}
}

func TestAnInterruptionReachesTheBackendAndIsTheReason(t *testing.T) {
	ctx, interrupt := context.WithCancelCause(t.Context())
	defer interrupt(nil)
	result := Run(ctx, specOn(t, func(ctx context.Context, _ clusters.Spec) (clusters.Cluster, error) {
		interrupt(errors.New("interrupted"))
		<-ctx.Done()
		return nil, ctx.Err()
	}))
	wantError(t, result, "interrupted")
}

func TestCleanUpsRunBackwardsAndOutlastEachOthersFailures(t *testing.T) {
	r := newRun(Spec{})
	r.fail = func(error) {}
	var order []int
	for i, end := range []func() error{
		func() error { return nil },
		func() error { return errors.New("the second failed") },
		func() error { panic("the third panicked") },
	} {
		r.onCleanUp(func(context.Context) error {
			order = append(order, i)
			return end()
		})
	}
	err := r.cleanUp(t.Context())
	if !slices.Equal(order, []int{2, 1, 0}) {
		t.Errorf("they ran in the order %v", order)
	}
	if err == nil || !strings.Contains(err.Error(), "the second failed") || !strings.Contains(err.Error(), "the third panicked") {
		t.Errorf("got %v", err)
	}
}

func TestACellNoticesThatAnyOfItsProgramsWasReplaced(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "entry.json"), []byte(`{"digest": "new"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	same := map[string]artifacts.Entry{"shop": {Name: "shop", Version: "2.0.0", Digest: "new", Dir: dir}}
	replaced := map[string]artifacts.Entry{"shop": {Name: "shop", Version: "1.0.0", Digest: "old", Dir: dir}}
	if err := newRun(Spec{Programs: same, Earlier: same}).checkPrograms(t.Context()); err != nil {
		t.Error(err)
	}
	for _, spec := range []Spec{{Programs: replaced}, {Programs: same, Earlier: replaced}} {
		if err := newRun(spec).checkPrograms(t.Context()); err == nil || !strings.Contains(err.Error(), "shop 1.0.0 was replaced") {
			t.Errorf("%v, after %v: got %v", spec.Programs, spec.Earlier, err)
		}
	}
}

func TestAVariantCanBeCalledOffBeforeItHasACluster(t *testing.T) {
	ctx, callOff := context.WithCancelCause(t.Context())
	defer callOff(nil)
	result := Run(ctx, specOn(t, func(ctx context.Context, _ clusters.Spec) (clusters.Cluster, error) {
		callOff(outcome.ControlObstacle(reports.Cell{Outcome: reports.Error}))
		<-ctx.Done()
		return nil, context.Cause(ctx)
	}))
	if !result.Is(reports.Inconclusive) || result.CleanUpErr != nil {
		t.Errorf("got %+v", result)
	}
}
