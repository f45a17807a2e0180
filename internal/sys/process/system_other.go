//go:build !linux

package process

import (
	"net/netip"
	"syscall"
)

// attributes keep Ctrl-C away from a child.
func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true}
}

// ForbidDeleting does nothing where there is no Landlock.
func ForbidDeleting() {}

func suspended(int) bool { return false }

// KillDescendants does nothing where there is no /proc.
func KillDescendants(string) error { return nil }

// Listening finds nothing where there is no /proc.
func Listening(...int) []netip.AddrPort { return nil }

// Guard does nothing where there is no /proc.
func Guard(string) (release func()) { return func() {} }
