package probe

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/kuberepro/kuberepro/internal/cell/fault"
	"github.com/kuberepro/kuberepro/internal/cell/injector"
	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
)

// This file says which trials there are.

// The families of trial.
const (
	sidecar       = "sidecar"
	defaultLimits = "limits"
	labelledChild = "marks"
	editedChild   = "edited-child"
	deletedChild  = "deleted-child"
	longName      = "long-name"
	madeAgain     = "made-again"
	deletion      = "deletion"
	input         = "input"
	faulty        = "fault"
)

// trial is one thing to try. It is stored, so that a probe can go on later.
type trial struct {
	Family string `json:"family"`
	// Subject is the index of the custom resource that is varied.
	Subject  int        `json:"subject,omitempty"`
	Sidecar  string     `json:"sidecar,omitempty"`
	Children []target   `json:"children,omitempty"`
	Edits    []edit     `json:"edits,omitempty"`
	Fault    *faultStep `json:"fault,omitempty"`
	// Changes is set for an input that is also changed and taken back, and not only created.
	Changes bool `json:"changes,omitempty"`
	// Deletes is set for a fault during the deletion.
	Deletes bool `json:"deletes,omitempty"`
	// Missed is set for a fault that has once failed to strike. The operator may have been busy, so it is now waited for longer.
	Missed bool `json:"missed,omitempty"`
	// Rank is lower for what goes first. Below zero, it goes in the next round.
	Rank int `json:"rank,omitempty"`
	// Narrows is the cause of the candidate that a larger trial gave, which was split into this one.
	Narrows string `json:"chases,omitempty"`
}

func (t trial) size() int { return len(t.Children) + len(t.Edits) }

// split separates the edit whose field is named in what was seen from the others. With no such edit, it makes up to four parts.
func (t trial) split(rank int, narrows, seen string) (parts []trial) {
	t.Rank, t.Narrows = rank, narrows
	for i, e := range t.Edits {
		if strings.Contains(strings.ToLower(seen), strings.ToLower(e.Field[len(e.Field)-1][1:])) {
			suspect, others := t, t
			suspect.Edits = t.Edits[i : i+1]
			others.Edits = slices.Concat(t.Edits[:i], t.Edits[i+1:])
			others.Rank++
			if narrows != "" {
				suspect.Rank = -1
			}
			return []trial{suspect, others}
		}
	}
	for some := range slices.Chunk(t.Edits, (t.size()+3)/4) {
		parts = append(parts, t)
		parts[len(parts)-1].Edits = some
	}
	for some := range slices.Chunk(t.Children, (t.size()+3)/4) {
		parts = append(parts, t)
		parts[len(parts)-1].Children = some
	}
	return parts
}

func joined[T fmt.Stringer](items []T) string {
	var texts []string
	for _, item := range items {
		texts = append(texts, item.String())
	}
	return strings.Join(texts, ", ")
}

func (t trial) String() string {
	switch t.Family {
	case sidecar:
		return "with a " + t.Sidecar + " sidecar injected"
	case labelledChild:
		return "with another's label and annotation on " + joined(t.Children)
	case editedChild:
		return "after an edit of " + joined(t.Children)
	case deletedChild:
		return "after the deletion of " + joined(t.Children)
	case input:
		return joined(t.Edits)
	case faulty:
		what := map[fault.Kind]string{fault.Crash: "a crash after", fault.LostReply: "a lost reply to", fault.Conflict: "a conflict on", fault.Lag: "a cache that lags from"}
		during := map[bool]string{false: "the creation", true: "the deletion"}[t.Deletes]
		if t.Edits != nil {
			during = "a change to the resource " + joined(t.Edits)
		}
		nth := map[bool]string{true: humanize.Ordinal(t.Fault.Skip + 1)}[t.Fault.Skip > 0]
		return strings.Join(strings.Fields(fmt.Sprint("with ", what[t.Fault.Do], " the ", nth, " ", t.Fault.Verb, " of ", t.Fault.Kind, " ", t.Fault.Name, " ", t.Fault.Subresource)), " ") + ", during " + during
	}
	return map[string]string{
		defaultLimits: "with a LimitRange's defaults", longName: "with the longest name that is accepted",
		madeAgain: "after the resource is deleted and made again", deletion: "when the sample is deleted",
	}[t.Family]
}

