package importer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/action/importer/shell"
)

const (
	// maxCommandLines is how long a command may be, with its here-document.
	maxCommandLines = 1000
	// maxSearchedLines is the line of a file after which a command is one line, since the search for its end is slow.
	maxSearchedLines = 10_000
)

type blockKind int

const (
	// postBlock is a line such as [name], which starts a comment of a thread.
	postBlock blockKind = iota
	proseBlock
	// textBlock is what else a code block holds: output, values, or a fragment.
	textBlock
	commandBlock
	manifestBlock
	terraformBlock
)

// block is a run of lines of one kind.
type block struct {
	kind  blockKind
	at    place
	lines []string
	// name is the file that the report says it is.
	name string
	// after is the command right above it in the same code block.
	after *block
	// inline is set for code in backticks, and used once the draft has the block or a note on it.
	inline, used bool
}

func (b *block) text() string { return strings.Join(b.lines, "\n") + "\n" }

func (b *block) couldBeFile() bool {
	return b.after == nil && (b.kind == manifestBlock || b.kind == textBlock && quotesIn(b) == nil)
}

// region is a code block, or the lines between two.
type region struct {
	at     place
	lines  []string
	fenced bool
	name   string
}

var (
	fileName       = regexp.MustCompile(`[\w./-]*\w\.(ya?ml|json|tpl|txt|env|properties|conf)\b`)
	prompt         = regexp.MustCompile(`^(\[?[\w.-]+@[^$#%]*[$#%]|PS [^>]*>|[~/]\S* ?[$#%]|[$%❯➜>]) +`)
	terraformStart = regexp.MustCompile(`^\s*((resource|data|variable|output|module|provider|check)( +"?[\w-]+"?){1,2}|locals|terraform|moved|import|removed) *\{`)
)

