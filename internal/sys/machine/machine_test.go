package machine

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"testing/fstest"
)

func TestRoomIsMeasuredWhereAFolderWouldBeMade(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("file", nil, 0o755); err != nil {
		t.Fatal(err)
	}
	for _, row := range []struct {
		dir    string
		wanted uint64
		want   string
	}{
		{"new/cache", 0, `^new/cache has \d+\.\d GiB free$`},
		{"new/cache", 1 << 62, `^error: .* GiB free, and needs 4294967296$`},
		{"file", 0, `^error: file cannot be written`},
		{"file/cache", 0, `^error: file/cache cannot be written`},
	} {
		got, err := Room(row.dir, row.wanted)
		if err != nil {
			got = "error: " + err.Error()
		}
		if !regexp.MustCompile(row.want).MatchString(got) {
			t.Errorf("got %q, want %s", got, row.want)
		}
	}
	if names, _ := filepath.Glob("*"); len(names) != 1 {
		t.Errorf("the folder now holds %v", names)
	}
}

func TestTheLowestMemoryLimitOfACgroupAndItsParentsCounts(t *testing.T) {
	for want, files := range map[uint64]map[string]string{
		math.MaxUint64: {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "max\n"},
		2048:           {"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "2048\n"},
		100:            {"proc/self/cgroup": "0::/pod/app\n", "sys/fs/cgroup/pod/memory.max": "100\n", "sys/fs/cgroup/pod/app/memory.max": "200\n"},
		300:            {"proc/self/cgroup": "5:cpu:/pod\n4:memory:/pod\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "300\n"},
	} {
		root := fstest.MapFS{}
		for name, content := range files {
			root[name] = &fstest.MapFile{Data: []byte(content)}
		}
		if got := cgroupMemoryLimit(root); got != want {
			t.Errorf("%v gave %d; want %d", files, got, want)
		}
	}
}
