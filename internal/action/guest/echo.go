package guest

import (
	"bytes"
	"io"
)

// maxHeld is the most output that waits for the end of its line or its key.
const maxHeld = 1 << 20

// echo shows a command's output, redacted. It waits for whole lines and whole PEM blocks, since a part of a secret would not be found.
type echo struct {
	to     io.Writer
	redact func(string) string
	held   []byte
}

// Write never fails, so that a closed pipe on the terminal's side does not fail the command.
func (e *echo) Write(more []byte) (int, error) {
	e.held = append(e.held, more...)
	end := bytes.LastIndexAny(e.held, "\r\n") + 1
	if begin := bytes.LastIndex(e.held[:end], []byte("-----BEGIN ")); begin >= 0 && !bytes.Contains(e.held[begin:end], []byte("-----END ")) {
		end = bytes.LastIndexByte(e.held[:begin], '\n') + 1
	}
	if len(e.held)-end > maxHeld {
		end = len(e.held)
	}
	e.show(end)
	return len(more), nil
}

func (e *echo) flush() { e.show(len(e.held)) }

func (e *echo) show(end int) {
	if end > 0 {
		_, _ = io.WriteString(e.to, e.redact(string(e.held[:end])))
		e.held = e.held[end:]
	}
}
