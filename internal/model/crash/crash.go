// Package crash finds the panics and fatal errors of a Go program in its log.
package crash

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxStack is how many bytes after its first line a crash's stack is looked for.
	maxStack = 32 << 10
	// maxMessage bounds the length of a Message.
	maxMessage = 300
)

// Crash is one panic or fatal error.
type Crash struct {
	// Message is its first line, such as "panic: assignment to entry in nil map", without the other fields of a log's line.
	Message string
	// Function, File and Line are the first frame of the program's own code. They are empty if the log has no such frame.
	Function, File string
	Line           int
	// Caught is set if the program recovered, as controller-runtime and net/http do.
	Caught bool
}

// Frame is the file and line, such as "reconcile.go:12", or "".
func (c Crash) Frame() string {
	if c.File == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d", path.Base(c.File), c.Line)
}

func (c Crash) String() string {
	if c.File == "" {
		return c.Message
	}
	return fmt.Sprintf("%s, at %s (%s)", c.Message, path.Base(c.Function), c.Frame())
}

var (
	// fatal is what Go writes as a program ends. Terraform passes on that of a provider, inside JSON.
	fatal = regexp.MustCompile(`(?:^|plugin:(?:\\n)+)((?:panic|fatal error): .*?)(?: \[recovered.*|\\n.*)?$`)
	// caught has the forms of klog, zap and net/http. Each group is a panic's value.
	caught = regexp.MustCompile(`Observed a panic.*?\bpanic"?(?:=|: ?)"((?:[^"\\]|\\.)*)"` +
		`|Observed a panic(?: in reconciler)?: (?:.*\((runtime error: .*)\)$|"?((?:[^"\\\t])+))` +
		`|panic serving \S+: (.*?)(?:\\n.*)?$` +
		`|"panic: (.*?) \[recovered\]`)
	// frame is a function with its file on the next line.
	frame = regexp.MustCompile(`(?m)([^\s"]+?)(?:\([^()\n]*\))?\n\s+(\S+\.go):(\d+)`)
	// library matches the functions of Kubernetes' client libraries, which only pass a panic on.
	library = regexp.MustCompile(`^(k8s\.io/(apimachinery|client-go|klog)|sigs\.k8s\.io/controller-runtime|github\.com/go-logr|go\.uber\.org/zap)\b`)
)

// First returns the first crash in a log.
func First(log string) (Crash, bool) {
	if all := All(log); len(all) > 0 {
		return all[0], true
	}
	return Crash{}, false
}

// All returns the crashes in a log, in their order. One that is logged several times is listed as often.
func All(log string) (crashes []Crash) {
	offset := 0
	for line := range strings.Lines(log) {
		if found, is := read(strings.TrimRight(line, "\r\n")); is {
			found.findFrame(log[offset:min(len(log), offset+maxStack)])
			crashes = append(crashes, found)
		}
		offset += len(line)
	}
	return crashes
}

// read returns the crash that a line begins, without its frame.
func read(line string) (found Crash, is bool) {
	// An API server aborts the answer to a client that has gone by a panic, which is no fault.
	if !strings.Contains(line, "panic") && !strings.Contains(line, "fatal error: ") || strings.Contains(line, "net/http: abort Handler") {
		return Crash{}, false
	}
	if match := fatal.FindStringSubmatch(line); match != nil {
		found = Crash{Message: match[1]}
	} else if match := caught.FindStringSubmatch(line); match != nil {
		found = Crash{Message: "panic: " + strings.ReplaceAll(cmp.Or(match[1:]...), `\"`, `"`), Caught: true}
	}
	// It is cut between words, since half of a secret would escape redaction.
	if len(found.Message) > maxMessage {
		found.Message = found.Message[:strings.LastIndex(found.Message[:maxMessage], " ")] + "…"
	}
	return found, found.Message != ""
}

// findFrame takes the first frame that belongs neither to a client library nor to Go itself.
// It starts below the last call of panic, since the frames above that are those of the code that recovered.
func (c *Crash) findFrame(text string) {
	// A structured log has the stack in one line.
	text = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(text)
	var own []string
	end := -1
	for _, at := range frame.FindAllStringSubmatchIndex(text, -1) {
		if end >= 0 && strings.Count(text[end:at[0]], "\n") > 1 {
			break // Another stack begins.
		}
		end = at[1]
		function := text[at[2]:at[3]]
		if function == "panic" || function == "runtime.gopanic" {
			own = nil
		} else if own == nil && isOwn(function) {
			own = []string{function, text[at[4]:at[5]], text[at[6]:at[7]]}
		}
	}
	if own != nil {
		c.Function, c.File = own[0], own[1]
		c.Line, _ = strconv.Atoi(own[2])
	}
}

// isOwn is false for the standard library, whose import paths have no dot in their first part.
func isOwn(function string) bool {
	first, _, hasPath := strings.Cut(function, "/")
	return strings.HasPrefix(function, "main.") || hasPath && !library.MatchString(function) && (strings.Contains(first, ".") || !isStandard(first))
}

// isStandard knows the folders of the standard library, since a module's path may lack a dot too.
func isStandard(folder string) bool {
	const folders = "archive compress container crypto database encoding go hash html internal io log math mime net os path regexp runtime sync testing text time unicode vendor"
	return slices.Contains(strings.Fields(folders), folder)
}
