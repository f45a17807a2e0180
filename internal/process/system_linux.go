package process

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// attributes keep Ctrl-C away from a child, and have the kernel kill it if the harness dies.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func suspended(pid int) bool {
	stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return false
	}
	// The state follows the program's name, which is in brackets and may hold anything.
	state := bytes.TrimSpace(stat[bytes.LastIndexByte(stat, ')')+1:])
	return bytes.HasPrefix(state, []byte("T"))
}

// KillDescendants kills the processes that inherited a variable, given as NAME=VALUE, which
// only a child of this run was given. It finds those that have left their process group.
func KillDescendants(variable string) error {
	entries, err := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, notProcess := strconv.Atoi(entry.Name())
		if notProcess != nil {
			continue
		}
		environment, _ := os.ReadFile("/proc/" + entry.Name() + "/environ") // Another user's is unreadable.
		if slices.Contains(strings.Split(string(environment), "\x00"), variable) {
			_ = syscall.Kill(pid, syscall.SIGKILL) // It may have ended meanwhile.
		}
	}
	return err
}
