// Package hack holds only the tests of the scripts and workflows.
package hack

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/onsi/gomega"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

// fake puts a script on the PATH.
func fake(t *testing.T, name, script string) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, name), "#!/bin/sh\n"+script)
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}

func run(t *testing.T, script string, args ...string) string {
	t.Helper()
	output, err := exec.CommandContext(t.Context(), "bash", append([]string{script}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// Before 4.4, bash ends a script under `set -u` that expands an empty array. Newer ones cannot be told to.
func TestNightlyExpandsNoArrayThatBash3WouldRefuse(t *testing.T) {
	guarded := regexp.MustCompile(`\$\{\w+\[@\]\+"[^"]*"\}|\$\{\w+\[[@*]\]:-`)
	for line := range strings.Lines(read(t, "nightly")) {
		if rest := guarded.ReplaceAllString(line, ""); strings.Contains(rest, "[@]") || strings.Contains(rest, "[*]") {
			t.Errorf("an array may be empty in: %s", line)
		}
	}
}

func TestNightlyPassesEachArgumentWhole(t *testing.T) {
	g := gomega.NewWithT(t)
	night := filepath.Join(t.TempDir(), "a night")
	calls := filepath.Join(t.TempDir(), "calls")
	t.Setenv("NIGHT", night)
	t.Setenv("CALLS", calls)
	t.Setenv("KUBEREPRO", "kuberepro")
	fake(t, "kuberepro", `
		printf '<%s>' "$@" >>"$CALLS" && echo >>"$CALLS"
		case "$*" in
		*--format=args) echo "'my bug'" ;;
		*--format=github*) echo '{"include":[{"name":"one"}]}' ;;
		*--history*) mkdir -p "$NIGHT/site" "$NIGHT/state" && touch "$NIGHT/site/results.json" ;;
		esac`)
	g.Expect(run(t, "nightly", "plan", "1", "embedded kind", "my bug")).To(gomega.MatchJSON(`{"include":[{"name":"one"},{"name":"one"}]}`))
	run(t, "nightly", "shard", "embedded", "1/1")
	run(t, "nightly", "merge")
	run(t, "nightly", "plan", "1", "embedded", "my bug")
	g.Expect(read(t, calls)).To(gomega.SatisfyAll(
		gomega.ContainSubstring("<plan><my bug><--backend=embedded><--format=args>"),
		gomega.ContainSubstring("<run><my bug><--backend=embedded><--shard=1/1>"),
		gomega.ContainSubstring("<--plan="+night+"/plan/embedded.plan><--plan="+night+"/plan/kind.plan>"),
		gomega.ContainSubstring("<plan><my bug><--durations="+night+"/plan><--backend=embedded><--format=json>"),
		gomega.Not(gomega.ContainSubstring("<>")),
	))
}

func TestNightlyDeletesOnlyWhatItWrote(t *testing.T) {
	g := gomega.NewWithT(t)
	night := t.TempDir()
	t.Setenv("NIGHT", night)
	t.Setenv("KUBEREPRO", "true")
	mine := []string{"plan/notes.txt", "shards/kind-1/notes.txt", "shards/mine/results.json", "bundles/mine.zip"}
	stale := []string{"plan/kind.plan", "shards/kind-1/made-by-report", "shards/kind-1/results.json", "shards/kind-1/cells/a/detail.json", "bundles/a.b.0123456789.2.zip"}
	for _, name := range append(mine, stale...) {
		write(t, filepath.Join(night, name), "text")
	}
	run(t, "nightly", "plan", "1", "embedded")
	for _, name := range mine {
		g.Expect(filepath.Join(night, name)).To(gomega.BeARegularFile())
	}
	for _, name := range stale {
		g.Expect(filepath.Join(night, name)).NotTo(gomega.BeAnExistingFile())
	}
}

func TestGateKeepsItsSummaryWithinGitHubsLimit(t *testing.T) {
	g := gomega.NewWithT(t)
	t.Setenv("KUBEREPRO", "true")
	summarize := func(matrix string) string {
		dir := t.TempDir()
		t.Setenv("GITHUB_STEP_SUMMARY", filepath.Join(dir, "summary"))
		write(t, filepath.Join(dir, "reports", "matrix.md"), matrix)
		run(t, "./gate", dir)
		return read(t, filepath.Join(dir, "summary"))
	}
	const row = "| ✓✓✓✓ |\n"
	g.Expect(summarize(row)).To(gomega.Equal(row))
	long := summarize(strings.Repeat(row, 100_000))
	g.Expect(len(long)).To(gomega.And(gomega.BeNumerically("<=", 1<<20), gomega.BeNumerically(">", 900_000)))
	g.Expect(strings.ReplaceAll(long, row, "")).To(gomega.HavePrefix("\nThe summary was cut"))
}

func TestCollectJobWaitsOnlyUntilTheJobHasEnded(t *testing.T) {
	fake(t, "sleep", "")
	// The Job ends at the third question, and a fourth fails.
	fake(t, "kubectl", `
		case "$*" in
		"--namespace=n get job "*)
			echo >>"$ASKED"
			case $(($(wc -l <"$ASKED"))) in 1) ;; 2) echo FailureTarget ;; 3) echo "$END" ;; *) exit 1 ;; esac ;;
		"--namespace=n get pods "*) echo pod/kuberepro-0 ;;
		esac`)
	for _, end := range []string{"SuccessCriteriaMet Complete", "FailureTarget Failed"} {
		g := gomega.NewWithT(t)
		dir := t.TempDir()
		t.Setenv("END", end)
		t.Setenv("ASKED", filepath.Join(dir, "asked"))
		run(t, "collect-job", "--wait", dir, "--namespace=n")
		g.Expect(read(t, filepath.Join(dir, "asked"))).To(gomega.HaveLen(3))
		g.Expect(filepath.Join(dir, "kuberepro-0")).To(gomega.BeADirectory())
	}
}

func TestACacheKeyChangesOnlyWithWhatItStandsFor(t *testing.T) {
	g := gomega.NewWithT(t)
	action := t.TempDir()
	home := t.TempDir()
	t.Setenv("HOME", home)
	script := filepath.Join(action, "hack", "cache-keys")
	write(t, script, read(t, "cache-keys"))
	keys := func() map[string]string {
		all := map[string]string{}
		for line := range strings.FieldsSeq(run(t, script)) {
			name, key, _ := strings.Cut(line, "=")
			all[name] = key
		}
		return all
	}
	first := keys()
	g.Expect(first).NotTo(gomega.HaveKey("programs"))
	write(t, filepath.Join(action, "bin", "kuberepro"), "built")
	g.Expect(keys()).To(gomega.Equal(first))

	write(t, filepath.Join(home, ".cache/kuberepro/fetched/linux-amd64/etcd/3.5.0/entry.json"), "{}")
	second := keys()
	g.Expect(second["programs"]).To(gomega.HavePrefix(first["selection"]))
	write(t, filepath.Join(home, ".cache/kuberepro/fetched/linux-amd64/etcd/3.6.0/entry.json"), "{}")
	g.Expect(keys()["programs"]).NotTo(gomega.Equal(second["programs"]))

	t.Setenv("SELECTION", "run --backend kind")
	g.Expect(keys()["selection"]).NotTo(gomega.Equal(first["selection"]))
	g.Expect(keys()["binary"]).To(gomega.Equal(first["binary"]))
	write(t, filepath.Join(action, "scenarios", "a bug", "scenario.yaml"), "new")
	g.Expect(keys()["binary"]).NotTo(gomega.Equal(first["binary"]))
}

func git(t *testing.T, args ...string) {
	t.Helper()
	if output, err := exec.CommandContext(t.Context(), "git", args...).CombinedOutput(); err != nil {
		t.Fatalf("git %v: %v\n%s", args, err, output)
	}
}

func TestTheHistoryLivesOnABranchAndNeverBeginsAnew(t *testing.T) {
	g, origin := gomega.NewWithT(t), t.TempDir()
	nightly, _ := filepath.Abs("nightly")
	git(t, "init", "--bare", origin)
	t.Setenv("HISTORY_BRANCH", "kuberepro-history")
	newRunner := func(origin string) (state string) {
		t.Chdir(t.TempDir())
		git(t, "init")
		git(t, "remote", "add", "origin", "file://"+origin)
		t.Setenv("NIGHT", t.TempDir())
		return filepath.Join(os.Getenv("NIGHT"), "state")
	}
	history := ""
	for _, line := range []string{"first\n", "second\n", "third\n"} {
		state := newRunner(origin)
		run(t, nightly, "restore")
		restored, _ := os.ReadFile(filepath.Join(state, "history.jsonl"))
		g.Expect(string(restored)).To(gomega.Equal(history))
		history += line
		write(t, filepath.Join(state, "history.jsonl"), history)
		write(t, filepath.Join(state, "results.json"), "{}")
		run(t, nightly, "save")
	}
	newRunner(filepath.Join(origin, "gone"))
	g.Expect(exec.CommandContext(t.Context(), nightly, "restore").Run()).NotTo(gomega.Succeed())
}

func TestEachUseOfTheGateHasItsOwnOutputs(t *testing.T) {
	g := gomega.NewWithT(t)
	t.Setenv("KUBEREPRO", "kuberepro")
	fake(t, "kuberepro", `[ "$1" != run ] || exit "$CODE"`)
	for code, want := range map[string]string{
		"0": "reports=DIR/reports\nartifact-name=use-0\nexit-code=0\n", "1": "reports=DIR/reports\nartifact-name=use-1\nexit-code=1\n", "2": "exit-code=2\n",
	} {
		dir := filepath.Join(t.TempDir(), "use-"+code)
		write(t, filepath.Join(dir, "reports", "matrix.md"), "")
		t.Setenv("CODE", code)
		t.Setenv("GITHUB_OUTPUT", filepath.Join(dir, "output"))
		g.Expect(exec.CommandContext(t.Context(), "./gate", dir).Run() == nil).To(gomega.Equal(code == "0"))
		g.Expect(read(t, filepath.Join(dir, "output"))).To(gomega.Equal(strings.ReplaceAll(want, "DIR", dir)))
	}
}

func TestAReleaseIsInstalledOnlyIfItMatchesItsChecksumAndIsBuiltOnlyIfThereIsNone(t *testing.T) {
	g, releases := gomega.NewWithT(t), t.TempDir()
	// This Go "builds" by writing its toolchain setting to the file after -o.
	fake(t, "go", `while [ "$1" != -o ]; do shift; done; echo "built with $GOTOOLCHAIN" >"$2"`)
	t.Setenv("KUBEREPRO_RELEASES", "file://"+releases)
	t.Setenv("GOTOOLCHAIN", "released")
	t.Chdir("..")
	run(t, "hack/dist", filepath.Join(releases, "download", "v1.2.3"))
	t.Setenv("GOTOOLCHAIN", "local")
	for ref, want := range map[string]string{"refs/tags/v1.2.3": "released", "v1.2.3": "released", "v1.2.4": "auto", "main": "auto"} {
		dir := t.TempDir()
		run(t, "hack/install-from-ref", ref, dir)
		g.Expect(read(t, filepath.Join(dir, "kuberepro"))).To(gomega.Equal("built with "+want+"\n"), ref)
	}

	archives, _ := filepath.Glob(filepath.Join(releases, "download", "v1.2.3", "*.tar.gz"))
	for _, archive := range archives {
		write(t, archive, read(t, archive)+"changed")
	}
	dir := t.TempDir()
	output, err := exec.CommandContext(t.Context(), "hack/install-from-ref", "v1.2.3", dir).CombinedOutput()
	g.Expect(err).To(gomega.HaveOccurred())
	g.Expect(string(output)).To(gomega.ContainSubstring("does not match its checksum"))
	g.Expect(filepath.Join(dir, "kuberepro")).NotTo(gomega.BeAnExistingFile())
}
