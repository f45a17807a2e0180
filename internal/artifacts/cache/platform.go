package cache

import (
	"bytes"
	"cmp"
	"debug/elf"
	"fmt"
	"io"
	"runtime"
	"slices"

	"github.com/kuberepro/kuberepro/internal/artifacts/files"
)

// Platform is the system for which an entry's executables are built.
type Platform struct{ OS, Arch string }

func (p Platform) String() string { return p.OS + "-" + p.Arch }

// Host is the platform of this machine.
func Host() Platform { return Platform{runtime.GOOS, runtime.GOARCH} }

// Platforms lists those that the cache can hold, this machine's first.
func Platforms() []Platform {
	all := []Platform{Host()}
	for _, arch := range []string{"amd64", "arm64"} {
		if linux := (Platform{"linux", arch}); linux != all[0] {
			all = append(all, linux)
		}
	}
	return all
}

// PlatformOf tells a Linux executable by its header. Anything else is taken to be for this machine.
func PlatformOf(executable string) Platform {
	file, err := elf.Open(executable)
	if err != nil {
		return Host()
	}
	defer func() { _ = file.Close() }()
	if arch, known := map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}[file.Machine]; known {
		return Platform{"linux", arch}
	}
	return Host()
}

// CheckExecutable accepts ELF, Mach-O and scripts.
func CheckExecutable(path string) error {
	return files.Read(path, func(content io.Reader) error {
		start, err := io.ReadAll(io.LimitReader(content, 4))
		if !bytes.HasPrefix(start, []byte("#!")) && !slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe"}, string(start)) {
			return cmp.Or(err, fmt.Errorf("%s is not an executable; if it is an archive, unpack it first", path))
		}
		return nil
	})
}
