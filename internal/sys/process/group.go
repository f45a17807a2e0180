// Package process runs child processes, notices when they die, and leaves none behind.
package process

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"
)

// prompt opens the line of a log that holds the command.
const prompt = "$ "

// Server describes a program that should run until it is stopped.
type Server struct {
	// Name is used in messages and for the log file.
	Name string
	Path string
	Args []string
	// Env is the whole environment: nothing is inherited, so the user's credentials stay out.
	Env []string
	// Dir is the working folder, and also HOME and TMPDIR.
	Dir string
	// NoDeleting keeps it from removing any file, where the kernel can do that.
	NoDeleting bool
	// AllowedCrash, if set, is given the log of a server that ended by itself. When it returns true, that is no failure.
	AllowedCrash func(log []byte) bool
}

// GCEnv is an environment in which a Go program spends memory to collect its garbage less often.
// It saves a control plane a third of its processor time.
func GCEnv() []string { return []string{"GOGC=400"} }

// Group owns servers that are stopped together.
type Group struct {
	logDir    string
	onFailure func(error)

	mu       sync.Mutex
	children []*child
}

type child struct {
	server  Server
	process *os.Process
	exited  chan struct{}
	stopped bool
}

// NewGroup makes a group that writes logs to logDir and calls onFailure when a server exits by itself.
func NewGroup(logDir string, onFailure func(error)) *Group {
	return &Group{logDir: logDir, onFailure: onFailure}
}

// LogPath is the file that holds a server's output.
func (g *Group) LogPath(name string) string { return filepath.Join(g.logDir, name+".log") }

// Start launches a server.
func (g *Group) Start(server Server) error {
	log, err := OpenLog(g.LogPath(server.Name), append([]string{server.Path}, server.Args...))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()

	command := newCommand(context.Background(), server.Dir, server.Path, server.Args) // Stop ends it, after the evidence is saved.
	command.Env = append([]string{"HOME=" + server.Dir, "TMPDIR=" + server.Dir}, server.Env...)
	command.Stdout, command.Stderr = log, log

	started := make(chan error)
	go g.supervise(server, command, started)
	if err := <-started; err != nil {
		return fmt.Errorf("starting %s: %w", server.Name, err)
	}
	return nil
}

// withoutDeleting runs functions on one thread that may remove no file, and whose children inherit that.
// The thread never ends, since that would kill whatever a library had started from it with a parent-death signal.
var withoutDeleting = sync.OnceValue(func() func(func() error) error {
	calls, results := make(chan func() error), make(chan error)
	go func() {
		runtime.LockOSThread()
		ForbidDeleting()
		for call := range calls {
			results <- call()
		}
	}()
	return func(call func() error) error {
		calls <- call
		return <-results
	}
})

func (g *Group) supervise(server Server, command *exec.Cmd, started chan<- error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start := command.Start
	if server.NoDeleting {
		start = func() error { return withoutDeleting()(command.Start) }
	}
	if err := start(); err != nil {
		started <- err
		return
	}
	running := &child{server: server, process: command.Process, exited: make(chan struct{})}
	defer close(running.exited)
	g.mu.Lock()
	g.children = append(g.children, running)
	g.mu.Unlock()
	started <- nil

	_ = command.Wait() // ProcessState says how it ended.
	// End what the server has started now, while the group's id cannot have gone to another process.
	_ = killGroup(command.Process)
	g.mu.Lock()
	expected := running.stopped
	g.mu.Unlock()
	if expected {
		return
	}
	if err := g.failure(server, command.ProcessState); err != nil {
		g.onFailure(err)
	}
}

// failure says why a server ended by itself, or returns nil if its AllowedCrash accepts that.
// A full disk is never accepted, nor is a signal from outside, such as that of the OOM killer.
func (g *Group) failure(server Server, end *os.ProcessState) error {
	path := g.LogPath(server.Name)
	starts, err := ReadLog(path)
	// After an upgrade, the log also holds what the earlier release wrote.
	log := starts[len(starts)-1]
	if full := fullDisk(log, server.Dir, g.logDir); full != "" {
		return fmt.Errorf("%s died because %s", server.Name, full)
	}
	if err == nil && server.AllowedCrash != nil && end.Exited() && server.AllowedCrash(log) {
		return nil
	}
	// A program that refuses its flags says why above a long list of them.
	if reason, _, refused := bytes.Cut(log, []byte("\nUsage")); refused && len(reason) < tailBytes {
		return fmt.Errorf("%s died (%s); its log, up to its usage text:\n%s", server.Name, end, LastLines(string(reason)))
	}
	return fmt.Errorf("%s died (%s); the end of its log:\n%s", server.Name, end, LogTail(path))
}

// Exposed returns an error that names a server with a port that other machines could reach.
func (g *Group) Exposed() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	isOpen := func(address netip.AddrPort) bool { return !address.Addr().Unmap().IsLoopback() }
	var pids []int
	for _, running := range g.children {
		pids = append(pids, running.process.Pid)
	}
	// The kernel's table is slow to read, so it is read for each server only to name the culprit.
	if !slices.ContainsFunc(Listening(pids...), isOpen) {
		return nil
	}
	for _, running := range g.children {
		addresses := Listening(running.process.Pid)
		if at := slices.IndexFunc(addresses, isOpen); at >= 0 {
			return fmt.Errorf("%s listens on %s, which is not on loopback", running.server.Name, addresses[at])
		}
	}
	return nil
}

// Frozen returns an error that names a server that a signal or a debugger has suspended.
func (g *Group) Frozen() error {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, running := range g.children {
		if suspended(running.process.Pid) {
			return fmt.Errorf("%s is suspended", running.server.Name)
		}
	}
	return nil
}

// Stop kills every server and waits for it. Their state is thrown away, so none needs a graceful end.
func (g *Group) Stop() error { return g.stop(func(*child) bool { return true }) }

// StopOne kills one server and waits for it.
func (g *Group) StopOne(name string) error {
	return g.stop(func(c *child) bool { return c.server.Name == name })
}

func (g *Group) stop(chosen func(*child) bool) error {
	var children []*child
	g.mu.Lock()
	g.children = slices.DeleteFunc(g.children, func(running *child) bool {
		running.stopped = chosen(running)
		if running.stopped {
			children = append(children, running)
		}
		return running.stopped
	})
	g.mu.Unlock()
	var failures []error
	for _, running := range slices.Backward(children) {
		select {
		case <-running.exited:
			continue // Its group ended with it.
		default:
		}
		if err := killGroup(running.process); err != nil {
			failures = append(failures, fmt.Errorf("stopping %s: %w", running.server.Name, err))
			continue
		}
		<-running.exited
	}
	return errors.Join(failures...)
}

func killGroup(leader *os.Process) error {
	if err := syscall.Kill(-leader.Pid, syscall.SIGKILL); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

// Suspend kills a server, and returns what starts it again as it was. That is nil if the group has no such server.
func (g *Group) Suspend(name string) (resume func() error, _ error) {
	g.mu.Lock()
	for _, running := range slices.Backward(g.children) {
		if running.server.Name == name && resume == nil {
			resume = func() error { return g.Start(running.server) }
		}
	}
	g.mu.Unlock()
	return resume, g.StopOne(name)
}

// Has reports whether a server of that name has been started, and not stopped.
func (g *Group) Has(name string) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.ContainsFunc(g.children, func(running *child) bool { return running.server.Name == name })
}
