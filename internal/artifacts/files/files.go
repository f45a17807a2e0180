// Package files holds the file operations that the cache and its sources share.
package files

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
)

// Exists is false only if the path is known to be missing.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Glob returns the paths below dir, and relative to it, that match any of some valid patterns.
func Glob(dir string, patterns ...string) (names []string) {
	for _, pattern := range patterns {
		found, _ := fs.Glob(os.DirFS(dir), pattern)
		names = append(names, found...)
	}
	return names
}

// Under returns the path of every file below dir, relative to it.
func Under(dir string) (names []string, err error) {
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, item fs.DirEntry, err error) error {
		if err == nil && !item.IsDir() {
			names = append(names, name)
		}
		return err
	})
	return names, err
}

// Write creates a file, and the folders above it.
func Write(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// Read passes an open file to use.
func Read(path string, use func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	return use(file)
}

// CopyTo writes a file's content to a writer.
func CopyTo(to io.Writer, from string) error {
	return Read(from, func(content io.Reader) error {
		_, err := io.Copy(to, content)
		return err
	})
}

// Copy copies a file's content to a new file.
func Copy(to, from string) error {
	return Read(from, func(content io.Reader) error { return Write(to, content) })
}

// SHA256 returns a file's hash in hexadecimal.
func SHA256(path string) (string, error) {
	hash := sha256.New()
	err := CopyTo(hash, path)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// largeFile is the size from which CachedSHA256 remembers a hash.
const largeFile = 4 << 20

type hashedFile struct {
	info os.FileInfo
	sum  string
}

// hashed spares a process that makes many runs from reading the same executables for each.
var hashed sync.Map

// CachedSHA256 reads a large file again only if it has been replaced or written to.
func CachedSHA256(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() < largeFile {
		return SHA256(path)
	}
	found, _ := hashed.Load(path)
	if known, is := found.(hashedFile); is && os.SameFile(known.info, info) && known.info.ModTime().Equal(info.ModTime()) && known.info.Size() == info.Size() {
		return known.sum, nil
	}
	sum, err := SHA256(path)
	if err == nil {
		hashed.Store(path, hashedFile{info, sum})
	}
	return sum, err
}
