// Package yamlfile reads the YAML that people type, and names the file and line of each mistake.
package yamlfile

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// APIVersion is the version of the scenario and profile formats.
const APIVersion = "kuberepro/v1alpha1"

// Header opens every scenario and profile.
type Header struct {
	APIVersion Text `yaml:"apiVersion"`
	Kind       Text `yaml:"kind"`
}

var (
	// Browsers put these spaces into YAML that is copied from a web page.
	oddSpace    = regexp.MustCompile(`^[ -]*[\x{a0}\x{2007}\x{202f}\x{200b}]|^[ -]*[\w./-]+:[\x{a0}\x{2007}\x{202f}\x{200b}]`)
	libraryLine = regexp.MustCompile(`line (\d+): (.*)`)
)

// Decode reads the one document of a kuberepro file of the given kind. Unknown fields are errors.
func Decode[T any](file string, data []byte, kind string) (T, error) {
	var value T
	documents, err := Documents(file, data)
	if err != nil {
		return value, err
	}
	if len(documents) == 0 {
		return value, Place{File: file}.Errorf("the file is empty; a %s starts with \"apiVersion: %s\"", kind, APIVersion)
	}
	if len(documents) > 1 {
		return value, Place{file, documents[1].Line}.Errorf("a second document starts here; keep one %s in each file", kind)
	}
	if err := checkHeader(file, documents[0], kind); err != nil {
		return value, err
	}
	if err := checkLostNegation(file, data, documents[0]); err != nil {
		return value, err
	}
	if err := CheckShape(file, documents[0], reflect.TypeFor[T](), "the file"); err != nil {
		return value, err
	}
	return value, withPlace(file, documents[0].Decode(&value))
}

// checkLostNegation catches "cel: ! exists(...)". YAML takes the lone ! for a tag and leaves
// no trace of it, which would silently turn the condition into its opposite.
func checkLostNegation(file string, data []byte, root *yaml.Node) error {
	text, err := UTF8(file, data)
	if err != nil {
		return err
	}
	// Columns count characters. Each line is converted once, since one line may hold the whole file.
	marked := map[int][]rune{}
	for i, line := range strings.Split(string(text), "\n") {
		if strings.Contains(line, "!") {
			marked[i+1] = []rune(line)
		}
	}
	const harmless = "!!str "
	for queue := []*yaml.Node{root}; len(queue) > 0; queue = append(queue[1:], queue[0].Content...) {
		// A node starts at its tag.
		node := queue[0]
		line := marked[node.Line]
		if node.Kind != yaml.ScalarNode || node.Column > len(line) {
			continue
		}
		if rest := line[node.Column-1:]; rest[0] == '!' && string(rest[:min(len(rest), len(harmless))]) != harmless {
			return Place{file, node.Line}.Errorf("YAML reads the leading ! as a tag and drops it; put the whole value in quotes")
		}
	}
	return nil
}

func checkHeader(file string, root *yaml.Node, kind string) error {
	header := headerOf(root)
	if header.APIVersion.Value != APIVersion {
		return Place{file, max(header.APIVersion.Line, root.Line)}.Errorf(
			"apiVersion is %q, and this kuberepro reads %q; correct it, or upgrade kuberepro if the file is newer", header.APIVersion.Value, APIVersion)
	}
	if header.Kind.Value != kind {
		return Place{file, max(header.Kind.Line, root.Line)}.Errorf("kind is %q; write %q", header.Kind.Value, kind)
	}
	return nil
}

func headerOf(root *yaml.Node) (header Header) {
	if root.Kind != yaml.MappingNode {
		return header
	}
	for key, value := range pairs(root) {
		text := Text{Value: resolve(value).Value, Line: value.Line}
		switch key.Value {
		case "apiVersion":
			header.APIVersion = text
		case "kind":
			header.Kind = text
		}
	}
	return header
}

// Documents parses a stream and leaves out its empty documents.
func Documents(file string, data []byte) ([]*yaml.Node, error) {
	text, err := UTF8(file, data)
	if err != nil {
		return nil, err
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if oddSpace.Match(line) {
			return nil, Place{file, i + 1}.Errorf("this line has a non-breaking or invisible space where YAML needs a plain one; type it again")
		} else if bytes.HasPrefix(line, []byte("```")) {
			return nil, Place{file, i + 1}.Errorf("this line is a code fence from Markdown; remove it")
		}
	}
	var documents []*yaml.Node
	var expanded expansion
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, withPlace(file, atFaultyLine(text, err))
		}
		if err := expanded.check(file, &document); err != nil {
			return nil, err
		}
		if err := checkContent(&document); err != nil {
			return nil, withPlace(file, err)
		}
		if document.Content[0].ShortTag() != "!!null" {
			documents = append(documents, document.Content[0])
		}
	}
}

// UTF8 converts a file as editors save it (UTF-16, or with a byte order mark) to plain UTF-8.
func UTF8(file string, data []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, Place{File: file}.Errorf("%w; save the file as UTF-8", err)
	}
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, Place{file, i + 1}.Errorf("this line is not UTF-8 text; save the file as UTF-8")
		}
	}
	return text, nil
}

// withPlace moves the line number in the library's message to the front.
func withPlace(file string, err error) error {
	if err == nil {
		return nil
	}
	place, message := Place{File: file}, strings.TrimPrefix(err.Error(), "yaml: ")
	if match := libraryLine.FindStringSubmatch(message); match != nil {
		place.Line, _ = strconv.Atoi(match[1])
		message = match[2]
	}
	if strings.Contains(message, "already defined") {
		return place.Errorf("%s; remove one of the two", message)
	}
	return place.Errorf("invalid YAML: %s; near this line, indent with spaces only and quote text that holds \": \" or starts with a symbol", message)
}
