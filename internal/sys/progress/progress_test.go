package progress

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// written gives what is in a file after a function has used it, with a clock that only sleeping moves.
func written(t *testing.T, use func(*os.File)) string {
	t.Helper()
	out, err := os.Create(filepath.Join(t.TempDir(), "out"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = out.Close() }()
	synctest.Test(t, func(*testing.T) { use(out) })
	content, err := os.ReadFile(out.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestALogGetsALineForEachTaskAndAReminder(t *testing.T) {
	const end = "  cell [1m2s]: step \ufffd1\ncell: absent\n"
	for setting, want := range map[string]string{"": "  cell [1m0s]: step \ufffd1\ncell: absent\n", "steps": "  cell [0s]: starting\n  cell [2s]: step \ufffd1\n" + end} {
		t.Setenv("KUBEREPRO_PROGRESS", setting)
		got := written(t, func(out *os.File) {
			d := New(out)
			defer d.Close()
			d.Update("a", "cell", "starting")
			d.Update("a", "cell", "starting")
			time.Sleep(2 * time.Second)
			d.Update("a", "cell", "step\n\x1b1")
			time.Sleep(reminderTime + time.Second)
			d.Finish("a", "cell: absent")
			time.Sleep(2 * reminderTime)
		})
		if got != want {
			t.Errorf("with %q: got %q, want %q", setting, got, want)
		}
	}
}

func TestATerminalHasItsRunningTasksErasedAndNeverWrapped(t *testing.T) {
	got := written(t, func(out *os.File) {
		d := &Display{out: out, live: true, stop: make(chan struct{})}
		defer d.Close()
		d.Update("a", "a", strings.Repeat("ü", 200))
		d.Update("b", "b", "waiting")
		d.refresh()
		d.Finish("a", "done")
		d.refresh()
	})
	if want := "| a [0s]: " + strings.Repeat("ü", 109) + "\n| b [0s]: waiting\n\x1b[2F\x1b[Jdone\n| b [0s]: waiting\n\x1b[1F\x1b[J"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
