package capture

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// This file finds what is wrong in a recording, and words it as the conditions of a scenario.

// The symptoms, besides scenario.RecreationLoop.
const (
	endlessChange = "endless-change"
	crashLoop     = "crash-loop"
	notReady      = "not-ready"
	// hidden is for an object that the user names, and in which a watch sees nothing wrong.
	hidden = "hidden"
)

// maxUnready bounds the objects that the symptom notReady describes.
const maxUnready = 4

// problem is what is wrong with one topmost owner and the objects that it owns.
type problem struct {
	owner  object
	family []object
	// subjects are the objects in which it shows.
	subjects []object
	// sentence says what was seen, and holds on any cluster that has the symptom.
	symptom, sentence string
	// seen is the symptom as CEL, and rising the count that grows while a loop goes on.
	seen, rising string
	// ready holds of a healthy cluster, and so does calm, which is about loops.
	ready []string
	calm  string
	// period is the time of one round of a loop, and rounds how many the symptom takes.
	period time.Duration
	rounds int
}

// problems returns at most one for each topmost owner.
func (r *recording) problems() (found []*problem) {
	families, loops := r.families(), loop.Count(r.events).Loops(loop.Few(), loop.Tally{})
	// handled holds, for each resource, CEL for a sign that its controller leaves on the objects that it has handled.
	handled := map[*resource]string{}
	for _, o := range r.present() {
		if top := r.topOwner(o); o.Object["status"] != nil && top.key() == o.key() {
			handled[o.resource] = "has(" + self + ".status)"
		} else if owners := o.GetOwnerReferences(); len(owners) > 0 && owners[0].UID == top.GetUID() && handled[top.resource] == "" {
			handled[top.resource] = strings.ReplaceAll(each(o.resource, "exists", "o.metadata.?ownerReferences.orValue([]).exists(r, r.uid == <owner>.metadata.uid)"), "<owner>", self)
		}
	}
	for key, family := range families {
		p := &problem{family: family, owner: family[slices.IndexFunc(family, func(o object) bool { return o.key() == key })]}
		if r.findLoop(p, loops) || r.findCrash(p) || r.findUnready(p) || findUnhandled(p, handled[p.owner.resource]) {
			found = append(found, p)
		}
	}
	slices.SortFunc(found, func(a, b *problem) int { return byName(a.owner, b.owner) })
	return found
}

// name says which object is meant, among those of the problem.
func (p *problem) name(o object) string {
	if o.key() == p.owner.key() {
		return o.String()
	}
	return fmt.Sprintf("%s %s of %s", o.resource.Kind, stableName(o), p.owner)
}

// expectReady adds the checks of an object to what a healthy cluster has. It reports whether there are any.
func (p *problem) expectReady(o object) bool {
	var tests []string
	for _, c := range readiness(o) {
		tests = append(tests, c.healthy)
	}
	if text := about(o, tests...); !slices.Contains(p.ready, text) {
		p.ready = append(p.ready, text)
	}
	return tests != nil
}

// findLoop takes the object that is recreated most often, or else the one that changes most often, from the start of the watch to its end.
func (r *recording) findLoop(p *problem, loops loop.Tally) bool {
	var subject object
	var events []*timeline.Event
	third := r.ended.Sub(r.began) / 3
	for _, o := range p.family {
		key := o.key()
		changes := loops.Changes[key]
		key.Name = loop.Family(key.Name)
		if deletions := loops.Deletions[key]; deletions != nil && (p.symptom != scenario.RecreationLoop || len(deletions) > len(events)) {
			p.symptom, subject, events = scenario.RecreationLoop, o, deletions
		} else if len(changes) > len(events) && p.symptom != scenario.RecreationLoop && changes[0].Time.Sub(r.began) < third && r.ended.Sub(changes[len(changes)-1].Time) < third {
			p.symptom, subject, events = endlessChange, o, changes
		}
	}
	if events == nil {
		return false
	}
	p.subjects, p.period = []object{subject}, r.ended.Sub(r.began)/time.Duration(len(events))
	prefix, generated := strings.CutSuffix(stableName(subject), "*")
	if p.symptom == scenario.RecreationLoop {
		p.sentence, p.rounds, p.rising = p.name(subject)+" is deleted and created again and again", 2, call("recreations", subject)
		if generated || !timeline.Follows(subject.resource.plural()) {
			p.rising = "mostRecreations()"
		}
	} else {
		// A healthy object changes too while it is set up.
		p.sentence, p.rounds, p.rising = p.name(subject)+" never stops changing", min(3*len(events), loop.ManyNoOps), call("changes", subject)
		if generated {
			count := fmt.Sprintf("o.metadata.name.startsWith(%s), changes(%s, '%s/' + o.metadata.name)", quote(prefix), quote(subject.resource.plural()), ns)
			p.rising = "([0] + " + each(subject.resource, "map", count) + ").sort().reverse()[0]"
		}
	}
	p.seen, p.calm = fmt.Sprint(p.rising, " >= ", p.rounds), fmt.Sprint(p.rising, " < ", p.rounds)
	if !p.expectReady(p.owner) {
		p.ready = append(p.ready, about(subject))
	}
	return true
}

