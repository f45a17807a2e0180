package explain

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// lostField looks for a field that one Terraform apply took away and a later one put back.
func (e Evidence) lostField() *detail.Finding {
	steps := slices.DeleteFunc(slices.Clone(e.Events), func(event *timeline.Event) bool { return event.Source != timeline.FromHarness })
	// applyOf returns the apply that made a write, or nil.
	applyOf := func(write *timeline.Event) *timeline.Event {
		at := sort.Search(len(steps), func(i int) bool { return steps[i].Time.After(write.Time) }) - 1
		if at < 0 || steps[at].Milestone != timeline.TerraformApply || strings.HasPrefix(write.Actor, "system:") {
			return nil
		}
		return steps[at]
	}
	checked := map[timeline.Key]bool{}
	for _, event := range e.Events {
		if event.Change() && event.Subresource == "" && applyOf(event) != nil && !checked[event.Key] {
			checked[event.Key] = true
			if finding := lostFieldOf(e.Writes(event.Key), applyOf); finding != nil {
				return finding
			}
		}
	}
	return nil
}

func lostFieldOf(writes []timeline.Write, applyOf func(*timeline.Event) *timeline.Event) *detail.Finding {
	who := func(w timeline.Write) string { return applyOf(w.Event).Note + " (field manager " + w.Manager + ")" }
	lost := map[string]edit{}
	for i, write := range writes {
		if i == 0 || applyOf(write.Event) == nil {
			continue
		}
		for _, c := range compare(nil, desiredState(writes[i-1].Stored), desiredState(write.Stored)) {
			path := pathText(c.path)
			earlier, wasLost := lost[path]
			if c.after == nil && c.path[0] != "metadata" {
				lost[path] = edit{c, write}
			} else if wasLost && encode(c.after) == encode(earlier.before) && applyOf(earlier.write.Event) != applyOf(write.Event) {
				return &detail.Finding{
					Rule:        "lost field",
					Sentence:    fmt.Sprintf("%s of %s was removed by %s and restored by %s", path, subject(write), who(earlier.write), who(write)),
					Differences: []detail.Difference{earlier.difference(who(earlier.write)), c.difference(who(write))},
				}
			}
		}
	}
	return nil
}

// unsettledPlans says what each plan after an apply still wanted, the latest first.
// An earlier step that came to an empty plan was only set-up, and is left out.
func (e Evidence) unsettledPlans() *detail.Finding {
	finding := &detail.Finding{Rule: "plan not empty"}
	settled := map[int]bool{}
	for _, plan := range slices.Backward(e.Plans) {
		wanted := plan.wanted()
		if len(wanted) == 0 && plan.StepIndex != e.Plans[len(e.Plans)-1].StepIndex {
			settled[plan.StepIndex] = true
		}
		if settled[plan.StepIndex] {
			continue
		}
		if finding.Sentence == "" && len(wanted) > 0 {
			finding.Sentence = fmt.Sprintf("after an apply, %s still wanted to change %s", plan.Step, few(pathsOf(wanted)))
		}
		finding.Differences = append(finding.Differences, wanted...)
	}
	if finding.Sentence == "" {
		return nil
	}
	return finding
}

func (p Plan) wanted() (wanted []detail.Difference) {
	for _, resource := range p.JSON.ResourceChanges {
		if actions := resource.Change.Actions; actions.NoOp() || actions.Read() {
			continue
		}
		for _, c := range compare([]string{resource.Address}, resource.Change.Before, resource.Change.After) {
			wanted = append(wanted, c.difference(p.Step))
		}
	}
	// What the configuration sets says more than what is only unknown until the apply.
	slices.SortStableFunc(wanted, func(a, b detail.Difference) int { return min(len(b.After), 1) - min(len(a.After), 1) })
	return wanted
}

// CreditTerraform returns a timeline in which Terraform is the actor of its own writes.
// It uses the harness's kubeconfig, so the audit log has one user for both.
func CreditTerraform(events []*timeline.Event) []*timeline.Event {
	if !slices.ContainsFunc(events, func(event *timeline.Event) bool { return event.Milestone == timeline.TerraformApply }) {
		return events
	}
	harness := map[string]bool{timeline.FieldManager: true}
	applying := false
	events = slices.Clone(events)
	for i, event := range events {
		switch {
		case event.Source == timeline.FromHarness:
			applying = event.Milestone == timeline.TerraformApply
		case event.ByHarness():
			harness[event.Actor] = true
		case applying && harness[event.Actor]:
			events[i] = new(*event)
			events[i].Actor = "terraform"
		}
	}
	return events
}
