package upstream

import (
	"context"
	"debug/elf"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// checkGlibc fails if an executable needs a newer C library than this machine has, so that the next source is tried.
func checkGlibc(ctx context.Context, executable string) error {
	file, err := elf.Open(executable)
	if err != nil {
		return nil // A script needs none.
	}
	defer func() { _ = file.Close() }()
	symbols, _ := file.ImportedSymbols() // A static executable has none.
	var needed *semver.Version
	for _, symbol := range symbols {
		text, isGlibc := strings.CutPrefix(symbol.Version, "GLIBC_")
		if release, err := semver.NewVersion(text); isGlibc && err == nil && (needed == nil || release.GreaterThan(needed)) {
			needed = release
		}
	}
	if needed == nil {
		return nil
	}
	answer, _ := process.Output(ctx, "", nil, "getconf", "GNU_LIBC_VERSION") // It fails without glibc.
	if has, err := semver.NewVersion(strings.TrimSpace(strings.TrimPrefix(string(answer), "glibc"))); err != nil || has.LessThan(needed) {
		return fmt.Errorf("its executable needs glibc %s, which this machine lacks", needed.Original())
	}
	return nil
}
