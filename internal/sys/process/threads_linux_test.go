package process

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Terraform is started with a parent-death signal from any thread, and dies if that thread ends.
func TestNoThreadEndsWithAServer(t *testing.T) {
	group := NewGroup(t.TempDir(), func(err error) { t.Error(err) })
	for i := range 4 {
		if err := group.Start(Server{Name: fmt.Sprint("sleep", i), Path: "/bin/sleep", Args: []string{"60"}, Dir: t.TempDir(), NoDeleting: i%2 == 0}); err != nil {
			t.Fatal(err)
		}
	}
	threads, _ := filepath.Glob("/proc/self/task/*")
	if err := group.Stop(); err != nil || len(threads) == 0 {
		t.Fatal(threads, err)
	}
	time.Sleep(100 * time.Millisecond)
	for _, thread := range threads {
		if _, err := os.Stat(thread); err != nil {
			t.Error(err)
		}
	}
}
