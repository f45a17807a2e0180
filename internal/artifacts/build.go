package artifacts

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// FromCheckout is the source of entries that were compiled from a checkout of the user's.
const FromCheckout = "checkout"

// inputsName is the file of an entry that holds a hash of what went into it.
const inputsName = "inputs"

var errUnchanged = errors.New("the checkout has not changed")

// BuildError says why a checkout does not build, in the compiler's own words.
type BuildError struct {
	Program, Version string
	Err              error
}

func (e *BuildError) Error() string {
	return fmt.Sprintf("%s %s does not build:\n%s", e.Program, e.Version, e.Err)
}

// buildCheckout compiles only if a file that goes into the program, or what it installs, has changed.
func (s *Store) buildCheckout(ctx context.Context, request Request) (Entry, error) {
	earlier, damaged := verifiedEntry(s.path(fetchedArea, request.Program, request.Version.String()))
	entry := Entry{Name: request.Program, Version: request.Version.String(), Source: FromCheckout, Origin: request.Checkout.Origin(), Declaration: s.declaration}
	var unbuilt error
	entry, err := s.build(fetchedArea, entry, func(entry *Entry, scratch string) error {
		unbuilt = request.Checkout.Use(ctx, func(dir string) error {
			job := job{program: s.catalog[request.Program], version: request.Version, platform: s.platform, dir: entry.Dir, scratch: scratch, report: request.Report}
			root, err := job.prepare(ctx, dir)
			if err != nil {
				return err
			}
			if damaged == nil && sameInputs(earlier.Dir, entry.Dir) {
				return errUnchanged
			}
			if err := s.turn.Acquire(ctx, 1); err != nil {
				return err
			}
			defer s.turn.Release(1)
			return job.compileIn(ctx, root)
		})
		return unbuilt
	})
	switch {
	case ctx.Err() != nil:
		return Entry{}, context.Cause(ctx)
	case errors.Is(err, errUnchanged):
		earlier.markUsed()
		return earlier, nil
	case unbuilt != nil:
		if failure, is := errors.AsType[*process.Failure](err); is {
			err = errors.New(strings.TrimSpace(progressLines.ReplaceAllString(failure.Stderr, "")))
		}
		return Entry{}, &BuildError{request.Program, request.Version.String(), err}
	}
	return entry, err
}

// progressLines are those in which Go names a package or a download that it begins.
var progressLines = regexp.MustCompile(`(?m)^([\w./~-]+|go: downloading .*)\n`)

func sameInputs(a, b string) bool {
	first, err := os.ReadFile(filepath.Join(a, inputsName))
	second, _ := os.ReadFile(filepath.Join(b, inputsName))
	return err == nil && bytes.Equal(first, second)
}

// prepare lays out all but the executables, and returns the folder of the module. It works out what the definition does not say.
func (j *job) prepare(ctx context.Context, dir string) (root string, err error) {
	root, module, err := findModule(dir, j.program.Module.Path)
	if err != nil {
		return "", err
	}
	if j.workspace, err = copyWorkspace(ctx, root, j.scratch); err != nil {
		return "", err
	}
	if j.program.Module.Path == "" {
		j.program = new(*j.program)
		j.program.Module.Command, err = findCommand(root, j.program.Executables[0], readDockerfile(root, module))
		if err == nil && j.program.Role == program.Operator && j.program.Files == nil {
			var folder string
			folder, err = findInstallation(root, j.program.Name)
			j.program.Module.Files = []string{folder}
		}
		if err != nil {
			return "", err
		}
	}
	if err := copyModuleFiles(*j, root); err != nil {
		return "", err
	}
	installed, badFiles := digestOf(j.dir)
	sources, err := j.hashSources(ctx, root)
	if err := cmp.Or(badFiles, err); err != nil {
		return "", err
	}
	return root, writeFile(filepath.Join(j.dir, inputsName), strings.NewReader(installed+"\n"+sources+"\n"))
}

// commands maps each executable to its folder in the module.
func (j job) commands() map[string]string {
	commands := map[string]string{j.program.Executables[0]: j.program.Module.Command}
	for _, companion := range j.program.Companions {
		commands[companion.Name] = companion.Command
	}
	return commands
}

// readOnly keeps Go from changing go.mod, or asking git, whatever GOFLAGS says.
func (j job) readOnly(root string) []string {
	if j.workspace == "" && exists(filepath.Join(root, "vendor", "modules.txt")) {
		return []string{"-mod=vendor", "-buildvcs=false"}
	}
	return []string{"-mod=readonly", "-buildvcs=false"}
}

func (j job) compileIn(ctx context.Context, root string) error {
	for name, command := range j.commands() {
		if err := j.compile(ctx, root, nil, "build", append(j.readOnly(root), "-o", binaryPath(j.dir, name), "./"+command)...); err != nil {
			return err
		}
		if err := checkExecutable(binaryPath(j.dir, name)); err != nil {
			return fmt.Errorf("./%s is not a main package; correct module.command in the definition", command)
		}
	}
	return nil
}

// listed is a package as go list gives it.
type listed struct {
	Dir, ImportPath             string
	Standard                    bool
	GoFiles, SFiles, EmbedFiles []string
	Module                      *struct {
		Sum, GoVersion string
	}
}

// hashSources asks Go which files it would read, so ignored files and replaced modules count, and a scenario in the checkout does not.
func (j job) hashSources(ctx context.Context, root string) (string, error) {
	args := append([]string{"list", "-e", "-deps", "-json=Dir,ImportPath,Standard,GoFiles,SFiles,EmbedFiles,Module"}, j.readOnly(root)...)
	if tags := j.program.Module.Tags; tags != nil {
		args = append(args, "-tags="+strings.Join(tags, ","))
	}
	for _, command := range slices.Sorted(maps.Values(j.commands())) {
		args = append(args, "./"+command)
	}
	tool := process.Tool{Dir: root, Env: j.target(), OnLine: func(string) { j.report("downloading its dependencies") }}
	listing, err := followGo(ctx, tool, args...)
	if err != nil {
		return "", err
	}
	settings, err := runGo(ctx, root, "env", "GOVERSION", "GOFLAGS", "GOEXPERIMENT")
	module, _ := os.ReadFile(filepath.Join(root, "go.mod")) // It has just been found.
	hash := sha256.New()
	_, _ = fmt.Fprintln(hash, string(settings), string(module), j.program.Module.Tags, j.program.Module.Set)
	for packages := json.NewDecoder(bytes.NewReader(listing)); err == nil && packages.More(); {
		var next listed
		err = packages.Decode(&next)
		_, _ = fmt.Fprintln(hash, next.ImportPath, next.Module)
		if next.Standard || next.Module != nil && next.Module.Sum != "" {
			continue
		}
		for _, file := range slices.Concat(next.GoFiles, next.SFiles, next.EmbedFiles) {
			sum, unread := fileSHA256(filepath.Join(next.Dir, file))
			_, _ = fmt.Fprintln(hash, file, sum)
			err = cmp.Or(err, unread)
		}
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), err
}
