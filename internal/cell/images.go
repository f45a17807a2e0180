package cell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/kuberepro/kuberepro/internal/artifacts"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/reports"
)

// longPull is how long a node may wait for the harness to obtain an image before that may sway the outcome.
const longPull = 3 * time.Second

// pullFailure matches the reasons with which a kubelet reports that it cannot pull an image.
var pullFailure = regexp.MustCompile(`ErrImagePull|ImagePullBackOff|Failed to pull image`)

// AboutMissingImage reports whether a script may go on without an image. It may if it names a failed pull,
// and the error is a registry's answer that it does not give the image.
func AboutMissingImage(script *scenario.Script, err error) bool {
	return artifacts.IsGone(err) && pullFailure.MatchString(script.Fingerprint())
}

// pulls records what the nodes of a kind cluster have asked for.
type pulls struct {
	mu     sync.Mutex
	served map[string]artifacts.Entry
	// missing is the first image that could not be had while a guest had the cluster.
	missing error
	// waiting maps each image that is being obtained to when it was asked for.
	waiting sync.Map
	// slow is the last image for which a node had to wait long, and slowUntil when it came.
	slow      string
	slowUntil time.Time
}

// pullImage gives a node an image. One that cannot be had ends the cell as unavailable, unless the scenario is about that.
func (r *run) pullImage(ctx context.Context, image string) (layout string, err error) {
	if r.Images == nil {
		return "", errors.New("the cell has no source of images")
	}
	start := time.Now()
	r.pulls.waiting.Store(image, start)
	defer r.pulls.waiting.Delete(image)
	entry, err := r.Images(ctx, image)
	r.pulls.mu.Lock()
	defer r.pulls.mu.Unlock()
	if time.Since(start) > longPull {
		r.pulls.slow, r.pulls.slowUntil = image, time.Now()
	}
	switch {
	case err == nil:
		if r.pulls.served == nil {
			r.pulls.served = map[string]artifacts.Entry{}
		}
		r.pulls.served[image] = entry
	case ctx.Err() != nil:
	case r.hosting.Load():
		// A guest may name a missing image on purpose.
		r.pulls.missing = cmp.Or(r.pulls.missing, err)
		r.Report(err.Error())
	case !AboutMissingImage(r.Script, err):
		r.fail(outcome.Unavailable(err))
	}
	return entry.Layout(), err
}

// checkImages records the images that ran, and withdraws an outcome that may come from how they were obtained.
func (r *run) checkImages() {
	r.pulls.mu.Lock()
	defer r.pulls.mu.Unlock()
	result := &r.result
	for _, image := range slices.Sorted(maps.Keys(r.pulls.served)) {
		entry := r.pulls.served[image]
		result.Images = append(result.Images, entry.Artifact())
		result.MarkError("checking the images", entry.CheckUnchanged())
		if entry.IsOwn() {
			r.standIn("an imported image in place of " + image)
		}
	}
	for image, since := range r.pulls.waiting.Range {
		if time.Since(since.(time.Time)) > longPull {
			r.pulls.slow, r.pulls.slowUntil = image.(string), time.Now()
		}
	}
	switch {
	case result.Is(reports.Failed) && r.pulls.missing != nil:
		result.Err = outcome.Unavailable(fmt.Errorf("%s; %w", result.Evidence, r.pulls.missing))
	case (result.Is(reports.Reproduced) || result.Is(reports.Inconclusive)) && r.observer != nil && r.pulls.slowUntil.After(r.observer.FirstStep):
		result.Delayed = r.pulls.slow
		result.Err = outcome.Undecided(fmt.Errorf("its pods had to wait for the download of %s; run it again", r.pulls.slow))
	}
}