// trigger names the field or the family. It tells apart bugs that show in the same way.
func (t trial) trigger() string {
	if t.Family == input && len(t.Edits) > 0 {
		return t.Edits[0].Field.field()
	}
	return t.Family
}

// firstTrials lists those that follow from the samples and the healthy runs.
func (s *search) firstTrials(focus string, seed uint64) ([]trial, error) {
	inputs, err := s.inputTrials(focus, seed)
	if focus != "" {
		return inputs, err
	}
	last := len(s.sample.subjects) - 1
	trials := []trial{
		{Family: sidecar, Sidecar: injector.Classic}, {Family: sidecar, Sidecar: injector.Native}, {Family: defaultLimits}, {Family: longName}, {Family: madeAgain},
	}
	children := filter(s.baseline.state.children(), func(id target) bool { return !s.baseline.varies[id.Kind] })
	for _, id := range children {
		// What holds data or has run once cannot simply be made again.
		if len(s.baseline.state[id].whole.GetOwnerReferences()) > 0 && !slices.Contains([]string{claims, secrets, jobs}, id.Kind) {
			trials = append(trials, trial{Family: deletedChild, Children: []target{id}, Rank: depthRank + changeRank})
		}
	}
	if children != nil {
		trials = append(trials, trial{Family: labelledChild, Children: children}, trial{Family: editedChild, Children: children})
	}
	for i := range trials {
		trials[i].Subject = last
	}
	if !s.baseline.deletionFails {
		trials = append(trials, s.faultTrials(trial{Subject: last, Deletes: true}, s.baseline.deletion)...)
	}
	return slices.Concat(trials, s.faultTrials(trial{Subject: last}, s.baseline.events), inputs), err
}

func (s *search) inputTrials(focus string, seed uint64) (trials []trial, _ error) {
	var known []string
	for i, one := range s.sample.subjects {
		e := editor{known: map[string]string{}, ignored: s.ignored}
		for _, object := range slices.Concat(s.sample.shared, s.sample.own) {
			e.learn("", "spec", object.Object["spec"])
		}
		spec, _ := one.object.Object["spec"].(map[string]any)
		e.walkFields(path{".spec"}, one.spec, spec)
		for _, c := range e.found {
			known = append(known, c.Field.field())
		}
		// A missing object and its required field give the same edit, which is tried once.
		seen := map[string]bool{}
		found := filter(e.found, func(c rankedEdit) bool {
			key := c.At.String() + string(c.Value)
			wanted := !seen[key] && (focus == "" || isWithin(c.Field.field(), focus)) && !isWithinAny(c.Field.field(), s.ignored)
			seen[key] = seen[key] || wanted
			return wanted
		})
		rand.New(rand.NewPCG(seed, 0)).Shuffle(len(found), func(a, b int) { found[a], found[b] = found[b], found[a] })
		slices.SortStableFunc(found, func(a, b rankedEdit) int { return cmp.Compare(a.rank(), b.rank()) })
		trials = append(trials, batches(i, found)...)
	}
	for flag, fields := range map[string][]string{"--focus": {focus}, "--ignore": s.ignored} {
		for _, field := range fields {
			if field != "" && !slices.ContainsFunc(known, func(one string) bool { return isWithin(one, field) }) {
				return nil, plan.BadInput(fmt.Errorf("%s: %w", flag, suggest.Unknown("field", field, shallowFields(known))))
			}
		}
	}
	if trials == nil && focus != "" {
		return nil, plan.BadInput(fmt.Errorf("--ignore leaves nothing of --focus %s to try; drop one of them", focus))
	}
	return trials, nil
}

