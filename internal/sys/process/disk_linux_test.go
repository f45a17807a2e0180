package process

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
)

// The test runs again in namespaces of its own, where it may mount a small disk.
func TestAFullDiskIsCalledOne(t *testing.T) {
	if os.Getenv("IN_NAMESPACE") == "" {
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
		again.Env = append(os.Environ(), "IN_NAMESPACE=1")
		again.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}, GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
		}
		if output, err := again.CombinedOutput(); again.ProcessState == nil || strings.Contains(string(output), "cannot mount") {
			t.Skip("it needs user namespaces")
		} else if err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		return
	}
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=4m"); err != nil {
		t.Fatal("cannot mount: ", err)
	}
	defer func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) }()
	for _, test := range []struct {
		script string
		full   bool
	}{
		{"exit 1", false},
		{"echo 'panic: No space left on device' >&2; exit 2", true},
		{"cat /dev/zero >filler 2>/dev/null", true},
	} {
		failures := make(chan error, 1)
		group := NewGroup(t.TempDir(), func(err error) { failures <- err })
		server := Server{Name: "etcd", Path: "/bin/sh", Args: []string{"-c", test.script}, Dir: dir, AllowedCrash: func([]byte) bool { return test.full }}
		if err := group.Start(server); err != nil {
			t.Fatal(err)
		}
		died := <-failures
		_, failed := Output(t.Context(), dir, nil, server.Path, server.Args...)
		for _, err := range []error{died, failed} {
			if strings.Contains(err.Error(), "the disk that holds "+dir+" is full") != test.full {
				t.Errorf("%s: %v", test.script, err)
			}
		}
	}
}
