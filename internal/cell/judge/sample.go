package judge

import (
	"time"

	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// Sample holds the value of each condition at one moment. A variant that runs beside its control keeps its samples,
// and gives them to a judge once the control's pace is known. Those after the decision play no part in it.
type Sample struct {
	Time time.Time
	// Readings has healthy behaviour first, and then the symptoms in their order.
	Readings []Reading
	// Awaited is as in Judge.
	Awaited func() string
}

// Decide takes in a sample as Observe does, and returns a decision as soon as there is one.
func (j *Judge) Decide(sample Sample) (Decision, bool) {
	j.Awaited = sample.Awaited
	next := 0
	return j.Observe(sample.Time, func(scenario.Condition) Reading {
		next++
		return sample.Readings[next-1]
	})
}
