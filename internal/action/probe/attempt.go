package probe

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kuberepro/kuberepro/internal/model/crash"
	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
)

// This file says what each family of trial does.

// attempt is one run of a trial.
type attempt struct {
	*search
	trial
	ctx context.Context
	of  subject
	// sequences are those that it has begun, and current is the one that took the last step.
	sequences []*sequence
	current   *sequence
	// followUps are the trials that it has given rise to, and refused the edits that it has dropped.
	followUps []trial
	refused   []outcome
	// err is nil, a candidate, a skip reason or a failure. It means nothing unless ended is set.
	err   error
	ended bool
}

// open begins a sequence in a new namespace.
func (a *attempt) open() *sequence {
	a.current = a.newSequence(a.ctx, a.of)
	a.current.mayBeInvalid = a.Family == input
	a.sequences = append(a.sequences, a.current)
	return a.current
}

// healthy begins a sequence in which the unchanged samples have settled.
func (a *attempt) healthy() *sequence { return a.open().take(a.applySample()).settle() }

func (a *attempt) run() {
	a.of = a.sample.subjects[a.Subject]
	baseline := &a.baseline.checkpoint
	switch a.Family {
	case sidecar:
		a.err = a.open().take(step{Inject: &injectStep{a.Sidecar}}, a.applySample()).settle().expect(baseline, sameObjects, differs).err
	case defaultLimits:
		a.err = a.open().take(applyLimitRange(), a.applySample()).settle().expect(baseline, sameObjects, differs).err
	case labelledChild:
		a.err = a.healthy().take(a.patchChildren(addLabel)...).settle().expect(baseline, sameObjects, differs).err
	case editedChild:
		// The operator may undo an edit or leave it, so no state is expected.
		a.err = a.healthy().take(a.patchChildren(editByHand)...).settle().err
	case deletedChild:
		a.err = a.healthy().take(step{Delete: &a.Children[0]}).settle().expect(baseline, sameFields, differs).err
	case madeAgain:
		a.err = a.healthy().delete(a.of.target).take(a.applySample()).settle().expect(baseline, sameFields, differs).err
	case deletion:
		a.err = a.healthy().checkDeletion().err
	case longName:
		a.err = a.tryLongName()
	case input:
		a.err = a.tryInput()
	case faulty:
		a.err = a.tryFault()
	}
	a.ended = a.ctx.Err() == nil
	for _, seq := range a.sequences {
		// A panic that names this namespace is this trial's, even if it has also ended the operator.
		if found, has := seq.cluster.panics.Load(seq.namespace); has && !a.ended {
			a.err, a.ended = seq.panicCandidate(found.(crash.Crash)), true
		}
		seq.cleanUp()
	}
}

func applyLimitRange() step {
	amounts := func(cpu, memory string) map[string]any { return map[string]any{"cpu": cpu, "memory": memory} }
	limit := map[string]any{"type": "Container", "defaultRequest": amounts("10m", "16Mi"), "default": amounts("64", "256Gi")}
	return step{Apply: "limits.yaml", objects: []*unstructured.Unstructured{{Object: map[string]any{
		"apiVersion": "v1", "kind": "LimitRange", "metadata": map[string]any{"name": "defaults"}, "spec": map[string]any{"limits": []any{limit}},
	}}}}
}

func (a *attempt) patchChildren(change func(*unstructured.Unstructured) []jsonpatch.Operation) (steps []step) {
	for _, id := range a.Children {
		if child := a.baseline.state[id]; child != nil && change(child.whole) != nil {
			steps = append(steps, patching(id, change(child.whole)...))
		}
	}
	return steps
}

const foreignKey = "example.com/added-by-another"

func addLabel(*unstructured.Unstructured) []jsonpatch.Operation {
	return []jsonpatch.Operation{adding(path{".metadata", ".labels"}.key(foreignKey), "yes"), adding(annotations.key(foreignKey), "yes")}
}

// editByHand does what kubectl scale, kubectl rollout restart or kubectl edit would.
func editByHand(child *unstructured.Unstructured) []jsonpatch.Operation {
	switch child.GetAPIVersion() + " " + child.GetKind() {
	case "apps/v1 Deployment", "apps/v1 StatefulSet":
		replicas, _, _ := unstructured.NestedInt64(child.Object, "spec", "replicas")
		return []jsonpatch.Operation{adding(path{".spec", ".replicas"}, replicas+1), adding(slices.Concat(path{".spec", ".template"}, annotations).key(foreignKey), "yes")}
	case "v1 ConfigMap":
		return []jsonpatch.Operation{adding(path{".data", ".added-by-another"}, "yes")}
	}
	return nil
}