// commandOn returns the command that a line starts, without its prompt. Outside a code block, fewer words are taken for one.
func commandOn(line string, fenced bool) (script string, is bool) {
	script = strings.TrimSpace(line)
	if script == "" {
		return "", false
	}
	if marked := prompt.FindString(script[:min(len(script), 100)]); marked != "" {
		if script = script[len(marked):]; strings.HasPrefix(marked, "$") || fenced && marked[0] != '>' {
			return script, true
		}
	}
	first, rest, _ := strings.Cut(script, " ")
	name, _, assigns := strings.Cut(first, "=")
	switch first {
	case "kubectl", "helm", "istioctl":
		return script, rest != ""
	case "cat":
		return script, fenced || strings.Contains(rest, "<<")
	case "k", "sudo", "echo", "printf", "tee", "cd", "mkdir", "rm", "cp", "mv", "sed", "touch", "export", "for", "while", "sleep", "curl", "git", "kind", "minikube", "docker":
		return script, fenced && rest != ""
	}
	return script, fenced && assigns && name != "" && name == strings.ToUpper(name) && !strings.ContainsFunc(name, func(r rune) bool { return !isWordRune(r) })
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

func isBlank(line string) bool { return strings.TrimSpace(line) == "" }

// cut returns some lines without the blank ones at either end, or nil if that leaves none.
func (r region) cut(kind blockKind, from, to int) *block {
	for from < to && isBlank(r.lines[from]) {
		from++
	}
	for from < to && isBlank(r.lines[to-1]) {
		to--
	}
	if from == to {
		return nil
	}
	return &block{kind: kind, at: place{r.at.file, r.at.first + from, r.at.first + to - 1}, lines: r.lines[from:to:to]}
}

// asOne takes the whole region for one file.
func (r region) asOne() *block {
	b := &block{kind: textBlock, at: place{r.at.file, r.at.first, r.at.first + len(r.lines) - 1}, lines: r.lines, name: r.name}
	if looksLikeManifest(r.lines) {
		b.kind = manifestBlock
	}
	return b
}

func looksLikeManifest(lines []string) bool {
	return slices.ContainsFunc(lines, func(line string) bool {
		return strings.Contains(line, `apiVersion:`) || strings.Contains(line, `"apiVersion"`)
	})
}

// blocks cuts a region at each command, Terraform block and file name. Outside a code block it also looks for manifests.
func (r region) blocks() (found []*block) {
	start, name := 0, r.name
	var after *block
	// rest is what lies between two of those.
	rest := func(end int) {
		b := r.cut(proseBlock, start, end)
		if b == nil {
			return
		}
		if r.fenced {
			b = region{at: b.at, lines: b.lines, name: name}.asOne()
		}
		b.after, name = after, ""
		found = append(found, b)
	}
	inYAML := false
	for at := 0; at < len(r.lines); {
		line := r.lines[at]
		// A manifest may hold a script or a configuration, which is indented.
		if inYAML && indentOf(line) > 0 {
			at++
			continue
		}
		inYAML = r.fenced && (inYAML || strings.HasSuffix(line, ":") || strings.Contains(line, ": |"))
		if named := r.fileComment(line); named != "" {
			rest(at)
			at++
			start, name, after = at, named, nil
		} else if b, end := r.blockAt(at); b != nil {
			rest(at)
			found = append(found, b)
			at, start, after, inYAML = end, end, nil, false
			if b.kind == commandBlock {
				after = b
			}
		} else {
			at++
		}
	}
	rest(len(r.lines))
	return found
}

// fileComment returns the name in a comment that holds nothing else.
func (r region) fileComment(line string) string {
	name, is := strings.CutPrefix(line, "# ")
	if name = strings.TrimSpace(name); is && r.fenced && fileName.FindString(name) == name {
		return name
	}
	return ""
}

// blockAt returns the block that starts at a line, if one does, and the line after it.
func (r region) blockAt(at int) (*block, int) {
	line := strings.TrimSpace(r.lines[at])
	if script, is := commandOn(line, r.fenced); is {
		return r.command(at, script)
	}
	kind, end := postBlock, at+1
	switch {
	case strings.Contains(line, "{") && terraformStart.MatchString(line):
		kind, end = terraformBlock, r.bracesEnd(at)
	case r.fenced:
		return nil, 0
	case strings.HasPrefix(line, "apiVersion:") || strings.HasPrefix(line, "kind:"):
		kind, end = manifestBlock, r.yamlEnd(at)
	case strings.HasPrefix(line, "{") && looksLikeManifest(r.lines[at:min(at+3, len(r.lines))]):
		kind, end = manifestBlock, r.bracesEnd(at)
	case !strings.HasPrefix(line, "[") || !strings.HasSuffix(line, "]") || "["+NameOf(line)+"]" != strings.ToLower(line):
		return nil, 0
	}
	return r.cut(kind, at, end), end
}

// command takes as many lines as a shell would wait for.
func (r region) command(at int, script string) (*block, int) {
	lines, indent := []string{script}, r.lines[at][:indentOf(r.lines[at])]
	limit := maxCommandLines
	if r.at.first+at > maxSearchedLines {
		limit = 1
	}
	for _, line := range r.lines[at+1 : min(at+limit, len(r.lines))] {
		// An apostrophe in a sentence opens no quote.
		if !r.fenced && isBlank(line) && !strings.Contains(script, "<<") {
			break
		}
		lines = append(lines, strings.TrimRight(withoutQuoteMark(strings.TrimPrefix(line, indent)), " \t"))
	}
	end := at + shell.Length(lines)
	return &block{kind: commandBlock, at: place{r.at.file, r.at.first + at, r.at.first + end - 1}, lines: slices.Clone(lines[:end-at])}, end
}

// bracesEnd goes to the brace that closes a block. If one is lacking, it goes to the last brace below the block's first letter.
func (r region) bracesEnd(at int) int {
	depth, indent, end := 0, indentOf(r.lines[at]), at+1
	for next := at; next < len(r.lines); next++ {
		line := r.lines[next]
		if next > at && indentOf(line) <= indent && (terraformStart.MatchString(line) || line == r.lines[at]) {
			break
		}
		if depth += strings.Count(line, "{") - strings.Count(line, "}"); depth <= 0 {
			return next + 1
		}
		if next-at > maxCommandLines {
			break
		}
		if indentOf(line) == indent && strings.TrimSpace(line) == "}" {
			end = next + 1
		}
	}
	return end
}

// yamlEnd goes to the first line that is not indented, and is no key, list item, comment or separator.
func (r region) yamlEnd(at int) (end int) {
	indent := indentOf(r.lines[at])
	for end = at + 1; end < len(r.lines); end++ {
		line := strings.TrimSpace(r.lines[end])
		if line == "" || line == "---" || indentOf(r.lines[end]) > indent {
			continue
		}
		key, value, isKey := strings.Cut(strings.TrimPrefix(line, "- ")+" ", ": ")
		isKey = isKey && key != "" && 'a' <= key[0] && key[0] <= 'z' && !strings.Contains(key, " ")
		// After a blank line, a heading, a bullet or a sentence may look the same.
		afterBlank := isBlank(r.lines[end-1])
		isSentence := strings.Contains(strings.TrimSpace(value), " ") && !strings.ContainsAny(value[:1], `{["'`)
		startsAnother := key == "apiVersion" && afterBlank && strings.TrimSpace(r.lines[end-2]) != "---"
		if startsAnother || afterBlank && (!isKey || isSentence) || !isKey && !strings.ContainsAny(line[:1], "#-.") {
			break
		}
	}
	return end
}
