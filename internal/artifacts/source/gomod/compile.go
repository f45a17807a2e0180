package gomod

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/artifacts/cache"
	"github.com/kuberepro/kuberepro/internal/artifacts/files"
	"github.com/kuberepro/kuberepro/internal/artifacts/source"
	"github.com/kuberepro/kuberepro/internal/sys/process"
)

// compileAsDependency also builds what go install refuses: a module such as etcd, whose go.mod replaces others.
func compileAsDependency(ctx context.Context, job source.Job, module, command, to string) error {
	// Without a go line, Go would fetch the go.mod of every version of every dependency.
	requirement := fmt.Sprintf("module build\n\ngo 1.21\n\nrequire %s v%s\n", module, job.Version)
	if err := files.Write(filepath.Join(job.Scratch, "module", "go.mod"), strings.NewReader(requirement)); err != nil {
		return err
	}
	return compile(ctx, job, filepath.Join(job.Scratch, "module"), nil, "build", "-mod=mod", "-o", to, command)
}

// goInstall goes through a GOPATH of its own, because go install refuses GOBIN when it builds for another platform.
func goInstall(ctx context.Context, job source.Job, command, to string) error {
	modules, err := runGo(ctx, outsideModules, "env", "GOMODCACHE")
	if err != nil {
		return err
	}
	env := []string{"GOBIN=", "GOPATH=" + job.Scratch, "GOMODCACHE=" + strings.TrimSpace(string(modules))}
	if job.Platform == cache.Host() {
		env = []string{"GOBIN=" + filepath.Join(job.Scratch, "bin", job.Platform.OS+"_"+job.Platform.Arch)}
	}
	if err := compile(ctx, job, outsideModules, env, "install", command); err != nil {
		return err
	}
	built := files.Glob(job.Scratch, "bin/*/*")
	if len(built) != 1 {
		return fmt.Errorf("%s is not one main package", command)
	}
	return cmp.Or(files.Copy(to, filepath.Join(job.Scratch, built[0])), os.Remove(filepath.Join(job.Scratch, built[0])))
}

// compile runs go build or go install twice. The first only downloads, and counts the packages that Go's cache lacks.
// Both yield the processors, since cells may be running.
func compile(ctx context.Context, j source.Job, dir string, env []string, verb string, args ...string) error {
	// Go's tools are faster when they collect garbage less often.
	env = slices.Concat(env, target(j), []string{"GOGC=" + cmp.Or(os.Getenv("GOGC"), "300")})
	linker := []string{"-s", "-w"}
	for _, setting := range j.Program.Module.Set {
		linker = append(linker, "-X", "'"+setting+"'")
	}
	// The linker would throw the debugging information away, so the compiler need not make it.
	args = append([]string{"-trimpath", "-gcflags=all=-dwarf=false", "-ldflags=" + strings.Join(linker, " ")}, args...)
	if tags := j.Program.Module.Tags; tags != nil {
		args = append([]string{"-tags=" + strings.Join(tags, ",")}, args...)
	}

	j.Report("downloading its dependencies")
	progress := compilation{report: j.Report, left: map[string]bool{}}
	tool := process.Tool{Dir: dir, Env: env, OnLine: progress.planned, Yields: true}
	if _, err := followGo(ctx, tool, append([]string{verb, "-n"}, args...)...); err != nil {
		return err
	}
	if len(progress.left) == 0 {
		j.Report("linking")
	} else {
		j.Report(fmt.Sprintf("compiling %d packages, once", len(progress.left)))
	}
	start := time.Now()
	tool.OnLine = func(line string) { progress.begun(line, time.Since(start)) }
	_, err := followGo(ctx, tool, append([]string{verb, "-v"}, args...)...)
	return err
}

func target(j source.Job) []string {
	return []string{"GOOS=" + j.Platform.OS, "GOARCH=" + j.Platform.Arch, "GOTMPDIR=" + j.Scratch, "CGO_ENABLED=0"}
}

// compilation follows the packages of a build.
type compilation struct {
	report func(string)
	left   map[string]bool
	done   int
}

// planned takes a line of go build -n, where a comment names each package.
func (c *compilation) planned(line string) {
	if name, isComment := strings.CutPrefix(line, "# "); isComment && !strings.Contains(name, " ") {
		c.left[name] = true
	}
}

// begun takes a line of go build -v, and reports at each tenth.
func (c *compilation) begun(name string, after time.Duration) {
	if !c.left[name] {
		return
	}
	delete(c.left, name)
	c.done++
	switch total := c.done + len(c.left); {
	case c.done == total:
		c.report("linking")
	case c.done*10/total > (c.done-1)*10/total:
		left := after * time.Duration(len(c.left)) / time.Duration(c.done)
		c.report(fmt.Sprintf("compiling, %d of %d packages; about %s left", c.done, total, left.Round(10*time.Second)+10*time.Second))
	}
}
