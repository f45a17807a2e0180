// Package sandbox runs an executable in user, mount, network, process and host-name namespaces of its own.
// That takes no root. The executable sees none of the user's files, and has no route out.
package sandbox

import (
	"errors"
	"net"
	"net/netip"
	"os"
	"sync"
	"syscall"

	"github.com/kuberepro/kuberepro/internal/sys/loopback"
)

// Spec describes a sandbox.
type Spec struct {
	// Root is an empty folder, which becomes /.
	Root     string
	Mounts   []Mount
	Hostname string
	// Address is the sandbox's own, besides those of loopback.
	Address netip.Addr
	// Forward is the one address of this machine that can be reached from inside. It is on loopback.
	Forward netip.AddrPort
	// Command begins with the full path of an executable inside. Without one, the sandbox ends once it is set up.
	Command []string
	Dir     string
	// Env is the command's whole environment.
	Env []string
}

// Mount shows a file or folder of this machine inside.
type Mount struct {
	From, To string
	ReadOnly bool
}

// Sandbox is a running command.
type Sandbox struct {
	// Done is closed when everything in the sandbox has ended.
	Done chan struct{}
	// ExitCode is then the command's, or 128 plus the signal that ended it.
	ExitCode int

	init *os.Process
	// control leads to the first process inside, which answers one request at a time.
	control    *net.UnixConn
	requesting sync.Mutex
}

// Terminate sends SIGTERM to the command.
func (s *Sandbox) Terminate() {
	_ = s.init.Signal(syscall.SIGTERM) // It may have ended.
}

// Stop kills the sandbox, and waits for its end.
func (s *Sandbox) Stop() {
	_ = s.init.Kill() // It may have ended.
	<-s.Done
}

// Dial connects to an address as a process inside would.
func (s *Sandbox) Dial(address netip.AddrPort) (net.Conn, error) {
	socket, err := s.request([]byte(address.String()))
	if err != nil {
		return nil, err
	}
	defer func() { _ = socket.Close() }()
	return net.FileConn(socket)
}

// maxAnswer is the longest error message of the init process.
const maxAnswer = 4096

// request sends a line to the init process, and returns the socket or the error with which it replies.
func (s *Sandbox) request(line []byte) (*os.File, error) {
	s.requesting.Lock()
	defer s.requesting.Unlock()
	if _, err := s.control.Write(append(line, '\n')); err != nil {
		return nil, err
	}
	message := make([]byte, maxAnswer)
	rights := make([]byte, syscall.CmsgSpace(4))
	length, rightsLength, _, _, err := s.control.ReadMsgUnix(message, rights)
	if err != nil {
		return nil, err
	}
	messages, _ := syscall.ParseSocketControlMessage(rights[:rightsLength])
	if len(messages) == 0 {
		return nil, errors.New(string(message[:length]))
	}
	descriptors, err := syscall.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(descriptors[0]), "socket"), nil
}

// forward passes each connection that is made inside on to the same address outside, until the sandbox ends.
func (s *Sandbox) forward(listener net.Listener) {
	go func() {
		<-s.Done
		_ = listener.Close()
	}()
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		outside, err := net.DialTCP("tcp", nil, listener.Addr().(*net.TCPAddr))
		if err != nil {
			_ = inside.Close()
			continue
		}
		go loopback.Join(inside, outside)
	}
}
