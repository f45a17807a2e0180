package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// hostPaths are mounted read-only in place of an image: libraries, time zones, CAs and devices.
var hostPaths = []string{"/usr", "/lib", "/lib64", "/bin", "/nix/store", "/etc/ssl/certs", "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"}

// enterRoot mounts everything under the spec's root, and makes that /.
func enterRoot(spec Spec) error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return os.NewSyscallError("mounting", err)
	}
	if err := unix.Mount("tmpfs", spec.Root, "tmpfs", 0, ""); err != nil {
		return os.NewSyscallError("mounting", err)
	}
	// A mount must come after the one that it lies in.
	mounts := slices.SortedStableFunc(slices.Values(spec.Mounts), func(a, b Mount) int { return len(a.To) - len(b.To) })
	mounts = append(mounts, hostMounts(mounts, hostPaths)...)
	if err := createBaseFiles(spec); err != nil {
		return err
	}
	for _, mount := range mounts {
		if err := bind(spec.Root, mount); err != nil {
			return fmt.Errorf("mounting %s: %w", mount.To, err)
		}
	}
	// For a user who is root, /proc holds the settings of the machine's kernel.
	for _, mount := range append(mounts, Mount{To: "/proc", ReadOnly: true}) {
		if mount.ReadOnly {
			// Linux before 5.12 lacks this call, and the mount then stays as the user's rights make it.
			_ = unix.MountSetattr(unix.AT_FDCWD, filepath.Join(spec.Root, filepath.Join("/", mount.To)), unix.AT_RECURSIVE, &unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})
		}
	}
	return cmp.Or(unix.Chroot(spec.Root), os.Chdir("/"))
}

// hostMounts returns mounts for those paths that no other mount covers.
// A folder that another mount lies in is mounted entry by entry, since nothing may be created in the host's own.
func hostMounts(mounts []Mount, paths []string) (found []Mount) {
	for _, path := range paths {
		_, missing := os.Stat(path)
		switch {
		case missing != nil || slices.ContainsFunc(mounts, func(m Mount) bool { return strings.HasPrefix(path+"/", filepath.Join("/", m.To)+"/") }):
		case slices.ContainsFunc(mounts, func(m Mount) bool { return strings.HasPrefix(filepath.Join("/", m.To), path+"/") }):
			entries, _ := filepath.Glob(path + "/*") // A name that is no pattern has nothing to lend.
			found = append(found, hostMounts(mounts, entries)...)
		default:
			found = append(found, Mount{From: path, To: path, ReadOnly: true})
		}
	}
	return found
}

// createBaseFiles creates the folders and files that every container has.
func createBaseFiles(spec Spec) error {
	inside := func(path string) string { return filepath.Join(spec.Root, filepath.Join("/", path)) }
	for _, folder := range []string{"tmp", "etc", "proc", "run", "var", "dev", "root", spec.Dir} {
		if err := os.MkdirAll(inside(folder), 0o755); err != nil {
			return err
		}
	}
	// In a container that hides parts of its /proc, the kernel refuses a new one.
	if unix.Mount("proc", inside("proc"), "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, "") != nil {
		if err := bind(spec.Root, Mount{From: "/proc", To: "/proc"}); err != nil {
			return err
		}
	}
	return errors.Join(
		os.Symlink("../run", inside("var/run")),
		os.Symlink("/proc/self/fd/1", inside("dev/stdout")),
		os.Symlink("/proc/self/fd/2", inside("dev/stderr")),
		os.WriteFile(inside("etc/passwd"), []byte("root:x:0:0::/root:\n"), 0o644),
		os.WriteFile(inside("etc/resolv.conf"), []byte("nameserver 127.0.0.1\n"), 0o644),
		os.WriteFile(inside("etc/hosts"), fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s\n", spec.Address, spec.Hostname), 0o644),
	)
}

// bind bind-mounts a file or folder under root. It follows no link out of root, which an earlier command may have left in a volume.
func bind(root string, mount Mount) error {
	info, err := os.Stat(mount.From)
	if err != nil {
		return err
	}
	inside, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer func() { _ = inside.Close() }()
	to := filepath.Join(".", filepath.Join("/", mount.To))
	if _, missing := inside.Stat(to); missing != nil && info.IsDir() {
		err = inside.MkdirAll(to, 0o755)
	} else if missing != nil {
		err = cmp.Or(inside.MkdirAll(filepath.Dir(to), 0o755), inside.WriteFile(to, nil, 0o644))
	}
	if err != nil {
		return err
	}
	return unix.Mount(mount.From, filepath.Join(root, to), "", unix.MS_BIND|unix.MS_REC, "")
}
