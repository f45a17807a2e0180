package operator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kuberepro/kuberepro/internal/sys/await"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

var (
	errDied = errors.New("died")
	// ErrNoNode marks an operator that a step has left with nowhere to run.
	ErrNoNode = errors.New("has no node to run on")
)

// sorted lists the operators by axis.
func (in *Installation) sorted() (operators []*operator) {
	for _, axis := range slices.Sorted(maps.Keys(in.operators)) {
		operators = append(operators, in.operators[axis])
	}
	return operators
}

// Check returns an error when an operator does not answer, unless it has crashed as the scenario allows.
// It also names as a stand-in any operator whose pod has been replaced unasked.
func (in *Installation) Check(ctx context.Context) error {
	_, err := in.NoteReplaced(ctx, "the cluster")
	return errors.Join(err, in.checkAnswers(ctx))
}

func (in *Installation) checkAnswers(ctx context.Context) error {
	if err := in.Servers.Frozen(); err != nil {
		return err
	}
	for _, o := range in.sorted() {
		if err := o.answers(ctx); err != nil {
			return fmt.Errorf("%s does not answer: %w", o.name(), err)
		}
	}
	return nil
}

func (o *operator) answers(ctx context.Context) error {
	if err := o.ready(ctx); !o.crashed.Load() {
		return err
	}
	return nil
}

// await polls check until it succeeds, or finds that the operator has died or has no node.
// After a time-out, the error also holds what may explain it.
func (o *operator) await(ctx context.Context, what string, check func(context.Context) error) error {
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	err := await.Success(ctx, o.in.StartLimit, what, func(ctx context.Context) error {
		err := check(ctx)
		if errors.Is(err, errDied) || errors.Is(err, ErrNoNode) {
			giveUp(err)
		}
		return err
	})
	if err == nil || ctx.Err() != nil {
		return err
	}
	if o.CertManager != nil && o.CertManager.Trouble() != nil {
		err = fmt.Errorf("%w; the stand-in for cert-manager says: %w", err, o.CertManager.Trouble())
	}
	if log, _ := o.in.fileLog(o.name()); len(log) > 0 { // On real nodes there is no file yet.
		return fmt.Errorf("%w; the end of its log:\n%s", err, process.LastLines(string(log)))
	}
	return err
}

// allowCrash reports whether the scenario allows a crash that left this log, and if so notes it.
func (o *operator) allowCrash(log []byte) bool {
	if allowed := o.Settings.MayCrashWith; allowed != nil && allowed.Match(log) {
		o.crashed.Store(true)
	}
	return o.crashed.Load()
}

// Crashed reports whether an operator has ended in the way that the scenario allows.
func (in *Installation) Crashed(ctx context.Context, axis string) (bool, error) {
	o := in.operators[axis]
	if o == nil || o.Settings.MayCrashWith == nil {
		return false, fmt.Errorf("crashed() needs mayCrashWith under install.%s", axis)
	}
	if in.Containers != nil {
		_ = o.ready(ctx) // A pod's crash is found by looking. Check reports any other trouble.
	}
	return o.crashed.Load(), nil
}

// HasCrashed reports whether an installed operator is known to have crashed. It makes no request.
func (in *Installation) HasCrashed(axis string) bool { return in.operators[axis].crashed.Load() }

// FirstCrashed names an operator that has crashed, or returns "".
func (in *Installation) FirstCrashed() string {
	return in.first(func(o *operator) bool { return o.crashed.Load() })
}

// first returns the axis of the first operator that matches, or "".
func (in *Installation) first(matches func(*operator) bool) string {
	for _, o := range in.sorted() {
		if matches(o) {
			return o.Definition.Name
		}
	}
	return ""
}
