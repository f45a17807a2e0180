package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/client-go/rest"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/kind"
	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// chainsaw asks the question of job-suspended-zero, with its control, on one kind cluster.
func (b *bench) chainsaw(ctx context.Context) error {
	spec, err := cachedSpec(ctx)
	dir, other := b.caseDir("chainsaw")
	err = errors.Join(err, other)
	if err != nil {
		return err
	}
	rival, err := timeUse(ctx, spec, viaBackend(kind.New()), func(ctx context.Context, spec clusters.Spec, _ *rest.Config) error {
		output, err := process.Output(ctx, dir, []string{"KUBECONFIG=" + filepath.Join(spec.Dir, "admin.kubeconfig")}, filepath.Join(b.tools, "chainsaw"), "test", "--skip-delete")
		if err != nil || !bytes.Contains(output, []byte("Passed  tests 1")) {
			return errors.Join(fmt.Errorf("its test did not pass:\n%s", output), err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	_, own, err := b.run(ctx, "job", "job-suspended-zero")
	if err == nil {
		b.compare("a Kubernetes-only verdict", own, "Chainsaw on kind", rival, 1)
	}
	return err
}

// matrix runs one cell at a time on kind. It removes the copies first, so that they are made on the way.
func (b *bench) matrix(ctx context.Context) error {
	store, err := artifacts.Open(os.Getenv)
	if err != nil {
		return err
	}
	if _, err := store.Copies().Prune(ctx, kind.New().(copies.Backend), time.Now()); err != nil {
		return err
	}
	_, embedded, err := b.run(ctx, "matrix")
	if err != nil {
		return err
	}
	own, onKind, err := b.run(ctx, "matrix-on-kind", "--backend=kind", "--parallel=1")
	if err != nil {
		return err
	}
	released, rival, err := b.asReleased().run(ctx, "matrix-as-released", "--backend=kind", "--parallel=1")
	if err != nil || len(own.Cells) != len(released.Cells) {
		return cmp.Or(err, fmt.Errorf("the matrix has %d cells, and that of the release %d", len(own.Cells), len(released.Cells)))
	}
	b.compare("the packages matrix on kind", onKind, b.releaseOnKind(), rival, 1.8)
	b.compare("the embedded packages matrix", embedded, b.releaseOnKind(), rival, 12)
	return nil
}

func (b *bench) releaseOnKind() string { return filepath.Base(b.release) + " on kind," }

// bug is one variant that reproduces.
type bug struct{ scenario, variant string }

var threeBugs = []bug{{"istio-pod-recreation", "classic"}, {"terraform-two-apply", "patch-workaround"}, {"redis-loadbalancer-stall", "fix-reverted"}}

func (b bug) flags() []string {
	return []string{"--variant=" + b.variant, "--with=provider-kubernetes=2.27.0"}
}

// bugs takes a verdict on each of the two bugs that need operators. The ways take turns, since the machine's speed drifts.
func (b *bench) bugs(ctx context.Context) error {
	for _, bug := range []bug{threeBugs[0], threeBugs[2]} {
		var failure error
		verdict := func(by *bench, backend string) time.Duration {
			_, took, err := by.run(ctx, bug.scenario+"-"+backend+"-"+filepath.Base(filepath.Dir(by.binary)), append(bug.flags(), bug.scenario, "--backend="+backend)...)
			failure = cmp.Or(failure, err)
			return took
		}
		verdict(b, "kind") // This one makes the copy.
		var copied, embedded, rival []time.Duration
		for range rounds {
			copied = append(copied, verdict(b, "kind"))
			embedded = append(embedded, verdict(b, "embedded"))
			rival = append(rival, verdict(b.asReleased(), "kind"))
			if failure != nil {
				return failure
			}
		}
		log.Println(bug.scenario, "from a copy", copied, "embedded", embedded, "as released", rival)
		b.compare("one verdict on kind: "+bug.scenario, median(copied), b.releaseOnKind(), median(rival), 2)
		b.compare("one embedded verdict: "+bug.scenario, median(embedded), b.releaseOnKind(), median(rival), 5)
	}
	return nil
}

// latency counts from the request that makes a pod Running to the decision.
func (b *bench) latency(ctx context.Context) error {
	dir, err := b.caseDir("latency")
	if err != nil {
		return err
	}
	results, _, err := b.run(ctx, "latency", dir, "--repeat=5", "--parallel=1")
	var worst time.Duration
	for _, cell := range results.Cells {
		events, err := b.timelineOf("latency", cell)
		steps, _ := timeline.Scenario(events)
		started := slices.IndexFunc(steps, func(e *timeline.Event) bool {
			return e.Resource == "pods" && e.Subresource == "status" && e.Actor == "simulated-node"
		})
		if err != nil || started < 0 {
			return cmp.Or(err, errors.New("the timeline does not show the pod start"))
		}
		worst = max(worst, steps[len(steps)-1].Time.Sub(steps[started].Time))
	}
	if err == nil {
		b.add("from the deciding event to the verdict", fmt.Sprint(worst.Milliseconds(), " ms"), "", "the worst of 5", "250 ms", worst < 250*time.Millisecond)
	}
	return err
}
