package probe

import (
	"debug/elf"
	"debug/gosym"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/crash"
)

// This file finds panics in the operator's log, and tells which trial caused each.

// panicPattern matches a panic that ends a Go program, and one that controller-runtime or net/http has caught.
const panicPattern = `panic: |Observed a panic|panic serving|^fatal error: `

var (
	// panicLine passes over indented lines, which belong to the panic above them.
	panicLine = regexp.MustCompile(`(?m)^(?:\S.*)?(?:` + panicPattern + ").*")
	// An operator that cannot decode one object sees none of that kind, in any trial.
	decodeError   = regexp.MustCompile(`(?i)(failed to (list|watch)|unable to decode an event).*(unmarshal|invalid duration|quantities must|parsing time|illegal base64)`)
	namespaceName = regexp.MustCompile(`probe-\d{5}`)
)

// follow watches the operator's log. A crash is a breakdown, and so is a panic that names no trial's namespace.
func (c *cluster) follow(file string) {
	log, err := os.Open(file)
	if err != nil {
		c.breakDown(err)
		return
	}
	defer func() { _ = log.Close() }()
	_, _ = log.Seek(0, io.SeekEnd) // At worst it reads the start too.
	var reader panicReader
	for ; c.ctx.Err() == nil; time.Sleep(pollInterval) {
		crashed, wasUnplaced := c.HasCrashed(c.operator), reader.unplaced
		more, _ := io.ReadAll(log) // The next read tries again.
		text := reader.take(string(more), crashed)
		if line := decodeError.FindString(text); line != "" {
			c.breakDown(fmt.Errorf("the operator cannot read the resource: %s", shorten(line)))
		}
		for namespace, found := range reader.read(text) {
			c.panics.LoadOrStore(namespace, found)
		}
		// The line that names the namespace may come one read later.
		if crashed || wasUnplaced && reader.unplaced && reader.waits == 0 {
			c.breakDown(panicked{reader.last})
		}
	}
}

// panicked is the breakdown that a panic causes.
type panicked struct{ crash.Crash }

func (p panicked) Error() string { return p.String() }

// panicReader reads a log piece by piece.
type panicReader struct {
	last crash.Crash
	// unplaced is set while no line has named the namespace of the last panic.
	unplaced bool
	// held is text that has not been read yet, and waits counts how often it has been held back.
	held  string
	waits int
}

// maxStackWaits is for how many polls a panic's stack is waited for. That is less than minQuiet, so no sequence settles meanwhile.
const maxStackWaits = 8

// take returns the whole lines that are ready to be read. It holds back a panic whose stack may still be coming.
func (r *panicReader) take(more string, isLast bool) (text string) {
	r.held += more
	text = r.held[:strings.LastIndexByte(r.held, '\n')+1]
	hasStack := slices.ContainsFunc(crash.All(text), func(found crash.Crash) bool { return found.File != "" })
	if !hasStack && !isLast && r.waits < maxStackWaits && panicLine.MatchString(text) {
		r.waits++
		return ""
	}
	r.held, r.waits = r.held[len(text):], 0
	return text
}

// read returns the first panic of each namespace. Operators log a panic twice, and may name the namespace on the line
// that has no stack. So such a line takes the stack before it, or else the one after it, if that has the same message.
func (r *panicReader) read(text string) map[string]crash.Crash {
	byNamespace := map[string]crash.Crash{}
	repeats := func(line, stack crash.Crash) bool { return line.File == "" && line.Message == stack.Message }
	lines := append(panicLine.FindAllStringIndex(text, -1), []int{len(text)})
	for i, at := range lines[:len(lines)-1] {
		if found, _ := crash.First(text[at[0]:lines[i+1][0]]); !repeats(found, r.last) {
			r.last = found
		}
		for namespace, earlier := range byNamespace {
			if repeats(earlier, r.last) {
				byNamespace[namespace] = r.last
			}
		}
		namespace := namespaceName.FindString(text[at[0]:at[1]])
		if _, seen := byNamespace[namespace]; namespace != "" && !seen {
			byNamespace[namespace] = r.last
		}
		r.unplaced = namespace == ""
	}
	return byNamespace
}

// panicCandidate takes the panic's line of source for its cause, if the log has a stack.
func (seq *sequence) panicCandidate(found crash.Crash) *candidate {
	count := "size(logLines(" + literal(seq.cluster.operator) + ", " + literal(panicPattern) + "))"
	c := seq.countCandidate(panics, seq.subject, count, 1, "the operator panics")
	c.rising = ""
	if found.File != "" {
		c.exact, c.crash, c.causes = true, found, []string{fmt.Sprintf("panics at %s:%d", found.File, found.Line)}
		c.sentence += " at " + found.Frame()
	}
	if found.Message != "" {
		c.sentence += ": " + shorten(seq.normalize(strings.TrimPrefix(found.Message, "panic: ")))
	}
	return c
}

// stablePlace gives a panic's line as an offset from the start of its function, which edits elsewhere in the file do not change.
// It reads the line table of the operator's executable, and gives the file and line themselves if that has no such file.
func stablePlace(executable string, at crash.Crash) string {
	name, start := at.File, 0
	table := lineTable(executable)
	for _, function := range table.Funcs {
		if source, line, _ := table.PCToLine(function.Entry); source == at.File && line > start && line <= at.Line {
			name, start = function.Name, line
		}
	}
	return fmt.Sprint(name, "+", at.Line-start)
}

// lineTable is empty for a file that is no Go program.
func lineTable(executable string) *gosym.Table {
	var lines []byte
	if file, err := elf.Open(executable); err == nil {
		defer func() { _ = file.Close() }()
		if section := file.Section(".gopclntab"); section != nil {
			lines, _ = section.Data()
		}
	}
	table, _ := gosym.NewTable(nil, gosym.NewLineTable(lines, 0)) // Only a table of symbols can be refused.
	return table
}
