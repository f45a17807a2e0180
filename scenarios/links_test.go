package scenarios_test

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

func TestEveryLinkLeadsSomewhere(t *testing.T) {
	g := gomega.NewWithT(t)
	g.Expect(brokenLinks(os.DirFS(".."))).To(gomega.BeEmpty())
}

func TestBrokenLinksAreFound(t *testing.T) {
	// The name is in two parts, or the test above would look for these pages.
	const dir = "docs" + "/"
	files := fstest.MapFS{
		"README.md":  {Data: []byte("[a](" + dir + "a.md#--backend-auto) [b](" + dir + "a.md#twice-1) [c](https://example.com/x) `[d](code.md)`\n\n![e](gone.png)")},
		dir + "a.md": {Data: []byte("# `--backend auto`\n## Twice\n## Twice\n```\n# Comment\n```\n| x |\n|---|\n| [a](#comment) [b](../cmd) |\n")},
		"cmd/a.go":   {Data: []byte("// See " + dir + "a.md#twice, " + dir + "b.md and https://example.com/" + dir + "c.md.")},
	}
	g := gomega.NewWithT(t)
	g.Expect(brokenLinks(files)).To(gomega.ConsistOf("README.md: gone.png", dir+"a.md: #comment", "cmd/a.go: "+dir+"b.md"))
}

var (
	// docsPath is a file of the manual, named outside a link.
	docsPath = regexp.MustCompile(`(?:^|[^\w/]|\./)(docs/[\w./-]+\.[a-z]+(?:#[\w-]+)?)`)
	// notInAnchor is what GitHub drops from a heading.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// brokenLinks checks the links in Markdown files, and the paths under docs in files of any kind.
func brokenLinks(repository fs.FS) (broken []string, _ error) {
	err := fs.WalkDir(repository, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		// These hold what is built or run, and what releases have stored.
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "out", "suites/compat/testdata"}, name):
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		content, err := fs.ReadFile(repository, name)
		if err != nil {
			return err
		}
		check := func(from, link string) {
			if !leadsSomewhere(repository, from, link) && !slices.Contains(broken, name+": "+link) {
				broken = append(broken, name+": "+link)
			}
		}
		if path.Ext(name) == ".md" {
			links, _ := parseMarkdown(content)
			for _, link := range links {
				check(name, link)
			}
		}
		for _, match := range docsPath.FindAllSubmatch(content, -1) {
			check("README.md", string(match[1]))
		}
		return nil
	})
	return broken, err
}

func leadsSomewhere(repository fs.FS, from, link string) bool {
	address, err := url.Parse(link)
	if err != nil || address.IsAbs() {
		return err == nil
	}
	target := from
	if address.Path != "" {
		target = path.Join(path.Dir(from), address.Path)
	}
	if address.Fragment == "" {
		_, err := fs.Stat(repository, target)
		return err == nil
	}
	content, err := fs.ReadFile(repository, target)
	_, anchors := parseMarkdown(content)
	return err == nil && slices.Contains(anchors, address.Fragment)
}

// parseMarkdown returns a page's links, and the anchors that GitHub gives its headings.
func parseMarkdown(content []byte) (links, anchors []string) {
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(content))
	seen := map[string]int{}
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.Link:
			links = append(links, string(node.Destination))
		case *ast.Image:
			links = append(links, string(node.Destination))
		case *ast.Heading:
			title := strings.ToLower(string(node.Lines().Value(content)))
			anchor := strings.ReplaceAll(notInAnchor.ReplaceAllString(title, ""), " ", "-")
			earlier := seen[anchor]
			seen[anchor]++
			if earlier > 0 {
				anchor = fmt.Sprint(anchor, "-", earlier)
			}
			anchors = append(anchors, anchor)
		}
		return ast.WalkContinue, nil
	})
	return links, anchors
}
