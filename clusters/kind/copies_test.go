package kind

import (
	"testing"
	"time"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/artifacts/copies"
)

func TestANewCopyDisplacesItsPredecessorTheOutdatedAndTheOldest(t *testing.T) {
	now := time.Now()
	aged := func(name, id, owner string, hours, megabytes int) volume {
		return volume{name, copies.Copy{ID: id, Owner: owner, Made: now.Add(-time.Duration(hours) * time.Hour), Megabytes: megabytes}}
	}
	var names []string
	for _, displaced := range displacedBy(aged("", "a", "me", 0, 1000).Copy, []volume{
		aged("predecessor", "a", "me", 1, 9000),
		aged("another's", "a", "you", 2, 4000),
		aged("fits", "b", "me", 3, 5000),
		aged("no room", "c", "me", 4, 1),
		aged("outdated", "d", "you", 25, 0),
		{name: "undescribed"},
	}) {
		names = append(names, displaced.name)
	}
	gomega.NewWithT(t).Expect(names).To(gomega.Equal([]string{"predecessor", "no room", "outdated", "undescribed"}))
}
