package process

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"al.essio.dev/pkg/shellescape"
)

// Tool says how one of the user's tools is run.
type Tool struct {
	Dir string
	// Env is added to the user's environment.
	Env []string
	// OnLine, if set, gets each line of the standard error as it comes.
	OnLine func(string)
	// Yields gives the tool and its children only the processor time that others leave.
	Yields bool
}

// yieldingNice leaves a tool about a thirtieth of a processor that another process wants.
const yieldingNice = 15

// Output runs a tool in dir, with the user's environment plus env.
func Output(ctx context.Context, dir string, env []string, path string, args ...string) ([]byte, error) {
	return Tool{Dir: dir, Env: env}.Run(ctx, path, args...)
}

// Run runs the tool to its end. It returns the standard output even when the tool fails.
func (t Tool) Run(ctx context.Context, path string, args ...string) ([]byte, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var stdout bytes.Buffer
	stderr := lineWriter{onLine: t.OnLine}
	command := newCommand(ctx, t.Dir, path, args)
	command.Env = append(command.Environ(), t.Env...)
	command.Stdout, command.Stderr = &stdout, &stderr
	err := command.Start()
	if err == nil {
		if t.Yields {
			_ = syscall.Setpriority(syscall.PRIO_PGRP, command.Process.Pid, yieldingNice) // It has ended, or yields more already.
		}
		err = command.Wait()
	}
	if err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if full := fullDisk(slices.Concat(stdout.Bytes(), stderr.text), t.Dir); full != "" {
			err = fmt.Errorf("%s (%w)", full, err)
		}
		return stdout.Bytes(), &Failure{Stderr: string(stderr.text), command: shellescape.QuoteCommand(command.Args), cause: err}
	}
	return stdout.Bytes(), nil
}

// Failure is the error of a tool that failed. Its message has the command and the end of Stderr.
type Failure struct {
	Stderr  string
	command string
	cause   error
}

func (f *Failure) Error() string {
	return fmt.Sprintf("%s: %s\n%s", f.command, f.cause, LastLines(f.Stderr))
}

func (f *Failure) Unwrap() error { return f.cause }

// lineWriter collects what is written to it, and passes each complete line to onLine.
type lineWriter struct {
	onLine   func(string)
	text     []byte
	reported int
}

func (f *lineWriter) Write(more []byte) (int, error) {
	f.text = append(f.text, more...)
	for {
		line, _, whole := bytes.Cut(f.text[f.reported:], []byte("\n"))
		if !whole || f.onLine == nil {
			return len(more), nil
		}
		f.reported += len(line) + 1
		f.onLine(string(line))
	}
}

// newCommand makes a command that runs in a process group of its own, all of which is killed when ctx ends.
// The caller must lock its thread until the command has ended, since the parent-death signal fires when the starting thread ends.
func newCommand(ctx context.Context, dir, path string, args []string) *exec.Cmd {
	command := exec.CommandContext(ctx, path, args...)
	command.Dir = dir
	command.SysProcAttr = attributes()
	command.Cancel = func() error { return killGroup(command.Process) }
	return command
}
