package process

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"al.essio.dev/pkg/shellescape"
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
