package process

import (
	"fmt"
	"io"
	"net/netip"
	"os/exec"
	"slices"
	"syscall"
	"unsafe"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// attributes keep Ctrl-C away from a child, and have the kernel kill it if the harness dies.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

// ForbidDeleting keeps this thread, and what it starts, from removing any file. It does nothing on a kernel without Landlock.
func ForbidDeleting() {
	rules := unix.LandlockRulesetAttr{Handled_access_fs: unix.LANDLOCK_ACCESS_FS_REMOVE_DIR | unix.LANDLOCK_ACCESS_FS_REMOVE_FILE}
	ruleset, _, failure := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&rules)), unsafe.Sizeof(rules), 0)
	if failure != 0 {
		return
	}
	// A kernel that has made the ruleset takes these.
	_ = unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
	_, _, _ = unix.Syscall(unix.SYS_LANDLOCK_RESTRICT_SELF, ruleset, 0, 0)
	_ = unix.Close(int(ruleset))
}

func suspended(pid int) bool {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return false
	}
	stat, err := process.Stat()
	return err == nil && stat.State == "T"
}

// KillDescendants kills the processes that inherited a variable, given as NAME=VALUE, which
// only a child of this run was given. It finds those that have left their process group.
func KillDescendants(variable string) error {
	processes, err := procfs.AllProcs()
	for _, process := range processes {
		environment, _ := process.Environ() // Another user's is unreadable.
		if slices.Contains(environment, variable) {
			_ = syscall.Kill(process.PID, syscall.SIGKILL) // It may have ended meanwhile.
		}
	}
	return err
}

// Guard does what KillDescendants does when this process dies, even by kill -9, until it is released.
// The kernel closes the pipe on which a shell waits.
func Guard(variable string) (release func()) {
	const script = `read _ || for file in $(grep -lszxF -e "$0" /proc/[0-9]*/environ); do file=${file#/proc/}; kill -9 "${file%/*}"; done`
	shell := exec.Command("/bin/sh", "-c", script, variable) //nolint:noctx // It has to outlive this process.
	shell.Env, shell.Dir, shell.SysProcAttr = []string{"PATH=/usr/bin:/bin:/usr/local/bin"}, "/", &syscall.SysProcAttr{Setpgid: true}
	pipe, err := shell.StdinPipe()
	if err != nil || shell.Start() != nil {
		return func() {} // An image with no shell ends with all of its processes anyway.
	}
	return func() {
		_, _ = io.WriteString(pipe, "\n")
		_ = shell.Wait()
	}
}

const tcpListen = 10

// Listening returns the TCP addresses on which a process accepts connections.
func Listening(pids ...int) (addresses []netip.AddrPort) {
	system, err := procfs.NewDefaultFS()
	if err != nil {
		return nil
	}
	// A process that has ended has no files, and a machine may have no IPv6.
	var files []string
	for _, pid := range pids {
		if process, err := system.Proc(pid); err == nil {
			own, _ := process.FileDescriptorTargets()
			files = append(files, own...)
		}
	}
	four, _ := system.NetTCP() //nolint:staticcheck // The other way is netlink, for a table of a few lines.
	six, _ := system.NetTCP6() //nolint:staticcheck // As above.
	for _, socket := range append(four, six...) {
		if socket.St == tcpListen && slices.Contains(files, fmt.Sprintf("socket:[%d]", socket.Inode)) {
			host, _ := netip.AddrFromSlice(socket.LocalAddr)
			addresses = append(addresses, netip.AddrPortFrom(host, uint16(socket.LocalPort)))
		}
	}
	return addresses
}
