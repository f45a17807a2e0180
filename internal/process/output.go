package process

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
)

// Output runs one of the user's tools to its end, in dir, with the user's environment plus env.
// It returns the standard output even when the tool fails.
func Output(ctx context.Context, dir string, env []string, path string, args ...string) ([]byte, error) {
	return Follow(ctx, dir, env, func(string) {}, path, args...)
}

// Follow is Output that also passes on each line of the standard error as it comes.
func Follow(ctx context.Context, dir string, env []string, onLine func(string), path string, args ...string) ([]byte, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	var stdout bytes.Buffer
	stderr := followed{onLine: onLine}
	command := exec.CommandContext(ctx, path, args...)
	command.Dir = dir
	command.Env = append(command.Environ(), env...)
	command.Stdout, command.Stderr = &stdout, &stderr
	command.SysProcAttr = attributes()
	command.Cancel = func() error { return killGroup(command.Process) }
	if err := command.Run(); err != nil {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return stdout.Bytes(), fmt.Errorf("%s: %w\n%s", commandLine(command), err, LastLines(string(stderr.text)))
	}
	return stdout.Bytes(), nil
}

// followed keeps what is written to it, and tells of each line once that is whole.
type followed struct {
	onLine func(string)
	text   []byte
	told   int
}

func (f *followed) Write(more []byte) (int, error) {
	f.text = append(f.text, more...)
	for {
		line, _, whole := bytes.Cut(f.text[f.told:], []byte("\n"))
		if !whole {
			return len(more), nil
		}
		f.told += len(line) + 1
		f.onLine(string(line))
	}
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// commandLine is the command as it can be pasted into a shell.
func commandLine(command *exec.Cmd) string {
	words := make([]string, len(command.Args))
	for i, word := range command.Args {
		if words[i] = word; !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