// findCrash takes a container that has restarted, and that has done so again or is not ready.
func (r *recording) findCrash(p *problem) bool {
	for _, pod := range p.family {
		if pod.GetKind() != "Pod" || r.gone[pod.GetUID()] {
			continue
		}
		for _, field := range []string{"initContainerStatuses", "containerStatuses"} {
			before := containerStatuses(r.first[pod.GetUID()], field)
			for i, now := range containerStatuses(pod, field) {
				restarts, _ := now["restartCount"].(int64)
				again := i < len(before) && before[i]["restartCount"] != now["restartCount"]
				if restarts == 0 || !again && (now["ready"] == true || readiness(pod) == nil) {
					continue
				}
				container := fmt.Sprint(now["name"])
				p.symptom, p.subjects, p.sentence = crashLoop, []object{pod}, "the container "+container+" of "+p.name(pod)+" keeps restarting"
				p.seen = about(pod, self+".status."+field+".exists(c, c.name == "+quote(container)+" && c.restartCount >= 2)")
				p.ready = []string{about(pod, self+".status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')", self+".status.containerStatuses.all(c, c.restartCount < 2)")}
				return true
			}
		}
	}
	return false
}

func containerStatuses(pod object, field string) (statuses []map[string]any) {
	if pod.Unstructured == nil {
		return nil
	}
	status, _ := pod.Object["status"].(map[string]any)
	for _, item := range asList(status[field]) {
		fields, _ := item.(map[string]any)
		statuses = append(statuses, fields)
	}
	return statuses
}

// findUnready takes the objects that were there all along, and never ready. The symptom has the state of several of them,
// so that one which is unready for another reason on the clean cluster is not taken for it.
func (r *recording) findUnready(p *problem) bool {
	var seen, sentences []string
	rank := func(o object) int {
		return slices.Index([]bool{o.key() == p.owner.key(), o.GetKind() == "Pod", true}, true)
	}
	for _, o := range slices.SortedStableFunc(slices.Values(p.family), func(a, b object) int { return rank(a) - rank(b) }) {
		uid, checks := o.GetUID(), readiness(o)
		c := failing(checks)
		if c == nil || r.first[uid].Unstructured == nil || r.wasReady[uid] || r.gone[uid] || o.GetDeletionTimestamp() != nil || len(seen) == maxUnready {
			continue
		}
		var tests []string
		for _, c := range checks {
			tests = append(tests, c.seen)
		}
		if text := about(o, slices.DeleteFunc(tests, func(test string) bool { return test == "" })...); !slices.Contains(seen, text) {
			seen, sentences, p.subjects = append(seen, text), append(sentences, p.name(o)+" "+c.sentence), append(p.subjects, o)
			p.expectReady(o)
		}
	}
	if seen == nil {
		return false
	}
	p.expectReady(p.owner)
	p.symptom, p.seen, p.sentence = notReady, strings.Join(seen, "\n&& "), sentences[0]
	return true
}

// findUnhandled takes a custom resource that has no status and owns nothing, where others of its kind do.
func findUnhandled(p *problem, handled string) bool {
	if handled == "" || len(p.family) > 1 || p.owner.Object["status"] != nil || !p.owner.resource.isCustom() || p.owner.GetDeletionTimestamp() != nil {
		return false
	}
	p.symptom, p.subjects, p.sentence = notReady, p.family, p.owner.String()+" gets no status and owns nothing, unlike others of its kind"
	p.ready, p.seen = []string{about(p.owner, handled)}, about(p.owner)+" && !"+about(p.owner, handled)
	return true
}

// named returns the problem of an object's topmost owner, given as KIND/NAME. If none was seen, its symptom is hidden.
func (r *recording) named(target string, found []*problem) (*problem, error) {
	kind, name, _ := strings.Cut(target, "/")
	var matches []object
	for _, o := range r.last {
		if o.GetName() == name && o.resource.isCalled(kind) {
			matches = append(matches, o)
		}
	}
	if matches == nil {
		return nil, fmt.Errorf("the namespace has no %s; name an object as KIND/NAME, or none to have it looked for", target)
	}
	slices.SortFunc(matches, byName)
	if first, last := matches[0].resource, matches[len(matches)-1].resource; first != last {
		return nil, fmt.Errorf("%s is ambiguous; write %s/%s or %s/%[3]s", target, first.plural(), name, last.plural())
	}
	owner := r.topOwner(matches[0])
	if at := slices.IndexFunc(found, func(p *problem) bool { return p.owner.key() == owner.key() }); at >= 0 {
		return found[at], nil
	}
	p := &problem{owner: owner, family: r.families()[owner.key()], subjects: []object{owner}, symptom: hidden}
	p.sentence, p.calm = owner.String()+" makes an operator panic, or write to no effect", fmt.Sprint("mostNoopWrites() < ", loop.ManyNoOps)
	p.expectReady(owner)
	return p, nil
}
