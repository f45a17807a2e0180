package sandbox

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/netip"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// initName tells a new copy of this program that it is the first process of a sandbox.
const initName = "kuberepro-sandbox"

const (
	controlDescriptor = 3
	dialLimit         = time.Second
)

// This runs before main, so that it also works in a test or another program that uses the harness.
func init() {
	if len(os.Args) == 1 && os.Args[0] == initName {
		serve()
	}
}

// serve is the init process of a sandbox. It starts the command and dials for the harness.
// It exits with the command, or when the harness has gone, and the kernel then kills the rest.
func serve() {
	syscall.CloseOnExec(controlDescriptor)
	requests := bufio.NewReader(os.NewFile(controlDescriptor, "control"))
	line, _ := requests.ReadBytes('\n')
	terminate := make(chan os.Signal, 1)
	signal.Notify(terminate, syscall.SIGTERM)
	command, listener, err := startCommand(line)
	reply(listener, err)
	if command != nil {
		go func() { _ = command.Signal(<-terminate) }() // It may have ended.
		go func() {
			state, _ := command.Wait() // It is this process's child.
			os.Exit(exitCode(state))
		}()
	}
	for {
		address, err := requests.ReadString('\n')
		if err != nil {
			os.Exit(0)
		}
		connection, err := (&net.Dialer{Timeout: dialLimit}).DialContext(context.Background(), "tcp", strings.TrimSpace(address))
		dialed, _ := connection.(*net.TCPConn)
		reply(dialed, err)
	}
}

type socket interface {
	io.Closer
	syscall.Conn
}

// reply sends the harness a socket, or the error. A failure to send means that the harness has gone, and is ignored.
func reply(made socket, err error) {
	if err != nil {
		message := err.Error()
		_ = syscall.Sendmsg(controlDescriptor, []byte(message[:min(len(message), maxAnswer)]), nil, nil, 0)
		return
	}
	raw, _ := made.SyscallConn()
	_ = raw.Control(func(descriptor uintptr) {
		_ = syscall.Sendmsg(controlDescriptor, []byte{0}, syscall.UnixRights(int(descriptor)), nil, 0)
	})
	_ = made.Close()
}

func startCommand(encoded []byte) (command *os.Process, listener *net.TCPListener, err error) {
	var spec Spec
	if err := json.Unmarshal(encoded, &spec); err != nil {
		return nil, nil, err
	}
	if err := cmp.Or(enterRoot(spec), setUpLoopback(spec.Address), unix.Sethostname([]byte(spec.Hostname)), dropCapabilities()); err != nil {
		return nil, nil, err
	}
	listener, err = net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(spec.Forward))
	if err != nil || spec.Command == nil {
		return nil, listener, err
	}
	empty, err := os.Open(os.DevNull)
	if err != nil {
		return nil, nil, err
	}
	command, err = os.StartProcess(spec.Command[0], spec.Command, &os.ProcAttr{
		Dir: spec.Dir, Env: append([]string{}, spec.Env...), Files: []*os.File{empty, os.Stdout, os.Stderr},
	})
	return command, listener, err
}

// keptCapabilities are a subset of a container's. With others, the command could leave its root or make a mount writable.
var keptCapabilities = []uintptr{unix.CAP_CHOWN, unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETGID, unix.CAP_SETUID}

// dropCapabilities bounds those of the programs that this thread starts. During init, a goroutine stays on its thread.
func dropCapabilities() error {
	for capability := range uintptr(64) {
		if slices.Contains(keptCapabilities, capability) {
			continue
		}
		// EINVAL is for a number that the kernel does not have.
		if err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0); err != nil && !errors.Is(err, unix.EINVAL) {
			return os.NewSyscallError("dropping capabilities", err)
		}
	}
	return nil
}

// setUpLoopback puts the sandbox's own address on loopback, which is its only interface.
func setUpLoopback(own netip.Addr) error {
	descriptor, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(descriptor) }()
	up, _ := unix.NewIfreq("lo") // These names are valid.
	up.SetUint16(unix.IFF_UP)
	address, _ := unix.NewIfreq("lo:own")
	mask, _ := unix.NewIfreq("lo:own")
	err = cmp.Or(
		address.SetInet4Addr(own.AsSlice()),
		mask.SetInet4Addr(net.CIDRMask(32, 32)),
		unix.IoctlIfreq(descriptor, unix.SIOCSIFFLAGS, up),
		unix.IoctlIfreq(descriptor, unix.SIOCSIFADDR, address),
		unix.IoctlIfreq(descriptor, unix.SIOCSIFNETMASK, mask),
	)
	return os.NewSyscallError("setting up its network", err)
}
