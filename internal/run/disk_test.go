package run

import (
	"errors"
	"fmt"
	"syscall"
	"testing"
)

func TestAFullDiskIsBlamedAndNotTheFileThatItCutShort(t *testing.T) {
	damaged := errors.New("secrets.json is damaged")
	const want = "the results in out are incomplete (no space left on device); make room on that disk or choose another --out, and run again"
	for _, got := range []error{explainFullDisk("out", true, nil, damaged), explainFullDisk("out", false, damaged, fmt.Errorf("writing: %w", syscall.ENOSPC))} {
		if got == nil || got.Error() != want {
			t.Errorf("got %v", got)
		}
	}
	if got := explainFullDisk("out", false, nil, damaged); !errors.Is(got, damaged) {
		t.Errorf("with room on the disk, got %v", got)
	}
	if got := explainFullDisk("out", true, nil, nil); got != nil {
		t.Errorf("with no failure, got %v", got)
	}
}
