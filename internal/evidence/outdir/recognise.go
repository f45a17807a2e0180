package outdir

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/reports"
)

// This file tells kuberepro's files by their names and content, for where there is no record of them:
// after a run that was killed, and after a release that kept none. What is in doubt is the user's.

var (
	reportPatterns = map[string]*regexp.Regexp{
		pageFile:        regexp.MustCompile(`<meta name="generator" content="kuberepro">`),
		junitFile:       regexp.MustCompile(`(?s)\A<\?xml[^>]*>\n<testsuites tests="(0"|.*(stand-ins: |name="the run is complete"))`),
		matrixFile:      regexp.MustCompile(`\A# kuberepro matrix\n`),
		conformanceFile: regexp.MustCompile(`\A\{\s*"formatVersion": \d+,\s*"result": `),
		badgeFile:       regexp.MustCompile(`\A<svg [^>]* role="img" aria-label="conformance [^"]*\d+ of \d+ passed">`),
		ChangesFile:     regexp.MustCompile(`\A# What changed\n\n(- .*\n)*\z`),
		MarkerFile:      regexp.MustCompile(`\A\z`),
	}
	usualLog = regexp.MustCompile(`^((audit|etcd|kube-apiserver|kube-controller-manager|kube-scheduler|simulated-node|terraform)\.log|terraform-plan-\d+\.json)$`)
	podLog   = regexp.MustCompile(`^[a-z0-9-]+_[a-z0-9.-]+_[a-z0-9-]+\.log$`)
)

// maxScenarioFiles is the most that a scenario can have.
const maxScenarioFiles = 2000

// recogniser returns a test of whether a file that is not in the record looks like one that kuberepro wrote.
func (f *Folder) recogniser(part string, files digests) func(name string) bool {
	if part == top {
		return f.isReport
	}
	cell, listed := f.cells[part]
	if !listed && f.record(part) == nil {
		return func(string) bool { return false }
	}
	c := &unrecordedCell{cell: cell, dir: f.CellDir(part), files: files}
	c.scenario = sync.OnceValue(c.findScenario)
	c.timeline = sync.OnceValue(func() []byte { return c.read("timeline.jsonl") })
	return c.isEvidence
}

func (f *Folder) isReport(name string) bool {
	switch {
	case f.results == nil:
		return false
	case name == resultsFile:
		return true
	case name == ChangesFile && !exists(f.path(top, MarkerFile)):
		return false
	case (name == conformanceFile || name == badgeFile) && len(f.results.Requirements) == 0:
		return false
	}
	content, err := os.ReadFile(f.path(top, name))
	return err == nil && reportPatterns[name].Match(content)
}

// unrecordedCell is the folder of a cell whose files are not in the record.
type unrecordedCell struct {
	cell     reports.Cell
	dir      string
	files    digests
	scenario func() digests
	timeline func() []byte
}

func (c *unrecordedCell) read(name string) []byte {
	if c.files[name] == "" {
		return nil
	}
	content, _ := fs.ReadFile(os.DirFS(c.dir), name) // What cannot be read is not recognised.
	return content
}

func (c *unrecordedCell) isEvidence(name string) bool {
	first, rest, _ := strings.Cut(name, "/")
	switch first {
	case logsFolder:
		axis, isLog := strings.CutSuffix(rest, ".log")
		return usualLog.MatchString(rest) || isLog && (c.cell.Versions[axis] != "" || c.runs(func(d *program.Definition) bool { return d.Release == axis })) || c.cell.Backend == "kind" && podLog.MatchString(rest)
	case "objects":
		// The name is that of a resource in the timeline, after the namespace if there is one.
		resource, isYAML := strings.CutSuffix(rest[strings.Index(rest, "_")+1:], ".yaml")
		return isYAML && bytes.Contains(c.timeline(), fmt.Appendf(nil, `"resource":%q`, resource)) && bytes.Contains(c.read(name), []byte("\n  uid: "))
	case "scenario":
		return c.scenario()[rest] != ""
	case "plain":
		return c.isPlain(rest)
	case "mesh.yaml":
		return c.runs(func(d *program.Definition) bool { return d.Mesh })
	case bundleFile:
		return isBundle(c.dir + "/" + name)
	default:
		return bytes.HasPrefix(c.read(name), []byte(`{"formatVersion":`))
	}
}

// isPlain reports whether a file under plain/ is one that the cell's commands.sh uses.
func (c *unrecordedCell) isPlain(name string) bool {
	commands := c.read("plain/commands.sh")
	if !bytes.HasPrefix(commands, []byte("# Run these one at a time")) {
		return false
	}
	if name == "commands.sh" || name == "terraform/version_override.tf" || slices.Contains(strings.Fields(string(commands)), "--filename="+name) {
		return true
	}
	for source, digest := range c.scenario() {
		if strings.HasPrefix(name, "terraform/") && path.Base(source) == path.Base(name) && digest == c.files["plain/"+name] {
			return true
		}
	}
	return false
}

// findScenario returns the files under scenario/ that add up to the scenario's digest.
// Files that the user added are the newest, so it drops files from the newest back until the digest fits.
func (c *unrecordedCell) findScenario() digests {
	var names []string
	changed := map[string]time.Time{}
	for file := range c.files {
		name, inside := strings.CutPrefix(file, "scenario/")
		if info, err := fs.Stat(os.DirFS(c.dir), file); inside && err == nil {
			names = append(names, name)
			changed[name] = info.ModTime()
		}
	}
	slices.SortFunc(names, func(a, b string) int { return changed[a].Compare(changed[b]) })
	names = names[:min(len(names), maxScenarioFiles)]
	found := digests{}
	for _, name := range names {
		found[name] = c.files["scenario/"+name]
	}
	for _, newest := range slices.Backward(names) {
		if scenarioDigest(found) == c.cell.ScenarioDigest {
			break
		}
		delete(found, newest)
	}
	return found
}

func scenarioDigest(files digests) string {
	hash := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		_, _ = fmt.Fprintf(hash, "%s  %s\n", files[name], name)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

func isBundle(file string) bool {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return false
	}
	defer func() { _ = archive.Close() }()
	_, err = fs.Stat(archive, "bundle.json")
	return err == nil
}

// runs reports whether the cell has a built-in program that matches.
func (c *unrecordedCell) runs(matches func(*program.Definition) bool) bool {
	for name, definition := range program.BuiltIn() {
		if c.cell.Versions[name] != "" && matches(definition) {
			return true
		}
	}
	return false
}
