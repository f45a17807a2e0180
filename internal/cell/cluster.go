package cell

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/cell/stack"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
)

// Cluster is a handle on a cluster with its programs, apart from any one cell.
// Give it to one cell as its Standby, run scripts on it with Try, or act on it directly through its Stack.
type Cluster struct {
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
		s.Backend.Info().Name, s.Programs, s.Earlier, s.Via, s.NodeImage, s.Confined, definitions,
		script.Install, script.Cluster, script.Simulation, script.StandIns, script.Scope.Namespace, script.Proxied, script.NeedsCollector(),
	})
	return string(encoded)
}

// Start begins the set-up of a spec, and returns at once. The cluster lives until it is closed or ctx ends.
func Start(ctx context.Context, spec Spec) *Cluster {
	c := &Cluster{SetUp: spec.SetUp(), run: newRun(spec), ready: make(chan struct{})}
	c.ctx, c.run.fail = context.WithCancelCause(ctx)
	go func() {
		defer close(c.ready)
		if err := inOrder(c.ctx, c.run.makeEarlyLogs, c.run.setUp); err != nil {
			c.run.fail(err)
		}
	}()
	return c
}

// Open is Start, but waits for the set-up.
func Open(ctx context.Context, spec Spec) (*Cluster, error) {
	c := Start(ctx, spec)
	if err := c.Await(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// Await waits for the set-up, and returns why the cluster does not work.
func (c *Cluster) Await() error {
	<-c.ready
	return context.Cause(c.ctx)
}

// Context ends when a part of the cluster fails.
func (c *Cluster) Context() context.Context { return c.ctx }

// Stack holds the cluster's client and its programs.
func (c *Cluster) Stack() *stack.Stack { return c.run.stack }

// Recorder holds the cluster's timeline.
func (c *Cluster) Recorder() *observe.Recorder { return c.run.observer.Recorder }

// StandIns names what runs in place of the real thing.
func (c *Cluster) StandIns() []string { return c.run.namedStandIns() }

// Close stops a cluster that no cell has taken, and removes its logs.
func (c *Cluster) Close() error {
	select {
	case <-c.ready:
	default:
		c.run.fail(nil)
		<-c.ready
	}
	err := c.run.cleanUp(context.WithoutCancel(c.ctx))
	if c.run.earlyLogs != nil {
		err = errors.Join(err, c.run.earlyLogs.Remove())
	}
	return err
}

// claim reports whether a cell can take the cluster over, and closes it if not. The cell then starts its own.
func (c *Cluster) claim(caller context.Context) bool {
	defer context.AfterFunc(caller, func() { c.run.fail(context.Cause(caller)) })()
	if c.Await() == nil && c.run.checkHealth(c.ctx) == nil {
		return true
	}
	_ = c.Close() // What stays is found by `kuberepro clean`.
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

// adopt prepares a standby for the script of the cell that has taken it.
func (r *run) adopt(ctx context.Context) error {
	if err := os.MkdirAll(r.EvidenceDir, 0o755); err != nil {
		return err
	}
	if err := r.prepareScript(ctx); err != nil {
		return err
	}
	return r.stack.Adopt(ctx, r.Script)
}

// moveLogs moves a standby's logs into the cell's evidence, once its programs have stopped.
func (r *run) moveLogs(context.Context) error {
	if r.earlyLogs == nil {
		return nil
	}
	r.logs = filepath.Join(r.EvidenceDir, "logs")
	err := os.CopyFS(r.logs, os.DirFS(r.earlyLogs.Path))
	return errors.Join(err, r.earlyLogs.Remove())
}
