// Package repair mends code that was damaged in pasting, where only one repair can be meant.
package repair

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"
)

const (
	// maxLines is the longest code that is repaired.
	maxLines = 400
	// maxRun and maxShift bound how many lines in a row may have slipped, and by how many spaces.
	maxRun, maxShift = 4, 2
	// reach is how far from the first line at fault the slip may start.
	reach = 4
)

// Repair is mended code. Line counts from 0.
type Repair struct {
	Lines []string
	Line  int
	What  string
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// Indent mends one YAML document in which a few lines have slipped. It takes the least move that parses and fits
// the kind's schema, if that is built in. It gives up if two such moves mean different things.
func Indent(lines []string) (best Repair, found bool) {
	if len(lines) > maxLines {
		return best, false
	}
	fault := firstFault(lines)
	least, meaning := 0, ""
	for first := max(0, fault-reach); first <= min(fault+1, len(lines)-1); first++ {
		for count := 1; count <= min(maxRun, len(lines)-first); count++ {
			for by := -maxShift; by <= maxShift; by++ {
				moved, cost := shift(lines, first, count, by), count*max(by, -by)
				if moved == nil || least > 0 && cost > least {
					continue
				}
				switch value := meaningOf(moved); {
				case value == "":
				case cost != least:
					best, found = Repair{moved, first, describe(count, by)}, true
					least, meaning = cost, value
				case value != meaning:
					found = false
				case first == fault:
					best = Repair{moved, first, describe(count, by)}
				}
			}
		}
	}
	return best, found
}

func describe(count, by int) string {
	direction := "right"
	if by < 0 {
		direction = "left"
	}
	if count == 1 {
		return fmt.Sprintf("this line is moved %d to the %s", max(by, -by), direction)
	}
	return fmt.Sprintf("%d lines from here are moved %d to the %s", count, max(by, -by), direction)
}

// firstFault is the line after the longest start that parses.
func firstFault(lines []string) int {
	for end := len(lines) - 1; end > 0; end-- {
		if _, err := yaml.YAMLToJSON([]byte(strings.Join(lines[:end], "\n"))); err == nil {
			return end
		}
	}
	return 0
}

func shift(lines []string, first, count, by int) []string {
	moved := slices.Clone(lines)
	for at := first; at < first+count; at++ {
		indent := indentOf(lines[at]) + by
		if by == 0 || indent < 0 {
			return nil
		}
		moved[at] = strings.Repeat(" ", indent) + strings.TrimLeft(lines[at], " \t")
	}
	return moved
}

var strict = serializer.NewCodecFactory(scheme.Scheme, serializer.EnableStrict).UniversalDeserializer()

// meaningOf is empty for a document that does not parse, or that its built-in kind does not allow.
func meaningOf(lines []string) string {
	value, err := yaml.YAMLToJSONStrict([]byte(strings.Join(lines, "\n")))
	if err != nil || !json.Valid(value) {
		return ""
	}
	if _, _, err := strict.Decode(value, nil, nil); err != nil && !runtime.IsNotRegisteredError(err) {
		return ""
	}
	return string(value)
}

// Brace closes the one Terraform block whose indentation ends with no brace, if the code then parses.
func Brace(lines []string) (Repair, bool) {
	for open := 0; open < len(lines) && len(lines) <= maxLines; open++ {
		if !strings.HasSuffix(strings.TrimSpace(lines[open]), "{") {
			continue
		}
		last, next := open, open+1
		for ; next < len(lines) && (strings.TrimSpace(lines[next]) == "" || indentOf(lines[next]) > indentOf(lines[open])); next++ {
			if strings.TrimSpace(lines[next]) != "" {
				last = next
			}
		}
		if last == open || next < len(lines) && indentOf(lines[next]) == indentOf(lines[open]) && strings.HasPrefix(strings.TrimSpace(lines[next]), "}") {
			continue
		}
		mended := slices.Insert(slices.Clone(lines), last+1, lines[open][:indentOf(lines[open])]+"}")
		_, problems := hclsyntax.ParseConfig([]byte(strings.Join(mended, "\n")+"\n"), "", hcl.InitialPos)
		return Repair{mended, last, fmt.Sprintf("a } is added after this line, to close %q", strings.TrimSpace(lines[open]))}, !problems.HasErrors()
	}
	return Repair{}, false
}
