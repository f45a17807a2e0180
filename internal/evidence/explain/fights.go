package explain

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/kuberepro/kuberepro/internal/evidence/detail"
	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// The rules for loops of writes that have an effect.
const (
	fight         = "fight over a field"
	endlessChange = "endless change"
)

// edit is one write's change of one field.
type edit struct {
	change
	write timeline.Write
}

// changeLoop names the fields that change again and again in an object's writes, and who changes them.
func (e Evidence) changeLoop(events []*timeline.Event) *detail.Finding {
	if events == nil {
		return nil
	}
	writes := e.Writes(events[0].Key)
	fields := flappingFields(writes)
	if len(fields) == 0 {
		return fightOverScale(events, writes)
	}
	before, last := fields[0][len(fields[0])-2], fields[0][len(fields[0])-1]
	finding := &detail.Finding{Rule: endlessChange}
	for _, edits := range fields {
		earlier, later := edits[len(edits)-2], edits[len(edits)-1]
		finding.Differences = append(finding.Differences, earlier.difference(earlier.author(later)), later.difference(later.author(earlier)))
	}
	if isFight(fields[0]) {
		finding.Rule = fight
		rivals := []string{writer(before.write.Event, last.write.Event), writer(last.write.Event, before.write.Event)}
		slices.Sort(rivals)
		finding.Sentence = fmt.Sprintf("%s keep undoing each other's writes to %s of %s (%d writes)", few(rivals), pathText(last.path), subject(last.write), len(events))
		return finding
	}
	finding.Sentence = fmt.Sprintf("%s keeps writing %s (%d times), and %s changes %s again and again",
		actorsOf(events), subject(last.write), len(events), last.author(before), pathText(last.path))
	return finding
}

func (e edit) author(other edit) string {
	if webhook := authorOf(e.change, e.write.Patches); webhook != apiServer {
		return webhook
	}
	return writer(e.write.Event, other.write.Event)
}

// isFight is true if the last edits take turns between two writers, and one of them restores its value.
func isFight(edits []edit) bool {
	last := edits[len(edits)-4:]
	restores := encode(last[0].after) == encode(last[2].after) || encode(last[1].after) == encode(last[3].after)
	return restores && !sameWriter(last[2].write.Event, last[3].write.Event) && sameWriter(last[1].write.Event, last[3].write.Event)
}

// flappingFields returns the edits of each field that has many. Those that are fought over come first, as the others follow from them.
func flappingFields(writes []timeline.Write) (fields [][]edit) {
	edits := map[string][]edit{}
	for i := 1; i < len(writes); i++ {
		if writes[i].Creation() || writes[i].ByHarness() {
			continue
		}
		for _, c := range compare(nil, withOwnership(writes[i-1].Stored), withOwnership(writes[i].Stored)) {
			edits[pathText(c.path)] = append(edits[pathText(c.path)], edit{c, writes[i]})
		}
	}
	for _, path := range slices.Sorted(maps.Keys(edits)) {
		if len(edits[path]) >= loop.Few().Changes {
			fields = append(fields, edits[path])
		}
	}
	first := map[bool]int{true: -1}
	slices.SortStableFunc(fields, func(a, b []edit) int {
		return cmp.Or(first[isFight(a)]-first[isFight(b)], weight(a[0].change)-weight(b[0].change))
	})
	return fields
}

// withOwnership is desiredState with the owners and finalizers, over which controllers fight too.
func withOwnership(object map[string]any) map[string]any {
	kept := desiredState(object)
	if metadata, has := kept["metadata"].(map[string]any); has {
		for _, field := range []string{"ownerReferences", "finalizers"} {
			metadata[field] = at(object, []string{"metadata", field})
		}
	}
	return kept
}

// fightOverScale finds one controller that scales an object and another that sets its replicas back.
// It needs no bodies, since a write to the scale subresource can change only one field.
func fightOverScale(events []*timeline.Event, writes []timeline.Write) *detail.Finding {
	turns := 0
	var scaler, other *timeline.Event
	for i := 1; i < len(events); i++ {
		if events[i-1].Subresource == "scale" && events[i].Subresource == "" && !sameWriter(events[i-1], events[i]) {
			scaler, other = events[i-1], events[i]
			turns++
		}
	}
	if 2*turns < loop.Few().Changes {
		return nil
	}
	last, found := lastOf(writes, func(w timeline.Write) bool { return sameWriter(w.Event, other) })
	if !found {
		return nil
	}
	replicas := change{path: []string{"spec", "replicas"}, after: at(last.Stored, []string{"spec", "replicas"})}
	return &detail.Finding{
		Rule: fight, Differences: []detail.Difference{replicas.difference(writer(other, scaler))},
		Sentence: fmt.Sprintf("%s keeps scaling %s, and each time %s writes spec.replicas again (%d times)", writer(scaler, other), subject(last), writer(other, scaler), turns),
	}
}
