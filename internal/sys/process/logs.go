package process

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"syscall"

	"al.essio.dev/pkg/shellescape"

	"github.com/kuberepro/kuberepro/internal/sys/machine"
)

const (
	tailLines = 12
	tailBytes = 4096
)

var promptLine = regexp.MustCompile(`(?m)^` + regexp.QuoteMeta(prompt) + `/.*\n`)

// OpenLog opens a log for one more start of a program, and writes its command there.
func OpenLog(path string, command []string) (*os.File, error) {
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprint(log, prompt, shellescape.QuoteCommand(command), "\n"); err != nil {
		return nil, errors.Join(err, log.Close())
	}
	return log, nil
}

// ReadLog returns what a server wrote each time that it was started, without the command lines.
func ReadLog(path string) (starts [][]byte, err error) {
	content, err := os.ReadFile(path)
	for _, part := range promptLine.Split(string(content), -1) {
		starts = append(starts, []byte(part))
	}
	return starts, err
}

// LogTail returns the last lines of a log, or why it cannot. It cuts no word, since half a secret would escape redaction.
func LogTail(path string) string {
	end, cut, err := readEnd(path)
	if err != nil {
		return err.Error()
	}
	if cut {
		end = end[strings.IndexAny(end, " \n\",")+1:]
	}
	return LastLines(end)
}

// WholeLinesAtEnd returns the last lines of a log that fit in a few kilobytes. It cuts no line, since half a secret would escape redaction.
func WholeLinesAtEnd(path string) string {
	end, cut, _ := readEnd(path)
	if cut {
		_, end, _ = strings.Cut(end, "\n")
	}
	return strings.TrimSpace(strings.ToValidUTF8(end, ""))
}

func readEnd(path string) (end string, cut bool, err error) {
	log, err := os.Open(path)
	if err != nil {
		return "", false, err
	}
	defer func() { _ = log.Close() }()
	start, _ := log.Seek(-tailBytes, io.SeekEnd) // A shorter log is read from its start.
	content, err := io.ReadAll(log)
	return string(content), start > 0, err
}

// LastLines returns the end of a program's output.
func LastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(strings.ToValidUTF8(text, "")), "\n")
	return strings.Join(lines[max(0, len(lines)-tailLines):], "\n")
}

// littleRoom is the free space under which a program's own "no space left on device" is believed. etcd fails to reserve 64 MB and more.
const littleRoom = 256 << 20

// fullDisk returns a sentence on the first of these folders whose disk is full, or "".
// A program that fails for that reason often gives another, or cannot write its log at all.
func fullDisk(output []byte, dirs ...string) string {
	for _, dir := range dirs {
		var disk syscall.Statfs_t
		if syscall.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
			continue
		}
		if machine.Full(dir) || disk.Bavail*uint64(disk.Bsize) < littleRoom && bytes.Contains(bytes.ToLower(output), []byte(syscall.ENOSPC.Error())) {
			return fmt.Sprintf("the disk that holds %s is full (%v); make room there", dir, syscall.ENOSPC)
		}
	}
	return ""
}
