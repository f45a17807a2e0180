package probe

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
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
}

func (c *candidate) Error() string { return c.sentence }

// name stays the same from one probe to the next, so that a finding can be accepted.
func (c *candidate) name() string {
	resource, _, _ := strings.Cut(c.kind, ".")
	sum := sha256.Sum256([]byte(c.causes[0]))
	return fmt.Sprintf("%s-%.36s-%x", c.check, resource, sum[:3])
}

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
