package importer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

const maxFileBytes = 8 << 20

// input is the user's files, cut into blocks.
type input struct {
	from        string
	title, date string
	blocks      []*block
	// texts holds each report whole, with its comments, for the versions that it names.
	texts []string
	notes notes
}

func readInput(from string) (*input, error) {
	if from == "-" {
		from = "/dev/stdin"
	}
	in := &input{from: from}
	info, err := os.Stat(from)
	switch {
	case err != nil:
		return nil, err
	case info.IsDir():
		return in, in.readFolder(from)
	}
	return in, in.readFile(from, filepath.Base(from))
}

func (in *input) readFolder(dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, item fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", dir, err)
		case item.IsDir() && name != "." && strings.HasPrefix(item.Name(), "."):
			in.notes.skip(place{file: name}, "it is a hidden folder")
			return fs.SkipDir
		case item.IsDir():
		case !item.Type().IsRegular():
			in.notes.leaveOut(place{file: name}, "it is a link or a device; copy the file itself into the folder")
		case slices.Contains([]string{".yaml", ".yml", ".json", ".tpl", ".tf", ".md", ".txt", ".sh"}, extension(name)):
			return in.readFile(filepath.Join(dir, name), name)
		default:
			in.notes.leaveOut(place{file: name}, "only .yaml, .yml, .json, .tpl, .tf, .md, .txt and .sh files are read")
		}
		return nil
	})
}

func extension(file string) string { return strings.ToLower(filepath.Ext(file)) }

func (in *input) readFile(file, name string) error {
	text, err := readText(file)
	if err == nil {
		in.add(name, text)
	}
	return err
}

// add reads a file of code as one block of it, and any other as Markdown.
func (in *input) add(name, text string) {
	kind := extension(name)
	if thread, date, is := issueText(text); is {
		kind, text, in.date = ".md", thread, date
	}
	// A browser turns the spaces of code into non-breaking ones.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\u00a0", " ").Replace(text)
	whole := region{at: place{file: name, first: 1}, lines: strings.Split(text, "\n"), fenced: true}
	switch kind {
	case ".yaml", ".yml", ".json", ".tpl":
		whole.name = name
		in.blocks = append(in.blocks, whole.asOne())
	case ".tf", ".sh":
		in.blocks = append(in.blocks, whole.blocks()...)
	default:
		document := parseMarkdown(name, text)
		in.title = cmp.Or(in.title, document.title)
		in.texts = append(in.texts, document.text)
		in.blocks = append(in.blocks, in.firstPost(document.blocks)...)
	}
}

// firstPost ends a thread with the first post that has code. Later ones are often about something else.
func (in *input) firstPost(blocks []*block) []*block {
	start := slices.IndexFunc(blocks, func(b *block) bool { return b.kind >= commandBlock && !b.inline })
	end := start + 1 + slices.IndexFunc(blocks[start+1:], func(b *block) bool { return b.kind == postBlock })
	if start < 0 || end == start {
		return blocks
	}
	for _, b := range blocks[end:] {
		if b.kind > proseBlock && !b.inline {
			in.notes.skip(b.at, "it is in a later comment")
		}
	}
	return blocks[:end]
}

func readText(file string) (string, error) {
	opened, err := os.Open(file)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(io.LimitReader(opened, maxFileBytes+1))
	if err := errors.Join(err, opened.Close()); err != nil {
		return "", err
	}
	if len(content) > maxFileBytes {
		return "", fmt.Errorf("%s is over the limit of %d MiB; cut it down to the report", file, maxFileBytes>>20)
	}
	content, err = yamlfile.UTF8(file, content)
	return string(content), err
}

// issueText writes the JSON of `gh issue view` as a thread.
func issueText(text string) (thread, date string, is bool) {
	var issue struct {
		Title, Kind, CreatedAt string
		Body                   *string
		Comments               []struct{ Body string }
	}
	if json.Unmarshal([]byte(text), &issue) != nil || issue.Body == nil || issue.Kind != "" {
		return "", "", false
	}
	posts := []string{"# " + issue.Title + "\n\n" + *issue.Body}
	for _, comment := range issue.Comments {
		posts = append(posts, comment.Body)
	}
	if created, err := time.Parse(time.RFC3339, issue.CreatedAt); err == nil {
		date = created.Format(time.DateOnly)
	}
	return strings.Join(posts, "\n\n[comment]\n\n"), date, true
}
