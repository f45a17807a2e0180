// Package memo keeps the results of slow work from one run to the next. Whatever is lost or damaged is worked out again.
package memo

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"github.com/kuberepro/kuberepro/internal/sys/atomicfile"
)

// format is the folder of this layout. Releases with another layout use another, and so never read these files.
const format = "v1"

// ownName matches the file of a result, and one that was half written.
var ownName = regexp.MustCompile(`^([0-9a-f]{64}|\.[0-9a-f]{64}-\d+)$`)

// Key is the hash of everything on which a result depends.
type Key [sha256.Size]byte

// KeyOf returns the key of a kind of work and its inputs.
func KeyOf(work string, inputs ...[]byte) Key {
	key := sha256.Sum256([]byte(work))
	for _, input := range inputs {
		sum := sha256.Sum256(input)
		key = sha256.Sum256(append(key[:], sum[:]...))
	}
	return key
}

// Cache is safe for concurrent use, and processes may share its folder.
type Cache struct {
	dir string
	// held serves this process even if the folder cannot be written.
	held sync.Map
}

// Open touches no file.
func Open(dir string) *Cache { return &Cache{dir: filepath.Join(dir, format)} }

func (c *Cache) path(key Key) string { return filepath.Join(c.dir, hex.EncodeToString(key[:])) }

// seal returns the checksum at the start of a file, which ties its content to its name.
func seal(key Key, result []byte) []byte {
	sum := KeyOf("seal", key[:], result)
	return sum[:]
}

// Get returns a result, which the caller must not change.
func (c *Cache) Get(key Key) (result []byte, found bool) {
	if held, found := c.held.Load(key); found {
		return held.([]byte), true
	}
	content, err := os.ReadFile(c.path(key))
	if err != nil || len(content) < len(key) || !bytes.Equal(content[:len(key)], seal(key, content[len(key):])) {
		return nil, false
	}
	_ = os.Chtimes(c.path(key), time.Time{}, time.Now()) // At worst it is pruned early.
	c.held.Store(key, content[len(key):])
	return content[len(key):], true
}

// Put keeps a result.
func (c *Cache) Put(key Key, result []byte) {
	c.held.Store(key, result)
	if os.MkdirAll(c.dir, 0o755) == nil {
		_ = atomicfile.Write(c.path(key), append(seal(key, result), result...)) // At worst the next run is slower.
	}
}

// Prune removes the results that no run has used since a moment.
func (c *Cache) Prune(unusedSince time.Time) (failures error) {
	files, _ := os.ReadDir(c.dir) // A missing cache is an empty one.
	for _, file := range files {
		if info, err := file.Info(); err == nil && info.Mode().IsRegular() && ownName.MatchString(file.Name()) && info.ModTime().Before(unusedSince) {
			failures = errors.Join(failures, os.Remove(filepath.Join(c.dir, file.Name())))
		}
	}
	return failures
}
