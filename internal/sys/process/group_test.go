package process

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/kuberepro/kuberepro/internal/sys/await"
)

func startShell(t *testing.T, script string) (*Group, chan error) {
	t.Helper()
	failures := make(chan error, 1)
	group := NewGroup(t.TempDir(), func(err error) { failures <- err })
	t.Cleanup(func() { _ = group.Stop() })
	if err := group.Start(Server{Name: "worker", Path: "/bin/sh", Args: []string{"-c", script}, Dir: t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	return group, failures
}

func TestADeathIsReportedWithTheEndOfTheLog(t *testing.T) {
	t.Setenv("CLOUD_TOKEN", "leaked")
	_, failures := startShell(t, `i=0; while [ $i -lt 50 ]; do echo line$i; i=$((i+1)); done; echo "token=[$CLOUD_TOKEN]"; exit 7`)
	message := (<-failures).Error()
	for _, want := range []string{"worker died (exit status 7)", "line49", "token=[]"} {
		if !strings.Contains(message, want) {
			t.Errorf("%q lacks %q", message, want)
		}
	}
	if strings.Contains(message, "line1\n") {
		t.Errorf("%q holds the start of the log", message)
	}
}

func TestStopEndsAFrozenServerAndIsNoFailure(t *testing.T) {
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		t.Skip("suspension is read from /proc")
	}
	group, failures := startShell(t, "kill -STOP $$")
	pid := group.children[0].process.Pid
	err := await.Success(t.Context(), time.Minute, "the suspension to show", func(context.Context) error {
		if group.Frozen() == nil {
			return os.ErrNotExist
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	if err := group.Stop(); err != nil || len(failures) > 0 {
		t.Errorf("Stop gave %v and %d failures", err, len(failures))
	}
	if syscall.Kill(pid, 0) == nil {
		t.Error("the server lives on")
	}
}

func TestTheChildrenOfAServerEndWithIt(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	// The child holds the pipe open for as long as it lives.
	_, failures := startShell(t, `exec 3>"`+pipe+`"; (sleep 20; echo alive >&3) & exit 2`)
	if written, err := os.ReadFile(pipe); err != nil || len(written) > 0 {
		t.Errorf("the child wrote %q (%v)", written, err)
	}
	if err := <-failures; !strings.Contains(err.Error(), "exit status 2") {
		t.Error(err)
	}
}

func TestARefusedFlagIsQuotedWithoutTheUsage(t *testing.T) {
	_, failures := startShell(t, `echo 'Error: unknown flag: --new'; echo Usage:; for i in 1 2 3 4 5 6 7 8 9 10 11 12 13; do echo " --old$i"; done; exit 1`)
	if message := (<-failures).Error(); !strings.HasSuffix(message, "\nError: unknown flag: --new") {
		t.Error(message)
	}
}
