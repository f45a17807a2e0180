// Package atomicfile replaces files so that a reader sees the old content or the new, never a part.
package atomicfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
)

// Write replaces the file at path.
func Write(path string, data []byte) error { return Stream(path, writing(data)) }

// WritePrivate is Write for a file that only its owner may read.
func WritePrivate(path string, data []byte) error { return replace(path, 0o600, writing(data)) }

func writing(data []byte) func(io.Writer) error {
	return func(to io.Writer) error {
		_, err := to.Write(data)
		return err
	}
}

// Stream replaces the file at path with what write gives it, unless that fails. It never replaces a link, a pipe or a device.
func Stream(path string, write func(io.Writer) error) error { return replace(path, 0o644, write) }

func replace(path string, mode os.FileMode, write func(io.Writer) error) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s would be overwritten, and it is not a plain file; move it away, or choose another name", path)
	}
	temporary, forget, err := createBeside(path)
	if err != nil {
		return err
	}
	defer forget()
	err = write(temporary)
	err = errors.Join(err, temporary.Chmod(mode), temporary.Sync(), temporary.Close())
	if err == nil {
		err = os.Rename(temporary.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary.Name()))
	}
	return nil
}

// createBeside makes a hidden file, which an interruption removes.
func createBeside(path string) (file *os.File, forget func(), err error) {
	defer interrupt.Hold()()
	file, err = os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return nil, nil, err
	}
	return file, interrupt.RemoveOnAbandon(file.Name()), nil
}

var temporaryName = regexp.MustCompile(`^\.(.+)-\d+$`)

// RemoveLeftovers removes what a killed process left in dir of its writes to these files. The caller must know that none is being written.
func RemoveLeftovers(dir string, names []string) {
	entries, _ := os.ReadDir(dir) // What cannot be read or removed does no harm.
	for _, entry := range entries {
		if match := temporaryName.FindStringSubmatch(entry.Name()); match != nil && entry.Type().IsRegular() && slices.Contains(names, match[1]) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}
