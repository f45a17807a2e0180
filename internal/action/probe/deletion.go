package probe

import (
	"slices"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file holds the checks on a deletion.

// deleting deletes a resource, and waits until it has gone.
func (seq *sequence) deleting(object target) *sequence {
	before := slices.Clone(seq.steps)
	if seq.onDeletion != nil && object == seq.subject {
		seq.takeWith(*seq.onDeletion, step{Delete: &object})
	} else {
		seq.take(step{Delete: &object})
	}
	for start := time.Now(); seq.err == nil; time.Sleep(lookSpacing) {
		still, err := seq.get(object)
		if seq.err = err; still == nil {
			break
		}
		seq.err = seq.checkRunning(nil)
		if seq.err == nil && time.Since(latest(start, seq.lab.lastDisturbed())) > seq.baseline.limit {
			seq.err = seq.hang(object, before)
		}
	}
	return seq
}

func (seq *sequence) hang(object target, before []step) error {
	if slices.ContainsFunc(seq.events(seq.began), func(event *timeline.Event) bool { return event.Creation() && event.Resource == jobs }) {
		return skipReason("its deletion waits for a Job, which never ends on a simulated node")
	}
	if err := seq.complaint(); seq.checksComplaints && err != nil {
		return err
	}
	return &candidate{
		check: hangs, causes: []string{hangs + " " + object.Kind}, kind: object.Kind, sentence: "the deletion of " + object.String() + " hangs",
		steps: append(slices.Clone(seq.steps), step{Settle: &settleStep{longestPause.String(), true}}), control: before,
		symptom: "has(" + object.call("object") + ".metadata.deletionTimestamp)", healthy: object.call("exists") + " != values.triggered",
	}
}

func (seq *sequence) deletingAll() *sequence {
	for _, object := range seq.subjects() {
		if !seq.baseline.deletionFails {
			seq.deleting(object)
		}
	}
	return seq
}

// checkDeletion deletes the resources, and looks for what the operator has made and left. Data may be kept on purpose.
func (seq *sequence) checkDeletion() *sequence {
	if seq.err != nil || seq.baseline.deletionFails {
		return seq
	}
	before := seq.settled
	if left := seq.deletingAll().leftovers(before); len(left) == 0 {
		return seq
	}
	seq.checksComplaints = false
	if seq.settleFor(2 * seq.baseline.quiet); seq.err != nil {
		return seq
	}
	if left := seq.leftovers(before); len(left) > 0 {
		seq.err = &candidate{
			check: leavesSome, exact: true, causes: []string{leavesSome + " " + left[0].Kind}, kind: left[0].Kind, sentence: left[0].String() + " is left behind",
			steps: slices.Clone(seq.steps), control: before.steps,
			symptom: "!" + seq.subject.call("exists") + " && " + left[0].call("exists"), healthy: left[0].call("exists") + " != values.triggered",
		}
	}
	return seq
}

func (seq *sequence) leftovers(before *checkpoint) (left []target) {
	for _, d := range before.state.differences(state{}) {
		made := before.state[d.target]
		if seq.err != nil || !made.created || made.copies > 0 || d.Kind == claims || d.Kind == secrets || seq.isClaimed(leavesSome+" "+d.Kind) {
			continue
		}
		// The garbage collector sees to what has an owner, unless a finalizer holds it.
		still, err := seq.get(d.target)
		if seq.err = err; still != nil && (len(still.GetOwnerReferences()) == 0 || len(still.GetFinalizers()) > 0) {
			left = append(left, d.target)
		}
	}
	return left
}
