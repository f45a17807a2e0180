// Package tool runs the real kubectl and the real helm, with nothing of the user's in reach.
package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// Tool is kubectl or helm in one cell.
type Tool struct {
	Name, Executable string
	// Dir is a private folder, and LogDir one that is kept.
	Dir, LogDir string
}

// Version is the one that the executable gives for itself.
func (t Tool) Version(ctx context.Context) (string, error) {
	args := []string{"version", "--template={{.Version}}"}
	if t.Name == program.Kubectl {
		args = []string{"version", "--client", "--output=json"}
	}
	ended, err := t.run(ctx, &scenario.Command{}, args, nil)
	if err != nil || ended.ExitCode != 0 {
		return "", errors.Join(err, fmt.Errorf("%s does not give its version: %s", t.Name, process.LastLines(ended.Stderr)))
	}
	var answer struct{ ClientVersion struct{ GitVersion string } }
	_ = json.Unmarshal([]byte(ended.Stdout), &answer) // Helm's answer is the bare version.
	return cmp.Or(answer.ClientVersion.GitVersion, strings.TrimSpace(ended.Stdout)), nil
}

// Run runs a command through a gateway.
func (t Tool) Run(ctx context.Context, command *scenario.Command, gateway *Gateway) (condition.CommandResult, error) {
	ended, err := t.run(ctx, command, command.Args(), gateway.kubeconfig)
	return condition.CommandResult{
		OK: ended.ExitCode == 0, ExitCode: ended.ExitCode, Stdout: ended.Stdout, Stderr: ended.Stderr, Output: ended.Stdout + ended.Stderr,
		Warnings: withOwnWarnings(gateway.Traffic().Warnings, ended.Stderr),
	}, err
}

// run runs the tool with a new home folder, so that it finds no plugin, kuberc, repository or cache.
func (t Tool) run(ctx context.Context, command *scenario.Command, args []string, kubeconfig []byte) (process.Ended, error) {
	dir, err := os.MkdirTemp(t.Dir, t.Name)
	if err != nil {
		return process.Ended{}, err
	}
	work, home := filepath.Join(dir, "work"), filepath.Join(dir, "home")
	err = errors.Join(os.Mkdir(work, 0o700), os.Mkdir(home, 0o700), os.WriteFile(filepath.Join(dir, "kubeconfig"), kubeconfig, 0o600))
	for name, content := range command.Files {
		path := filepath.Join(work, name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	if err != nil {
		return process.Ended{}, err
	}
	return process.Confined{
		Path: t.Executable, Args: args, Dir: work, Stdin: command.Files[command.Stdin],
		// No program is on this PATH, since the folder does not exist.
		Env: []string{"PATH=" + filepath.Join(dir, "none"), "HOME=" + home, "TMPDIR=" + home, "KUBECONFIG=" + filepath.Join(dir, "kubeconfig"), "KUBERC=off", "HELM_NO_PLUGINS=1"},
	}.Run(ctx)
}

// Log adds a command to the tool's log, with its output.
func (t Tool) Log(command *scenario.Command, ended condition.CommandResult) error {
	log, err := os.OpenFile(filepath.Join(t.LogDir, t.Name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	text := "$ " + shellescape.QuoteCommand(append([]string{t.Name}, command.Args()...)) + "\n"
	for _, output := range []string{ended.Stdout, ended.Stderr} {
		if output != "" {
			text += strings.TrimSuffix(output, "\n") + "\n"
		}
	}
	_, err = fmt.Fprintf(log, "%s# exit code %d\n", text, ended.ExitCode)
	return errors.Join(err, log.Close())
}

// warningLine matches the plain form, and the form of slog, in which Helm 4 gives a message and then its attributes.
var warningLine = regexp.MustCompile(`(?m)^(?:(?i:warning): (.+)|level=WARN msg=("(?:[^"\\]|\\.)*"|\S+)(.*))$`)

// withOwnWarnings adds to the server's warnings those that the tool gave by itself.
func withOwnWarnings(fromServer []string, stderr string) []string {
	all := append([]string{}, fromServer...)
	for _, match := range warningLine.FindAllStringSubmatch(stderr, -1) {
		message := match[2]
		if unquoted, err := strconv.Unquote(message); err == nil {
			message = unquoted
		}
		if text := match[1] + message + match[3]; !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}
