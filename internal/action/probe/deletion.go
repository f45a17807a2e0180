package probe

import (
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file holds the checks on a deletion.

// delete deletes a resource, and waits until it has gone.
func (seq *sequence) delete(object target) *sequence {
	before := slices.Clone(seq.steps)
	if seq.onDeletion != nil && object == seq.subject {
		seq.takeWithFault(*seq.onDeletion, step{Delete: &object})
	} else {
		seq.take(step{Delete: &object})
	}
	for start := time.Now(); seq.err == nil; time.Sleep(pollInterval) {
		still, err := seq.get(object)
		if seq.err = err; still == nil {
			break
		}
		seq.err = seq.checkLoops(nil, loop.Many())
		if seq.err == nil && time.Since(latest(start, seq.cluster.lastDisturbed())) > seq.baseline.limit {
			seq.err = seq.hangCandidate(object, before)
		}
	}
	return seq
}

// hangCandidate returns a skip reason instead if the deletion waits for a Job, or the operator says why it holds it up.
func (seq *sequence) hangCandidate(object target, before []step) error {
	if slices.ContainsFunc(seq.events(seq.began), func(event *timeline.Event) bool { return event.Creation() && event.Resource == jobs }) {
		return skipReason("its deletion waits for a Job, which never ends on a simulated node")
	}
	if err := seq.complaint(); seq.mayBeInvalid && err != nil {
		return err
	}
	return &candidate{
		check: hangs, causes: []string{hangs + " " + object.Kind}, kind: object.Kind, sentence: "the deletion of " + object.String() + " hangs",
		steps: append(slices.Clone(seq.steps), step{Settle: &settleStep{maxSettle.String(), true}}), control: before,
		symptom: "has(" + object.call("object") + ".metadata.deletionTimestamp)", healthy: object.call("exists") + " != values.triggered",
	}
}

func (seq *sequence) deleteAll() *sequence {
	for _, object := range seq.sample.deletionOrder() {
		if !seq.baseline.deletionFails {
			seq.delete(object)
		}
	}
	return seq
}

// checkDeletion deletes the resources, and sets a candidate if an object that the operator created is left behind.
func (seq *sequence) checkDeletion() *sequence {
	if seq.err != nil || seq.baseline.deletionFails {
		return seq
	}
	before := seq.settled
	if len(seq.deleteAll().leftovers(before)) == 0 {
		return seq
	}
	seq.mayBeInvalid = false
	if left := seq.settleFor(2 * seq.baseline.quiet).leftovers(before); len(left) > 0 {
		seq.err = &candidate{
			check: leaves, exact: true, causes: []string{leaves + " " + left[0].Kind}, kind: left[0].Kind, sentence: left[0].String() + " is left behind",
			steps: slices.Clone(seq.steps), control: before.steps,
			symptom: "!" + seq.subject.call("exists") + " && " + left[0].call("exists"), healthy: left[0].call("exists") + " != values.triggered",
		}
	}
	return seq
}

// leftovers lists the children that the garbage collector will not remove, since they have no owner or a finalizer.
// Claims and Secrets hold data, and may be kept on purpose.
func (seq *sequence) leftovers(before *checkpoint) (left []target) {
	for _, id := range before.state.children() {
		if seq.err != nil || id.Kind == claims || id.Kind == secrets || seq.isReported(leaves+" "+id.Kind) {
			continue
		}
		still, err := seq.get(id)
		if seq.err = err; still != nil && (len(still.GetOwnerReferences()) == 0 || len(still.GetFinalizers()) > 0) {
			left = append(left, id)
		}
	}
	return left
}
