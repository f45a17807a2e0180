package cell

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

// Standby is a clean cluster with its programs, set up before its cell begins. It serves one cell.
type Standby struct {
	// SetUp is that of the specs which it can serve.
	SetUp string

	run *run
	ctx context.Context
	// ready is closed when the set-up has ended.
	ready chan struct{}
}

// SetUp is equal for specs that start and install the same, whatever their steps.
func (s Spec) SetUp() string {
	definitions := map[string]*program.Definition{}
	for _, axis := range s.Script.Axes {
		definitions[axis] = s.Script.Programs[axis]
	}
	script := s.Script
	encoded, _ := json.Marshal([]any{ // They are made from JSON values.
		s.Backend.Info().Name, s.Programs, s.Earlier, s.NodeImage, s.Confined, definitions,
		script.Install, script.Cluster, script.Simulation, script.StandIns, script.Scope.Namespace, script.Proxied, script.NeedsCollector(),
	})
	return string(encoded)
}

// StandBy begins the set-up of a spec, and returns at once.
func StandBy(spec Spec) *Standby {
	spec.Report = func(string) {}
	spec.Standby = nil
	s := &Standby{SetUp: spec.SetUp(), run: newRun(spec), ready: make(chan struct{})}
	s.ctx, s.run.fail = context.WithCancelCause(context.Background())
	go func() {
		defer close(s.ready)
		if err := inOrder(s.ctx, s.run.makeEarlyLogs, s.run.setUp); err != nil {
			s.run.fail(err)
		}
	}()
	return s
}

// Await returns once the set-up has ended, and reports whether it worked.
func (s *Standby) Await() bool {
	<-s.ready
	return s.ctx.Err() == nil
}

// Close stops a standby that no cell has taken.
func (s *Standby) Close() error {
	s.run.fail(nil)
	<-s.ready
	err := s.run.cleanUp(context.Background())
	if s.run.earlyLogs != nil {
		err = errors.Join(err, s.run.earlyLogs.Remove())
	}
	return err
}

// claim closes a standby that does not work. The cell then starts afresh, and meets the trouble itself if it lasts.
func (s *Standby) claim(caller context.Context) bool {
	defer context.AfterFunc(caller, func() { s.run.fail(context.Cause(caller)) })()
	if s.Await() && s.run.checkHealth(s.ctx) == nil {
		return true
	}
	_ = s.Close() // What stays is found by `kuberepro clean`.
	return false
}

func (r *run) makeEarlyLogs(context.Context) error {
	folder, err := scratch.New()
	if err == nil {
		r.earlyLogs = &folder
		r.logs = folder.Path
	}
	return err
}

// adopt turns a standby to the script that it has just been given.
func (r *run) adopt(ctx context.Context) error {
	if err := os.MkdirAll(r.EvidenceDir, 0o755); err != nil {
		return err
	}
	if err := r.prepareScript(ctx); err != nil {
		return err
	}
	return r.stack.Adopt(ctx, r.Script)
}

// moveLogs comes after the programs have stopped.
func (r *run) moveLogs(context.Context) error {
	if r.earlyLogs == nil {
		return nil
	}
	r.logs = filepath.Join(r.EvidenceDir, "logs")
	err := os.CopyFS(r.logs, os.DirFS(r.earlyLogs.Path))
	return errors.Join(err, r.earlyLogs.Remove())
}
