package scenarios_test

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/harness"
	"github.com/kuberepro/kuberepro/internal/cell/step"
)

func page(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../docs", name))
	gomega.NewWithT(t).Expect(err).NotTo(gomega.HaveOccurred())
	return string(content)
}

// listed returns what a pattern's group matches in a text.
func listed(text, pattern string) (names []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	return names
}

func TestTheReferenceHasEveryVerb(t *testing.T) {
	var verbs []string
	for _, verb := range step.Verbs() {
		verbs = append(verbs, verb.Name)
	}
	g := gomega.NewWithT(t)
	_, steps, _ := strings.Cut(page(t, "scenarios.md"), "\n## Steps\n")
	steps, _, _ = strings.Cut(steps, "\n## ")
	// A verb has a heading of its own, or a row in the table of disruptions.
	_, disruptions, _ := strings.Cut(steps, "\n### Disruptions\n")
	g.Expect(append(listed(steps, "(?m)^### `(\\w+)`$"), listed(disruptions, "(?m)^\\| `(\\w+)` ")...)).To(gomega.ConsistOf(verbs))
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

func TestTheReferenceHasEveryField(t *testing.T) {
	g := gomega.NewWithT(t)
	var schema any
	g.Expect(json.Unmarshal([]byte(page(t, "scenario.schema.json")), &schema)).To(gomega.Succeed())
	var documented []string
	for _, code := range listed(page(t, "scenarios.md")+page(t, "programs.md")+page(t, "node.md"), "(?s)(```.*?```|`.*?`)") {
		documented = append(documented, listed(code, `(\w+)`)...)
	}
	fields := propertyNames(schema)
	g.Expect(fields).To(gomega.ContainElements("title", "mayFailWith", "compileTime"))
	g.Expect(slices.DeleteFunc(fields, func(name string) bool { return slices.Contains(documented, name) })).To(gomega.BeEmpty())
}

// propertyNames returns the name of each property in a JSON Schema, at any depth.
func propertyNames(schema any) (names []string) {
	switch schema := schema.(type) {
	case []any:
		for _, item := range schema {
			names = append(names, propertyNames(item)...)
		}
	case map[string]any:
		properties, _ := schema["properties"].(map[string]any)
		names = slices.Collect(maps.Keys(properties))
		for _, value := range schema {
			names = append(names, propertyNames(value)...)
		}
	}
	return names
}
