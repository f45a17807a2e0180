package checkout

import (
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/sys/process"
)

func repository(t *testing.T) (dir string, do func(script string)) {
	dir = t.TempDir()
	do = func(script string) {
		t.Helper()
		const commit = `commit() { echo "$1" >"$1"; git add -A; git commit -qm "$1"; }; `
		env := []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_AUTHOR_NAME=a", "GIT_COMMITTER_NAME=a", "EMAIL=a@example.invalid"}
		if _, err := process.Output(t.Context(), dir, env, "sh", "-ec", commit+script); err != nil {
			t.Fatal(err)
		}
	}
	do("git init -qb main; commit first")
	return dir, do
}

func TestAVersionNamesTheReleaseTheCommitAndWhetherItIsDirty(t *testing.T) {
	dir, do := repository(t)
	for _, test := range []struct {
		script, revision, version string
		isRelease                 bool
	}{
		{"", "", `0.0.0-g\w{12}`, false},
		{"git tag v1.2.3", "", `1.2.3-g\w{12}`, true},
		{"mkdir out; touch out/results.json out/index.html", "", `1.2.3-g\w{12}`, true},
		{"touch new.go", "", `1.2.3-g\w{12}-dirty`, false},
		{"commit second", "", `1.2.3-g\w{12}`, false},
		{"echo more >>first", "", `1.2.3-g\w{12}-dirty`, false},
		{"", "@v1.2.3", `1.2.3-g\w{12}`, true},
	} {
		do(test.script)
		opened, err := Open(t.Context(), dir+test.revision)
		if err != nil || !regexp.MustCompile("^"+test.version+"$").MatchString(opened.Version.String()) || opened.IsRelease != test.isRelease {
			t.Errorf("after %q: got %+v, %v", test.script, opened, err)
		}
	}
}

func TestACommitIsShownApartFromTheCheckout(t *testing.T) {
	g := gomega.NewWithT(t)
	dir, do := repository(t)
	do("mkdir sub; commit sub/a; git tag old; commit sub/b; echo changed >sub/a; cp .git/index ../index")
	opened, err := Open(t.Context(), dir+"/sub@old")
	g.Expect(err).NotTo(gomega.HaveOccurred())
	g.Expect(opened.Use(t.Context(), func(shown string) error {
		g.Expect(os.ReadFile(shown + "/a")).To(gomega.BeEquivalentTo("sub/a\n"))
		g.Expect(shown + "/b").NotTo(gomega.BeAnExistingFile())
		return nil
	})).To(gomega.Succeed())
	do("cmp .git/index ../index; grep -q changed sub/a")
}

func TestALineOfCommitsLeadsFromOneEndToTheOther(t *testing.T) {
	g := gomega.NewWithT(t)
	dir, do := repository(t)
	do("git tag start; git checkout -qb side; commit side1; commit side2; git checkout -q main; commit own; git tag before; git merge -q side -m merge; commit last")
	opened, err := Open(t.Context(), dir)
	g.Expect(err).NotTo(gomega.HaveOccurred())
	for ends, want := range map[[2]string]string{
		{"start", "main"}:  "first own merge last false",
		{"main", "side~1"}: "side1 side2 merge last true",
	} {
		line, reversed, err := opened.Between(t.Context(), ends[0], ends[1])
		g.Expect(err).NotTo(gomega.HaveOccurred())
		got := ""
		for _, commit := range line {
			got += commit.Subject + " "
		}
		g.Expect(got + fmt.Sprint(reversed)).To(gomega.Equal(want))
	}
	_, _, err = opened.Between(t.Context(), "side", "before")
	g.Expect(err).To(gomega.MatchError(gomega.ContainSubstring("descends")))
}
