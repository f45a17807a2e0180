package copies

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/sys/memo"
)

// fakeBackend numbers its copies from 1.
type fakeBackend struct {
	mu      sync.Mutex
	made    int
	damaged []string
	// cannotMake is the error of each attempt.
	cannotMake   error
	removeBefore time.Time
}

func (b *fakeBackend) MakeCopy(ctx context.Context, _ clusters.Spec, _ Copy, fill func(context.Context, clusters.Cluster) error) ([]byte, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.made++
	return fmt.Append(nil, b.made), errors.Join(b.cannotMake, fill(ctx, nil), ctx.Err())
}

func (b *fakeBackend) StartCopy(_ context.Context, _ clusters.Spec, saved []byte) (clusters.Cluster, error) {
	if slices.Contains(b.damaged, string(saved)) {
		return nil, errors.New("damaged")
	}
	return struct{ clusters.Cluster }{}, nil
}

func (b *fakeBackend) Copies(_ context.Context, _ string, removeBefore time.Time) (kept, removed []Copy, _ error) {
	b.removeBefore = removeBefore
	return []Copy{{ID: "kept"}}, []Copy{{ID: "removed"}}, nil
}

func wanting(notes string) Wanted {
	return Wanted{
		Key: memo.KeyOf("a set-up"), Report: func(string) {},
		Fill:    func(context.Context, clusters.Cluster) ([]byte, error) { return []byte(notes), nil },
		Current: func(stored []byte) bool { return string(stored) == notes },
	}
}

func TestACopyIsMadeAgainOnlyWhenItIsOfNoUse(t *testing.T) {
	for name, row := range map[string]struct {
		spoil func(*Records, *fakeBackend)
		notes string
		made  int
	}{
		"a good one":  {func(*Records, *fakeBackend) {}, "notes", 1},
		"damaged":     {func(_ *Records, b *fakeBackend) { b.damaged = []string{"1"} }, "notes", 2},
		"other notes": {func(*Records, *fakeBackend) {}, "others", 2},
		"outdated": {func(r *Records, _ *fakeBackend) {
			r.put(wanting(""), record{Made: time.Now().Add(-MaxAge), Saved: []byte("1"), Notes: []byte("notes")})
		}, "notes", 2},
		"a damaged record": {func(r *Records, _ *fakeBackend) {
			files, _ := filepath.Glob(r.Dir + "/v1/*")
			_ = os.Truncate(files[0], 40)
		}, "notes", 2},
	} {
		t.Run(name, func(t *testing.T) {
			g, records, backend := gomega.NewWithT(t), &Records{Dir: t.TempDir()}, &fakeBackend{}
			g.Expect(records.Start(t.Context(), backend, clusters.Spec{}, wanting("notes"))).Error().NotTo(gomega.HaveOccurred())
			row.spoil(records, backend)
			var cells sync.WaitGroup
			for range 3 {
				cells.Go(func() {
					if _, notes, err := records.Start(t.Context(), backend, clusters.Spec{}, wanting(row.notes)); err != nil || string(notes) != row.notes {
						t.Errorf("got the notes %q and %v", notes, err)
					}
				})
			}
			cells.Wait()
			g.Expect(backend.made).To(gomega.Equal(row.made))
		})
	}
}

func TestASetUpThatCannotBeCopiedIsTriedTwice(t *testing.T) {
	for cause, backend := range map[string]*fakeBackend{"no room": {cannotMake: errors.New("no room")}, "damaged": {damaged: []string{"1", "2"}}} {
		g, records := gomega.NewWithT(t), &Records{Dir: t.TempDir()}
		for range 3 {
			g.Expect(records.Start(t.Context(), backend, clusters.Spec{}, wanting("notes"))).Error().To(gomega.MatchError(cause))
		}
		g.Expect(backend.made).To(gomega.Equal(2))
	}
}

func TestOneFailureDoesNotCostTheCopy(t *testing.T) {
	g, records := gomega.NewWithT(t), &Records{Dir: t.TempDir()}
	g.Expect(records.Start(t.Context(), &fakeBackend{cannotMake: errors.New("busy")}, clusters.Spec{}, wanting("notes"))).Error().To(gomega.HaveOccurred())
	g.Expect(records.Start(t.Context(), &fakeBackend{}, clusters.Spec{}, wanting("notes"))).Error().NotTo(gomega.HaveOccurred())
}

func TestAnInterruptionIsNotRemembered(t *testing.T) {
	g, records, backend := gomega.NewWithT(t), &Records{Dir: t.TempDir()}, &fakeBackend{}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(records.Start(ended, backend, clusters.Spec{}, wanting("notes"))).Error().To(gomega.MatchError(context.Canceled))
	g.Expect(records.Start(t.Context(), backend, clusters.Spec{}, wanting("notes"))).Error().NotTo(gomega.HaveOccurred())
}

func TestOnlyACacheThatHasMadeCopiesAsksTheBackend(t *testing.T) {
	g, backend := gomega.NewWithT(t), &fakeBackend{}
	unused, used := &Records{Dir: filepath.Join(t.TempDir(), "copies")}, &Records{Dir: t.TempDir()}
	g.Expect(unused.List(t.Context(), backend)).To(gomega.BeEmpty())
	g.Expect(unused.Prune(t.Context(), backend, time.Now())).To(gomega.BeEmpty())
	g.Expect(used.List(t.Context(), backend)).To(gomega.Equal([]Copy{{ID: "kept"}}))
	g.Expect(used.Prune(t.Context(), backend, time.Now().Add(-30*MaxAge))).To(gomega.Equal([]Copy{{ID: "removed"}}))
	g.Expect(backend.removeBefore).To(gomega.BeTemporally("~", time.Now().Add(-MaxAge), time.Minute))
}
