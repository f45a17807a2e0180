package artifacts

import (
	"debug/elf"
	"runtime"
)

// Platform is the system for which an entry's executables are built.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "-" + p.Arch }

func hostPlatform() Platform { return Platform{runtime.GOOS, runtime.GOARCH} }

// ForLinux returns a view of the store that holds and obtains what runs in a node of this architecture.
func (s *Store) ForLinux(arch string) *Store { return s.on(Platform{"linux", arch}) }

func (s *Store) on(platform Platform) *Store {
	view := *s
	view.platform = platform
	return &view
}

// platforms lists those that the cache can hold, this machine's first.
func platforms() []Platform {
	all := []Platform{hostPlatform()}
	for _, arch := range []string{"amd64", "arm64"} {
		if linux := (Platform{"linux", arch}); linux != all[0] {
			all = append(all, linux)
		}
	}
	return all
}

// platformOf tells a Linux executable by its header. Anything else is taken to be for this machine.
func platformOf(executable string) Platform {
	file, err := elf.Open(executable)
	if err != nil {
		return hostPlatform()
	}
	defer func() { _ = file.Close() }()
	if arch, known := map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[file.Machine]; known {
		return Platform{"linux", arch}
	}
	return hostPlatform()
}

// condaSubdir is conda-forge's name for the platform.
func (p Platform) condaSubdir() string {
	return map[Platform]string{
		{"linux", "amd64"}: "linux-64", {"linux", "arm64"}: "linux-aarch64", {"darwin", "amd64"}: "osx-64", {"darwin", "arm64"}: "osx-arm64",
	}[p]
}
