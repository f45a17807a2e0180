package artifacts

import (
	"os"
	"sync"
)

// slowToHash is the size from which a file's hash is remembered.
const slowToHash = 4 << 20

type hashedFile struct {
	info os.FileInfo
	sum  string
}

// hashed spares a process that makes many runs from reading the same executables for each.
var hashed sync.Map

// knownSHA256 reads a large file again only if it has been replaced or written to.
func knownSHA256(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil || info.Size() < slowToHash {
		return fileSHA256(path)
	}
	found, _ := hashed.Load(path)
	if known, is := found.(hashedFile); is && os.SameFile(known.info, info) && known.info.ModTime().Equal(info.ModTime()) && known.info.Size() == info.Size() {
		return known.sum, nil
	}
	sum, err := fileSHA256(path)
	if err == nil {
		hashed.Store(path, hashedFile{info, sum})
	}
	return sum, err
}
