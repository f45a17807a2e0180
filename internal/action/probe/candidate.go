package probe

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/crash"
)

// The checks, which give their names to findings and symptoms.
const (
	panics       = "panics"
	recreates    = "recreates"
	rewrites     = "rewrites"
	neverSettles = "never-settles"
	retries      = "retries"
	stays        = "stays"
	differs      = "differs"
	hangs        = "hangs"
	leaves       = "leaves"
)

// candidate is a possible bug that a check has seen on the shared cluster, with all that its scenario needs.
// It becomes a finding once it is confirmed. Reports call it an alarm.
type candidate struct {
	check string
	// causes identify the bug, so that it is reported once. The conditions are about the first.
	causes []string
	// exact is set if the causes identify it by themselves. Otherwise the trigger is added to them.
	exact bool
	// kind is that of the object in which it shows, and sentence says what was seen.
	kind, sentence string
	// steps lead to the bug, and control leads to a healthy state.
	steps, control []step
	// symptom and healthy are CEL conditions. rising is a CEL count that must still be growing.
	symptom, healthy, rising string
	// crash is set for a panic whose line of source is known.
	crash crash.Crash
}

func (c *candidate) Error() string { return c.sentence }

// name comes from the cause, so that it stays the same from one probe to the next and a finding can be accepted.
// That of a panic comes from its place in the operator's executable.
func (c *candidate) name(executable string) string {
	subject, cause := c.kind, c.causes[0]
	if c.crash.File != "" {
		subject, cause = notInName.ReplaceAllString(strings.ToLower(c.crash.Frame()), ""), stablePlace(executable, c.crash)
	}
	subject, _, _ = strings.Cut(subject, ".")
	return fmt.Sprintf("%s-%.36s-%.3x", c.check, subject, sha256.Sum256([]byte(cause)))
}

var notInName = regexp.MustCompile(`[^a-z0-9.]`)

func (c *candidate) title(t trial) string {
	trigger := t.String()
	if t.Family == input {
		changes := slices.ContainsFunc(c.steps, func(s step) bool { return s.Patch != nil && s.Patch.Ops[0].Path != touchPath.pointer() })
		switch {
		case !changes:
			trigger = "in a resource that is created " + trigger
		case c.steps[0].Apply == changedFile:
			trigger = "in a resource that is created " + trigger + " and then changed to the sample"
		default:
			trigger = "after a change to a resource " + trigger + ", but not in one that is created so"
		}
	}
	return strings.ToUpper(trigger[:1]) + trigger[1:] + ", " + c.sentence
}

// lacksTrigger reports whether the candidate's steps are only those of a healthy run.
func (c *candidate) lacksTrigger(healthy []step) bool {
	return len(c.steps) == len(healthy) && c.steps[0].Apply == healthy[0].Apply
}