// dryRun asks the API server and the operator's webhooks whether they accept an object.
func (a *attempt) dryRun(object *unstructured.Unstructured) error {
	ref, err := a.cluster.Client.RefOf(object)
	if err == nil {
		_, err = a.cluster.Client.At(ref).Create(a.ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	}
	return err
}

// tryLongName creates the resource under the longest name that is accepted.
func (a *attempt) tryLongName() error {
	renamed := a.of.object.DeepCopy()
	pad := func(count int) { renamed.SetName(a.of.Name + strings.Repeat("x", count)) }
	pad(max(0, sort.Search(validation.DNS1123SubdomainMaxLength, func(count int) bool {
		pad(count)
		return a.dryRun(renamed) != nil
	})-1))
	seq := a.open()
	seq.subject.Name = renamed.GetName()
	return seq.take(step{Apply: "long-name.yaml", objects: a.sample.with(a.of, renamed)}).settle().checkRetries()
}

// dropRefused keeps the edits that are accepted together. One that is accepted only alone gets a trial of its own.
func (a *attempt) dropRefused() {
	if a.dryRun(edited(a.of.object, a.Edits)) == nil {
		return
	}
	var kept []edit
	for _, e := range a.Edits {
		alone := trial{Family: input, Subject: a.Subject, Rank: a.Rank, Changes: a.Changes, Edits: []edit{e}}
		if a.dryRun(edited(a.of.object, append(kept, e))) == nil {
			kept = append(kept, e)
		} else if err := a.dryRun(edited(a.of.object, alone.Edits)); err != nil {
			a.refused = append(a.refused, outcome{Family: input, Trial: alone.String(), SkipReason: "refused: " + shorten(err.Error())})
		} else {
			a.followUps = append(a.followUps, alone)
		}
	}
	a.Edits = kept
}

func (a *attempt) change(from, to *unstructured.Unstructured) step {
	return patching(a.of.target, operations(nil, from.Object, to.Object)...)
}

// tryInput creates the resource with the edits, and deletes it. A follow-up with Changes set then checks that the sample
// reaches the same state when it is changed to have the edits, and that taking them back restores the baseline.
func (a *attempt) tryInput() error {
	if a.dropRefused(); len(a.Edits) == 0 {
		return nil
	}
	form := edited(a.of.object, a.Edits)
	created := a.open().take(step{Apply: changedFile, objects: a.sample.with(a.of, form)}).settle()
	if created.err != nil {
		return created.err
	}
	if !a.Changes {
		// A trial that fails is split, and each part then has a follow-up of its own.
		if created.deleteAll().err == nil || len(a.Edits) == 1 {
			a.followUps = append(a.followUps, trial{Family: input, Subject: a.Subject, Edits: a.Edits, Changes: true, Rank: max(a.Rank, depthRank) + changeRank})
		}
		return created.err
	}
	changed := a.healthy().take(a.change(a.of.object, form)).settle()
	reached := changed.settled
	// A resource whose status is worse than the sample's may be stuck, and is then no state to expect.
	if !slices.ContainsFunc(created.settled.state.differences(a.baseline.state), func(d difference) bool { return d.part() == inStatus && !d.isNoWorse() }) {
		changed.expect(created.settled, sameFields, differs)
	}
	if changed.err != nil {
		return changed.err
	}
	changed.cleanUp()
	a.undisturbed.Store(joined(a.Edits), func() *sequence { return &sequence{settled: reached} })
	a.followUps = append(a.followUps, a.faultTrials(a.trial, reached.events)...)
	a.current = created
	return created.take(a.change(form, a.of.object)).settle().expect(&a.baseline.checkpoint, sameFields, stays).checkDeletion().err
}

// tryFault injects a fault into the deletion, the creation or a change of the resource, and expects the same end as without it.
func (a *attempt) tryFault() error {
	if a.Deletes {
		seq := a.healthy()
		seq.onDeletion = &a.trial
		return seq.checkDeletion().err
	}
	if a.Edits == nil {
		return a.open().takeWithFault(a.trial, a.applySample()).settle().expect(&a.baseline.checkpoint, identical, differs).checkDeletion().err
	}
	change := a.change(a.of.object, edited(a.of.object, a.Edits))
	stored, _ := a.undisturbed.LoadOrStore(joined(a.Edits), sync.OnceValue(func() *sequence { return a.healthy().take(change).settle() }))
	undisturbed := stored.(func() *sequence)()
	if undisturbed.err != nil {
		a.undisturbed.Delete(joined(a.Edits))
		return cmp.Or[error](context.Cause(a.ctx), skipReason("the change does not settle without the fault either"))
	}
	return a.healthy().takeWithFault(a.trial, change).settle().expect(undisturbed.settled, identical, differs).checkDeletion().err
}