func shallowFields(fields []string) []string {
	slices.Sort(fields)
	return slices.DeleteFunc(slices.Compact(fields), func(field string) bool { return strings.Count(field, ".") > 2 })
}

const (
	// depthRank is added for each level of a field that the sample lacks.
	depthRank = 10
	// changeRank puts a change after the creations with all fields of the same depth.
	changeRank = 5
	// repeatRank is added for a write that has met a fault during another change. Such faults wait for all other trials.
	repeatRank = 100
)

func (c rankedEdit) rank() int { return depthRank*c.missing + c.kind }

// batches puts many edits in one trial, and fewer of the kinds that are often refused.
func batches(subject int, edits []rankedEdit) (trials []trial) {
	open := 0
	for _, c := range edits {
		room := map[int]int{setsPlain: 8, setsEmpty: 16}[c.kind]
		for open < len(trials) && (trials[open].Rank != c.rank() || trials[open].size() >= max(room, 4)) {
			open++
		}
		at := slices.IndexFunc(trials[open:], func(t trial) bool {
			return t.size() < max(room, 4) && !slices.ContainsFunc(t.Edits, c.hides)
		})
		if at < 0 {
			at = len(trials) - open
			trials = append(trials, trial{Family: input, Subject: subject, Rank: c.rank()})
		}
		trials[open+at].Edits = append(trials[open+at].Edits, c.edit)
	}
	return trials
}

// writesOf lists the operator's writes that had an effect, each with at most one repeat.
func writesOf(events []*timeline.Event) (writes []write) {
	seen := map[write]int{}
	effective := map[write]int{}
	for _, event := range events {
		if !byOperator(event) || event.Code >= 300 || event.Verb == "deletecollection" {
			continue
		}
		w := write{Verb: event.Verb, Kind: event.Resource, Name: event.Name, Subresource: event.Subresource}
		if loop.Family(w.Name) != w.Name || namespaceName.MatchString(w.Name) {
			w.Name = ""
		}
		seen[w]++
		if event.HasEffect() && effective[w] < 2 {
			effective[w]++
			w.Skip = seen[w] - 1
			writes = append(writes, w)
		}
	}
	return writes
}

// faultTrials returns faults for each of the writes with which the operator has answered a step, unless that set of writes has had them.
func (s *search) faultTrials(of trial, events []*timeline.Event) (trials []trial) {
	lagged := map[string]bool{}
	writes := writesOf(events)
	var shape []string
	for _, w := range writes {
		if w.Subresource == "" {
			shape = append(shape, w.Verb+w.Kind+w.Name)
		}
	}
	slices.Sort(shape)
	if _, tried := s.faulted.LoadOrStore(strings.Join(slices.Compact(shape), " "), true); tried || shape == nil {
		return nil
	}
	for _, w := range writes {
		rank := 1 + 2*min(1, len(w.Subresource)+w.Skip)
		add := func(do fault.Kind, rank int) {
			trials = append(trials, trial{Family: faulty, Subject: of.Subject, Edits: of.Edits, Deletes: of.Deletes, Fault: &faultStep{s.cluster.operator, do, w}, Rank: rank})
		}
		// A crash after a deletion goes first, since it can lose what the operator knew.
		if w.Verb == "delete" && w.Kind != "pods" && !of.Deletes {
			rank = -1
		}
		if _, tried := s.faulted.LoadOrStore(w, true); tried && !of.Deletes {
			rank += repeatRank
		}
		add(fault.Crash, rank)
		if w.Verb == "update" {
			add(fault.Conflict, rank+1)
		} else {
			add(fault.LostReply, rank+1)
		}
		if !lagged[w.Kind] {
			lagged[w.Kind] = true
			add(fault.Lag, rank+1)
		}
	}
	return trials
}
