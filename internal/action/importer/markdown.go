package importer

import (
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxNesting is how many characters of quotes and lists may start a line. The parser's time grows with their square.
const maxNesting = 200

// document is a report, cut into blocks.
type document struct {
	title string
	// text is the report without its HTML comments, which hold the hints of an issue form.
	text   string
	blocks []*block
}

// markdown collects what the parser finds.
type markdown struct {
	file   string
	source []byte
	lines  []string
	// starts holds the offset of each line.
	starts []int
	fences []region
	spans  []*block
	title  string
}

func parseMarkdown(file, source string) document {
	m := &markdown{file: file, lines: strings.Split(source, "\n")}
	for _, line := range m.lines {
		m.starts = append(m.starts, len(m.source))
		if marks := line[:len(line)-len(strings.TrimLeft(line, " \t>-+*0123456789.)"))]; len(strings.TrimSpace(marks)) > maxNesting && strings.ContainsAny(marks, " >") {
			line = `\` + line
		}
		m.source = append(append(m.source, line...), '\n')
	}
	root := parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...), parser.WithInlineParsers(util.Prioritized(parser.NewCodeSpanParser(), 100)),
	).Parse(text.NewReader(m.source))
	_ = ast.Walk(root, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			m.visit(node)
		}
		return ast.WalkContinue, nil
	})
	blocks := m.blocks()
	if m.title == "" && len(blocks) > 0 && blocks[0].kind == proseBlock {
		m.title = blocks[0].lines[0]
	}
	return document{title: m.title, text: strings.Join(m.lines, "\n"), blocks: blocks}
}

// lineOf counts from 1.
func (m *markdown) lineOf(offset int) int {
	line, _ := slices.BinarySearch(m.starts, offset+1)
	return line
}

func (m *markdown) visit(node ast.Node) {
	switch node := node.(type) {
	case *ast.Heading:
		if node.PreviousSibling() == nil && node.Parent().Kind() == ast.KindDocument {
			m.title = string(node.Lines().Value(m.source))
		}
	case *ast.HTMLBlock:
		if node.HTMLBlockType == ast.HTMLBlockType2 {
			last := max(node.Lines().At(node.Lines().Len()-1).Start, node.ClosureLine.Start)
			clear(m.lines[m.lineOf(node.Lines().At(0).Start)-1 : m.lineOf(last)])
		}
	case *ast.FencedCodeBlock:
		if node.Lines().Len() == 0 {
			return
		}
		fence := region{at: place{file: m.file, first: m.lineOf(node.Lines().At(0).Start)}, fenced: true}
		fence.lines = strings.Split(strings.TrimSuffix(string(node.Lines().Value(m.source)), "\n"), "\n")
		if node.Info != nil {
			fence.name = fileName.FindString(string(node.Info.Value(m.source)))
		}
		m.fences = append(m.fences, fence)
	case *ast.CodeSpan:
		m.addSpan(node)
	}
}

// addSpan keeps code in backticks that is a command or a quoted message.
func (m *markdown) addSpan(span *ast.CodeSpan) {
	var code string
	var line int
	for child := span.LastChild(); child != nil; child = child.PreviousSibling() {
		segment := child.(*ast.Text).Segment
		code, line = strings.ReplaceAll(string(segment.Value(m.source)), "\n", " ")+code, m.lineOf(segment.Start)
	}
	found := &block{kind: proseBlock, at: place{m.file, line, line}, lines: []string{code}, inline: true}
	if script, is := commandOn(code, false); is {
		found.kind, found.lines = commandBlock, []string{script}
	}
	if found.kind == commandBlock || quotesIn(found) != nil {
		m.spans = append(m.spans, found)
	}
}

// blocks also looks between the fences, since many reports have none.
func (m *markdown) blocks() (all []*block) {
	next := 0
	prose := func(end int) {
		between := region{at: place{file: m.file, first: next + 1}}
		for _, line := range m.lines[next:max(next, end)] {
			between.lines = append(between.lines, withoutQuoteMark(line))
		}
		all = append(all, between.blocks()...)
	}
	for _, fence := range m.fences {
		prose(fence.at.first - 2)
		all = append(all, fence.blocks()...)
		next = fence.at.first - 1 + len(fence.lines)
		if next < len(m.lines) && strings.Trim(m.lines[next], " \t>`~") == "" {
			next++
		}
	}
	prose(len(m.lines))
	nameByProse(all)
	code := slices.Clone(all)
	for _, span := range m.spans {
		at, _ := slices.BinarySearchFunc(code, span.at.first+1, func(b *block, line int) int { return b.at.first - line })
		if at > 0 && code[at-1].kind == proseBlock {
			all = append(all, span)
		}
	}
	slices.SortStableFunc(all, func(a, b *block) int { return a.at.first - b.at.first })
	return all
}

func withoutQuoteMark(line string) string {
	if rest, is := strings.CutPrefix(line, ">"); is {
		return strings.TrimPrefix(rest, " ")
	}
	return line
}

// nameByProse takes a block for the file that the line above it names.
func nameByProse(blocks []*block) {
	for i, b := range blocks {
		if i == 0 || blocks[i-1].kind != proseBlock || b.name != "" || !b.couldBeFile() {
			continue
		}
		above := blocks[i-1].lines
		if names := fileName.FindAllString(above[len(above)-1], 2); len(names) == 1 {
			b.name = names[0]
		}
	}
}
