package sandbox

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"syscall"
)

// Start returns once the command runs. Its output goes to log, which may be nil.
func Start(spec Spec, log *os.File) (*Sandbox, error) {
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	outer := os.NewFile(uintptr(pair[0]), "control")
	inner := os.NewFile(uintptr(pair[1]), "control")
	control, err := net.FileConn(outer)
	_ = outer.Close()
	if err != nil {
		return nil, errors.Join(err, inner.Close())
	}
	first, err := os.StartProcess("/proc/self/exe", []string{initName}, &os.ProcAttr{
		Env: []string{"GOMAXPROCS=1"}, Files: []*os.File{nil, log, log, inner},
		Sys: &syscall.SysProcAttr{
			Setpgid:     true,
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET | syscall.CLONE_NEWPID | syscall.CLONE_NEWUTS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		},
	})
	_ = inner.Close()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("making the namespaces: %w", errors.Unwrap(err)), control.Close())
	}
	s := &Sandbox{Done: make(chan struct{}), init: first, control: control.(*net.UnixConn)}
	go s.wait()
	if err := s.setUp(spec); err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Sandbox) setUp(spec Spec) error {
	encoded, _ := json.Marshal(spec) // It holds only texts.
	socket, err := s.request(encoded)
	if err != nil {
		return err
	}
	defer func() { _ = socket.Close() }()
	listener, err := net.FileListener(socket)
	if err == nil {
		go s.forward(listener)
	}
	return err
}

func (s *Sandbox) wait() {
	defer close(s.Done)
	if state, err := s.init.Wait(); err == nil {
		s.ExitCode = exitCode(state)
	}
	// An answer may still be on its way.
	s.requesting.Lock()
	defer s.requesting.Unlock()
	_ = s.control.Close()
}

func exitCode(state *os.ProcessState) int {
	if status := state.Sys().(syscall.WaitStatus); status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
