package probe

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"sort"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kuberepro/kuberepro/internal/model/jsonpatch"
)

// This file says what each family of trial does.

// attempt is one trial on its way.
type attempt struct {
	*search
	trial
	ctx context.Context
	of  subject
	// sequences are those that it has begun, and acting is the one that has made the last step.
	sequences []*sequence
	acting    *sequence
	// more are the trials that it has given rise to, and refused the edits that it has dropped.
	more    []trial
	refused []outcome
	// err is nil, a candidate, a skip reason, or what has stopped it.
	err error
}

func (a *attempt) open() *sequence {
	a.acting = a.begin(a.ctx, a.of)
	a.acting.checksComplaints = a.Family == input
	a.sequences = append(a.sequences, a.acting)
	return a.acting
}

func (a *attempt) healthy() *sequence { return a.open().take(a.creating()).settle() }

func (a *attempt) run() {
	a.of = a.sample.subjects[a.Subject]
	baseline := &a.baseline.checkpoint
	switch a.Family {
	case sidecar:
		a.err = a.open().take(step{Inject: &injectStep{a.Sidecar}}, a.creating()).settle().expect(baseline, outline, dependsOnIt).err
	case limits:
		a.err = a.open().take(limitRange(), a.creating()).settle().expect(baseline, outline, dependsOnIt).err
	case marks:
		a.err = a.healthy().take(a.toEachChild(marking)...).settle().expect(baseline, outline, dependsOnIt).err
	case tampered:
		// Whether an edit is undone is for the operator to say.
		a.err = a.healthy().take(a.toEachChild(tampering)...).settle().err
	case removed:
		a.err = a.healthy().take(step{Delete: &a.Children[0]}).settle().expect(baseline, fields, dependsOnIt).err
	case again:
		a.err = a.healthy().deleting(a.of.target).take(a.creating()).settle().expect(baseline, fields, dependsOnIt).err
	case deletion:
		a.err = a.healthy().checkDeletion().err
	case longName:
		a.err = a.tryLongName()
	case input:
		a.err = a.tryInput()
	case faulty:
		a.err = a.tryFault()
	}
	for _, seq := range a.sequences {
		seq.clear()
	}
}

func limitRange() step {
	amounts := func(cpu, memory string) map[string]any { return map[string]any{"cpu": cpu, "memory": memory} }
	limit := map[string]any{"type": "Container", "defaultRequest": amounts("10m", "16Mi"), "default": amounts("64", "256Gi")}
	return step{Apply: "limits.yaml", objects: []*unstructured.Unstructured{{Object: map[string]any{
		"apiVersion": "v1", "kind": "LimitRange", "metadata": map[string]any{"name": "defaults"}, "spec": map[string]any{"limits": []any{limit}},
	}}}}
}

func (a *attempt) toEachChild(change func(*unstructured.Unstructured) []jsonpatch.Operation) (steps []step) {
	for _, id := range a.Children {
		if child := a.baseline.state[id]; child != nil && change(child.whole) != nil {
			steps = append(steps, patching(id, change(child.whole)...))
		}
	}
	return steps
}

const foreignKey = "example.com/added-by-another"

func marking(*unstructured.Unstructured) []jsonpatch.Operation {
	return []jsonpatch.Operation{adding(path{".metadata", ".labels"}.key(foreignKey), "yes"), adding(annotations.key(foreignKey), "yes")}
}

// tampering does what kubectl scale, kubectl rollout restart or an editor would.
func tampering(child *unstructured.Unstructured) []jsonpatch.Operation {
	switch child.GetAPIVersion() + " " + child.GetKind() {
	case "apps/v1 Deployment", "apps/v1 StatefulSet":
		replicas, _, _ := unstructured.NestedInt64(child.Object, "spec", "replicas")
		return []jsonpatch.Operation{adding(path{".spec", ".replicas"}, replicas+1), adding(slices.Concat(path{".spec", ".template"}, annotations).key(foreignKey), "yes")}
	case "v1 ConfigMap":
		return []jsonpatch.Operation{adding(path{".data", ".added-by-another"}, "yes")}
	}
	return nil
}

