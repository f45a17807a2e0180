package judge

import (
	"time"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// Look is every sign at one moment. A variant that runs beside its control keeps its looks,
// and shows them to a judge once the control's pace is known. Those after the decision play no part in it.
type Look struct {
	Time time.Time
	// Readings has healthy behaviour first, and then the symptoms in their order.
	Readings []Reading
	// Awaited is as in Judge.
	Awaited func() string
}

// Weigh observes a look.
func (j *Judge) Weigh(look Look) (Decision, bool) {
	j.Awaited = look.Awaited
	next := 0
	return j.Observe(look.Time, func(scenario.Sign) Reading {
		next++
		return look.Readings[next-1]
	})
}
