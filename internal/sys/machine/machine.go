// Package machine reads the limits of the machine that runs kuberepro.
package machine

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Room says how much is free in a folder, which need not exist yet. It fails if that is too little, or the folder cannot be written.
func Room(dir string, wanted uint64) (string, error) {
	existing := dir
	for {
		if _, err := os.Stat(existing); !errors.Is(err, fs.ErrNotExist) || existing == filepath.Dir(existing) {
			break
		}
		existing = filepath.Dir(existing)
	}
	var disk unix.Statfs_t
	if err := errors.Join(unix.Access(existing+"/.", unix.W_OK), unix.Statfs(existing, &disk)); err != nil {
		return "", fmt.Errorf("%s cannot be written: %w", dir, err)
	}
	free := disk.Bavail * uint64(disk.Bsize)
	state := fmt.Sprintf("%s has %.1f GiB free", dir, float64(free)/(1<<30))
	if free < wanted {
		return "", fmt.Errorf("%s, and needs %d", state, wanted>>30)
	}
	return state, nil
}

// Full reports whether the disk that holds a folder has less than a mebibyte free.
func Full(dir string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < 1<<20
}

// Sysctl reads a numeric setting of Linux, such as fs.inotify.max_user_watches.
func Sysctl(name string) (int, error) {
	content, err := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(string(content)))
}

// Isolated reports whether this process has another network namespace than the one that started it.
func Isolated() bool {
	own, ownErr := os.Readlink("/proc/self/ns/net")
	parent, parentErr := os.Readlink(fmt.Sprintf("/proc/%d/ns/net", os.Getppid()))
	return ownErr == nil && parentErr == nil && own != parent
}

// FreeMemory is what new processes can take without swapping or passing a container's limit, or the largest number where that is not known.
func FreeMemory() uint64 {
	free := cgroupMemoryLimit(os.DirFS("/"))
	if system, err := procfs.NewDefaultFS(); err == nil {
		if memory, err := system.Meminfo(); err == nil && memory.MemAvailableBytes != nil {
			free = min(free, *memory.MemAvailableBytes)
		}
	}
	return free
}

// cgroupMemoryLimit returns the lowest limit of this process's cgroup and its parents, in version 1 or 2 of cgroups.
func cgroupMemoryLimit(root fs.FS) uint64 {
	lowest := uint64(math.MaxUint64)
	cgroups, _ := fs.ReadFile(root, "proc/self/cgroup") // Only Linux has it.
	for line := range strings.Lines(string(cgroups)) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controller, cgroup, _ := strings.Cut(line, ":")
		file := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controller]
		for dir := path.Join("/", cgroup); file != ""; dir = path.Dir(dir) {
			content, _ := fs.ReadFile(root, path.Join("sys/fs/cgroup", controller, dir, file)) // A container sees only some levels.
			if limit, err := strconv.ParseUint(strings.TrimSpace(string(content)), 10, 64); err == nil {
				lowest = min(lowest, limit)
			}
			if dir == "/" {
				break
			}
		}
	}
	return lowest
}
