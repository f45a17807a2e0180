package process

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
)

// maxOutput bounds each of the two outputs of a confined program.
const maxOutput = 8 << 20

// ErrTooMuchOutput is why a confined program was ended.
var ErrTooMuchOutput = fmt.Errorf("it wrote over %d MiB", maxOutput>>20)

// Confined is a program that runs to its end, with none of this process's environment.
type Confined struct {
	Path, Dir, Stdin string
	Args, Env        []string
}

// Ended is the result of a confined program.
type Ended struct {
	ExitCode       int
	Stdout, Stderr string
}

// Run gives an error only if the program did not end by itself. It then still returns what had been written.
func (c Confined) Run(ctx context.Context) (Ended, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	stdout, stderr := &limitedWriter{stop: stop}, &limitedWriter{stop: stop}
	command := newCommand(ctx, c.Dir, c.Path, c.Args)
	command.Env = append([]string{}, c.Env...)
	command.Stdin = strings.NewReader(c.Stdin)
	command.Stdout, command.Stderr = stdout, stderr
	err := command.Run()
	ended := Ended{ExitCode: command.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
	if ctx.Err() != nil {
		return ended, context.Cause(ctx)
	}
	if exit, is := errors.AsType[*exec.ExitError](err); is && exit.Exited() {
		return ended, nil
	}
	return ended, err
}

// limitedWriter collects output, and stops the program at maxOutput.
type limitedWriter struct {
	text []byte
	stop context.CancelCauseFunc
}

func (b *limitedWriter) Write(more []byte) (int, error) {
	if len(b.text)+len(more) > maxOutput {
		b.stop(ErrTooMuchOutput)
		return 0, ErrTooMuchOutput
	}
	b.text = append(b.text, more...)
	return len(more), nil
}

func (b *limitedWriter) String() string { return strings.ToValidUTF8(string(b.text), "\uFFFD") }
