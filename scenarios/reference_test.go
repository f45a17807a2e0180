package scenarios_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"testing/fstest"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/harness"
)

func page(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../docs", name))
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return string(content)
}

// exampleFile is a block whose first line names a file.
var exampleFile = regexp.MustCompile("(?s)```(?:yaml|hcl)\n# (\\S+)\n(.*?)```")

func TestTheWholeExamplesHaveNoMistake(t *testing.T) {
	for folder, pages := range map[string][]string{".": {"scenarios.md", "programs.md"}, "test/bugs": {"operators.md"}} {
		g := gomega.NewWithT(t)
		files := fstest.MapFS{}
		for _, name := range pages {
			for _, match := range exampleFile.FindAllStringSubmatch(page(t, name), -1) {
				files[match[1]] = &fstest.MapFile{Data: []byte(match[2])}
			}
		}
		dir := t.TempDir()
		g.Expect(os.CopyFS(dir, files)).To(gomega.Succeed())
		g.Expect(harness.Lint(filepath.Join(dir, folder))).To(gomega.BeEmpty(), "in %s", pages)
	}
}
