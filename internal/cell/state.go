package cell

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/crash"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/snapshot"
	"github.com/kuberepro/kuberepro/reports"
)

const neverFired = "No line of known says that this scenario reproduces anywhere. Unless another cell reproduces it, absent may mean that it misses its trigger."

// saveState saves a snapshot for eval, and adds to the reason the crashes and complaints in it. It changes no outcome.
func (r *run) saveState(ctx context.Context) error {
	if r.observer == nil || r.observer.Evaluator == nil {
		return nil
	}
	if r.result.Is(reports.Error) {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, brokenClusterLimit)
		defer cancel()
	}
	state := r.snapshot(ctx)
	r.quoteCrashes(state)
	switch {
	case outcome.IsUndecided(r.result.Err):
		r.result.Note(r.complaints(ctx, state))
	case r.result.Is(reports.Absent) && r.Unproven && !r.IsControl:
		r.result.Note("\n" + neverFired + r.complaints(ctx, state))
	}
	return state.Write(r.EvidenceDir)
}

// snapshot copies what conditions can read now, with the logs that can be read.
func (r *run) snapshot(ctx context.Context) *snapshot.Snapshot {
	state := r.observer.Snapshot(ctx)
	if r.existing() {
		return state
	}
	for _, name := range slices.Concat(r.Script.Programs.Among(r.Script.Axes, program.Operator), condition.ControlPlane()) {
		if log, err := r.stack.Log(ctx, name); err == nil {
			state.Logs[name] = string(log)
		}
		if crashed, err := r.stack.Crashed(ctx, name); err == nil {
			state.Crashes[name] = crashed
		}
	}
	return state
}

// quoteCrashes adds to the reason the first crash of each program. One that has ended the cell goes before the error.
func (r *run) quoteCrashes(state *snapshot.Snapshot) {
	logs := maps.Clone(state.Logs)
	for name, result := range state.Commands {
		logs["the command "+name] = result.Stderr
	}
	if log, err := os.ReadFile(filepath.Join(r.logs, "terraform.log")); err == nil {
		logs["Terraform's provider"] = string(log)
	}
	for _, name := range slices.Sorted(maps.Keys(logs)) {
		all := crash.All(logs[name])
		if len(all) == 0 {
			continue
		}
		fatal := slices.IndexFunc(all, func(c crash.Crash) bool { return !c.Caught })
		quote := fmt.Sprintf("%s panicked and went on: %s", name, all[0])
		if fatal >= 0 {
			quote = fmt.Sprintf("%s crashed: %s", name, all[fatal])
		}
		r.crashes = append(r.crashes, quote)
		if _, runs := state.Logs[name]; runs && fatal >= 0 && r.result.Is(reports.Error) && !state.Crashes[name] {
			// The end of a stack trace has only the outer frames.
			end, _, _ := strings.Cut(r.result.Err.Error(), "; the end of its log")
			r.result.Err = fmt.Errorf("%s\n%s\n%s", quote, end, howToExpect(name))
		} else {
			r.result.Note("\n" + quote)
		}
	}
}

// howToExpect says how a scenario makes a program's crash its symptom.
func howToExpect(name string) string {
	if slices.Contains(condition.ControlPlane(), name) {
		return fmt.Sprintf("If that is the bug, make crashed('%s') a symptom.", name)
	}
	return fmt.Sprintf("If that is the bug, set install.%s.mayCrashWith to a pattern of that line, and make crashed('%[1]s') a symptom.", name)
}
