// Package skills holds the guide to writing a scenario, as a skill in the Agent Skills format.
package skills

import (
	_ "embed" // For the skill.
	"strings"
)

//go:embed kuberepro/SKILL.md
var skill string

// Guide returns the text of the skill, without its front matter.
func Guide() string {
	_, text, _ := strings.Cut(skill, "\n---\n\n")
	return text
}
