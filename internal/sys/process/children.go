package process

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

// stopGrace is how long a command has to clean up after SIGTERM.
const stopGrace = 5 * time.Second

// RunWithChildren runs a command of the user's, in their folder and with their environment plus env.
// When it has ended, or ctx has, nothing that it started lives on. An error means that it did not start.
func RunWithChildren(ctx context.Context, words, env []string, output io.Writer) (*os.ProcessState, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	mark := "KUBEREPRO_COMMAND_" + rand.Text() + "=1"
	defer Guard(mark)()

	// With a pipe of its own, Wait would also wait for every child that holds it.
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	command := newCommand(ctx, "", words[0], words[1:])
	command.Env = slices.Concat(command.Environ(), env, []string{mark})
	command.Stdout = writer
	command.Stderr = writer
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGTERM) }
	command.WaitDelay = stopGrace
	if err := errors.Join(command.Start(), writer.Close()); err != nil {
		return nil, errors.Join(err, reader.Close())
	}
	var copying sync.WaitGroup
	copying.Go(func() { _, _ = io.Copy(output, reader) })
	_ = command.Wait() // ProcessState says how it ended.
	err = errors.Join(killGroup(command.Process), KillDescendants(mark), reader.SetReadDeadline(time.Now().Add(stopGrace)))
	copying.Wait()
	return command.ProcessState, errors.Join(err, reader.Close())
}