// refusal asks the API server, and the operator's webhooks, without storing anything.
func (a *attempt) refusal(object *unstructured.Unstructured) error {
	ref, err := a.lab.Client.RefOf(object)
	if err == nil {
		_, err = a.lab.Client.At(ref).Create(a.ctx, object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	}
	return err
}

func (a *attempt) tryLongName() error {
	renamed := a.of.object.DeepCopy()
	pad := func(count int) { renamed.SetName(a.of.Name + strings.Repeat("x", count)) }
	pad(max(0, sort.Search(validation.DNS1123SubdomainMaxLength, func(count int) bool {
		pad(count)
		return a.refusal(renamed) != nil
	})-1))
	seq := a.open()
	seq.subject.Name = renamed.GetName()
	return seq.take(step{Apply: "long-name.yaml", objects: a.sample.with(a.of, renamed)}).settle().checkRetries().err
}

// dropRefused keeps the edits that are accepted together.
func (a *attempt) dropRefused() {
	if a.refusal(edited(a.of.object, a.Edits)) == nil {
		return
	}
	var kept []edit
	for _, e := range a.Edits {
		alone := trial{Family: input, Subject: a.Subject, Rank: a.Rank, Changes: a.Changes, Edits: []edit{e}}
		if a.refusal(edited(a.of.object, append(kept, e))) == nil {
			kept = append(kept, e)
		} else if err := a.refusal(edited(a.of.object, alone.Edits)); err != nil {
			a.refused = append(a.refused, outcome{Family: input, Trial: alone.String(), SkipReason: "refused: " + shorten(err.Error())})
		} else {
			a.more = append(a.more, alone)
		}
	}
	a.Edits = kept
}

func (a *attempt) changing(from, to *unstructured.Unstructured) step {
	return patching(a.of.target, operations(nil, from.Object, to.Object)...)
}

// aboutDeletion matches an input that may be meant to hold a deletion up.
var aboutDeletion = regexp.MustCompile(`(?i)terminat|delet|protect|finaliz`)

// tryInput creates the resource with its edits, changes another to the same, and then takes the edits back from the first.
func (a *attempt) tryInput() error {
	a.dropRefused()
	if len(a.Edits) == 0 {
		return nil
	}
	form := edited(a.of.object, a.Edits)
	direct := a.open().take(step{Apply: "changed.yaml", objects: a.sample.with(a.of, form)}).settle()
	if direct.err != nil {
		return direct.err
	}
	if !a.Changes {
		a.more = append(a.more, trial{Family: input, Subject: a.Subject, Edits: a.Edits, Changes: true, Rank: max(a.Rank, 10) + changeDelay})
		if !aboutDeletion.MatchString(joined(a.Edits)) && direct.deletingAll().err != nil && len(a.Edits) > 1 {
			a.more = a.more[:len(a.more)-1] // Its parts will be changed.
		}
		return direct.err
	}
	changed := a.healthy().take(a.changing(a.of.object, form)).settle()
	reached := changed.settled
	// A resource that does worse than the sample may be stuck, and is then nothing to measure by.
	if !slices.ContainsFunc(direct.settled.state.differences(a.baseline.state), func(d difference) bool { return d.distance() == 2 && !d.isUnmetAnyway() }) {
		changed.expect(direct.settled, fields, dependsOnIt)
	}
	if changed.err != nil {
		return changed.err
	}
	changed.clear()
	a.references.Store(joined(a.Edits), func() *sequence { return &sequence{settled: reached} })
	a.more = append(a.more, a.faultTrials(a.trial, reached)...)
	a.acting = direct
	return direct.take(a.changing(form, a.of.object)).settle().expect(&a.baseline.checkpoint, fields, stays).checkDeletion().err
}

func (a *attempt) tryFault() error {
	if a.Deletes {
		seq := a.healthy()
		seq.onDeletion = &a.trial
		return seq.checkDeletion().err
	}
	if a.Edits == nil {
		return a.open().takeWith(a.trial, a.creating()).settle().expect(&a.baseline.checkpoint, everything, dependsOnIt).checkDeletion().err
	}
	change := a.changing(a.of.object, edited(a.of.object, a.Edits))
	stored, _ := a.references.LoadOrStore(joined(a.Edits), sync.OnceValue(func() *sequence { return a.healthy().take(change).settle() }))
	undisturbed := stored.(func() *sequence)()
	if undisturbed.err != nil {
		a.references.Delete(joined(a.Edits))
		return cmp.Or[error](context.Cause(a.ctx), skipReason("the change does not settle without the fault either"))
	}
	return a.healthy().takeWith(a.trial, change).settle().expect(undisturbed.settled, everything, dependsOnIt).checkDeletion().err
}
