package cell

import (
	"fmt"
	"testing"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/placeholder"
	"github.com/kuberepro/kuberepro/reports"
)

// usersCluster is a backend of which only the type is asked.
type usersCluster struct{ clusters.InstalledBackend }

func TestAPlaceholderThatWasNotPulledGivesNoVerdict(t *testing.T) {
	const readsPods, readsSpec = "size(objects('Pod')) == 2", "exists('ConfigMap', 'state')"
	for name, test := range map[string]struct {
		image, reason, symptom string
		inControl              bool
		want                   reports.Outcome
	}{
		"it matters":           {"example.invalid/app:2", "ErrImagePull", readsPods, false, reports.Skipped},
		"the control has one":  {"example.invalid/app:2", "ErrImagePull", readsPods, true, reports.Reproduced},
		"no pod is read":       {"example.invalid/app:2", "ErrImagePull", readsSpec, false, reports.Reproduced},
		"it is meant to wait":  {placeholder.Pending, "ImagePullBackOff", readsPods, false, reports.Reproduced},
		"it waits for another": {"example.invalid/app:2", "PodInitializing", readsPods, false, reports.Reproduced},
	} {
		r := runOn(t, nil, fmt.Sprintf(`{"status":{"containerStatuses":[{"image":%q,"state":{"waiting":{"reason":%q}}}]}}`, test.image, test.reason))
		r.Backend, r.Script.Judge.Symptoms[0].CEL, r.evaluation.control.Unpulled = usersCluster{}, test.symptom, test.inControl
		if seen := (outcome.Observation{Symptom: "broken", Err: r.checkPulls(t.Context())}); !seen.Is(test.want) {
			t.Errorf("%s: got %v; want %s", name, seen.Err, test.want)
		}
	}
}
