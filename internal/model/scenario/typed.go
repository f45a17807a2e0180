package scenario

import (
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// printsDifferently is true of a number that does not print as it was typed, such as 1.30 or 0644.
func printsDifferently(node *yaml.Node) bool {
	if tag := node.ShortTag(); node.Kind != yaml.ScalarNode || tag != "!!int" && tag != "!!float" {
		return false
	}
	var number any
	err := node.Decode(&number)
	printed, _ := json.Marshal(number)
	return err == nil && string(printed) != node.Value
}

// noteTyped records, by its path, the text of each number that prints differently.
func noteTyped(typed map[string]string, path string, node *yaml.Node) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if printsDifferently(node) {
		typed[path] = node.Value
	}
	for i, child := range node.Content {
		if node.Kind == yaml.SequenceNode {
			noteTyped(typed, fmt.Sprintf("%s[%d]", path, i), child)
		} else if i%2 == 1 {
			noteTyped(typed, path+"."+node.Content[i-1].Value, child)
		}
	}
}

// asTyped makes a text of each such number in a Terraform variable. Terraform converts it back where it needs a number.
func (b *Builder) asTyped(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	copied := *node
	copied.Content = nil
	for _, child := range node.Content {
		copied.Content = append(copied.Content, b.asTyped(child))
	}
	if _, is := b.static.Typed(node.Value); is {
		copied.Value += "${{ '' }}" // A placeholder among other text gives text.
	} else if printsDifferently(node) {
		copied.Tag = "!!str"
	}
	return &copied
}

// mixedValues finds the values whose type differs between variants.
func (s *Scenario) mixedValues() map[string]bool {
	all := []data{s.format.Values}
	for _, v := range s.variants {
		all = append(all, v.format.Shared, v.format.Values)
	}
	if s.HasControl() {
		all = append(all, s.format.Control.Values)
	}
	tags, mixed := map[string]string{}, map[string]bool{}
	for _, values := range all {
		for _, entry := range values {
			if earlier := tags[entry.Key.Value]; earlier != "" && earlier != entry.Value.ShortTag() {
				mixed[entry.Key.Value] = true
			}
			tags[entry.Key.Value] = entry.Value.ShortTag()
		}
	}
	return mixed
}
