package importer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
)

// The symptoms of a draft that need someone's word, or a later release, to count as a bug.
const (
	// QuotedError is a step that fails with an error that the report quotes.
	QuotedError = "quoted-error"
	// QuotedMessage is a quoted warning, Event or line of a log.
	QuotedMessage = "quoted-message"

	otherError = "other-error"
	notReady   = "not-ready"
)

const (
	// watchTime is how long a draft looks for what the cluster does by itself. An operator gets longer.
	watchTime, operatorWatchTime = 10 * time.Second, 30 * time.Second
	// loopHold is how long a loop must go on once it has been noticed.
	loopHold = 10 * time.Second
)

// symptom is one of the judge's.
type symptom struct {
	Name, CEL, Rising, Say string
	Hold                   time.Duration
	// healthy is what a cell without it has, and watch is how long that must last.
	healthy []string
	watch   time.Duration
}

// Healthy lists what must hold for every symptom to be ruled out.
func (c content) Healthy() (all []string) {
	for _, s := range c.Symptoms {
		for _, condition := range s.healthy {
			if !slices.Contains(all, condition) {
				all = append(all, condition)
			}
		}
	}
	return all
}

// Watch is how long that must last.
func (c content) Watch() (longest time.Duration) {
	for _, s := range c.Symptoms {
		longest = max(longest, s.watch)
	}
	return longest
}

// Within is how long the judge waits.
func (c content) Within() time.Duration { return 2*time.Second + 4*c.Watch() }

// Reported names the symptoms that the report quotes.
func (c content) Reported() (names []string) {
	for _, s := range c.Symptoms {
		if s.Name == QuotedError || s.Name == QuotedMessage {
			names = append(names, s.Name)
		}
	}
	return names
}

// failingStep returns the last command below which the report shows an error, or nil.
func (r *reader) failingStep() *step {
	for _, s := range slices.Backward(r.steps) {
		if s.line.Tool != "" && s.from != nil && slices.ContainsFunc(r.quotes, func(q quote) bool { return q.kind == errorQuote && q.from.after == s.from }) {
			return s
		}
	}
	return nil
}

// checks holds the CEL from which the symptoms are put together.
type checks struct {
	// commands lists the result of each command, and is empty if there is none.
	commands string
	// failures lists the errors of the steps that are in question, and is empty if none can fail.
	failures  string
	operators []string
	watch     time.Duration
	// succeeds holds the condition that there is no such error.
	succeeds []string
}

func (c checks) succeedsAnd(condition string) []string {
	return append(slices.Clone(c.succeeds), condition)
}

func (r *reader) checks(names map[*step]string) checks {
	c := checks{operators: sortedKeys(r.installs), watch: watchTime}
	if len(c.operators) > 0 {
		c.watch = operatorWatchTime
	}
	list := func(takes func(*step) bool) (text string) {
		for _, s := range r.steps {
			if names[s] != "" && takes(s) {
				text = cmp.Or(strings.Replace(text, "]", ", ", 1), "[") + "command('" + names[s] + "')]"
			}
		}
		return text
	}
	c.commands = list(func(*step) bool { return true })
	// In question is the command that the report shows failing. If it quotes no error, a command that only reads may fail.
	failing := r.failingStep()
	subjects := list(func(s *step) bool { return s == failing || failing == nil && (r.quotesError() || s.changes()) })
	if r.terraform != nil {
		c.failures, c.succeeds = "terraform('apply').errors", []string{"terraform('apply').ok"}
	} else if subjects != "" {
		c.failures, c.succeeds = subjects+`.filter(c, !c.ok).map(c, c.stderr.trim().split('\n').filter(l, !l.startsWith('Warning: ')).join(' '))`, []string{subjects + ".all(c, c.ok)"}
	}
	return c
}

// symptoms lists the draft's symptoms. Panics and loops come first, since the judge reports the first that holds.
func (r *reader) symptoms(names map[*step]string, namespaces []string, hasControl bool) (all []symptom) {
	c := r.checks(names)
	quotesPanic := slices.ContainsFunc(r.quotes, func(q quote) bool { return q.kind == panicQuote })
	all = append(all, r.panics(c, quotesPanic)...)
	// Without an operator, an error of a command is there when the command ends.
	watches := r.terraform == nil && (len(c.operators) > 0 || !r.quotesError() || c.failures == "")
	if watches {
		all = append(all, loops(c, namespaces, hasControl, r.quotes == nil)...)
	}
	if r.terraform != nil && r.changesByDesign() {
		r.notes.remark(place{}, "The configuration asks for a new value in each plan, so a plan that is never empty is no symptom")
	} else if r.terraform != nil {
		all = append(all, symptom{
			Name: scenario.PlanNeverEmpty, CEL: "terraform('apply').ok && !terraform('apply').planEmpty", healthy: c.succeedsAnd("terraform('apply').planEmpty"),
			Say: "after ${{ terraform('apply').applies }} applies, the plan still changes ${{ terraform('apply').pending.join(', ') }}",
		})
	}
	errors := r.quotedSymptoms(c)
	if c.failures != "" {
		errors = append(errors, symptom{Name: otherError, CEL: "size(" + c.failures + ") > 0", Say: "a step fails: ${{ " + c.failures + "[0] }}", healthy: c.succeeds})
	}
	for i := range errors {
		// A loop gets the time to show first.
		if watches && (len(c.operators) > 0 || errors[i].Name == otherError) {
			errors[i].Hold = c.watch + 2*loopHold
		}
	}
	return append(all, errors...)
}

func (r *reader) panics(c checks, inControlPlane bool) []symptom {
	var lists, crashes []string
	if c.commands != "" {
		lists = append(lists, c.commands+`.filter(c, c.exitCode == 2 && c.stderr.contains('\ngoroutine ')).map(c, c.stderr.split('\n')).flatten().filter(l, l.startsWith('panic: '))`)
	}
	if r.terraform != nil {
		lists = append(lists, "terraform('apply').errors.filter(e, e.startsWith('panic: '))")
	}
	watch := time.Duration(0)
	for _, operator := range c.operators {
		lists, watch = append(lists, "logLines('"+operator+"', '^panic: |Observed a panic')"), c.watch
	}
	// A scenario that expects a crash of the control plane runs on one backend only.
	for _, part := range condition.ControlPlane() {
		if inControlPlane && r.terraform == nil {
			lists, watch = append(lists, "logLines('"+part+"', '^panic: |Observed a panic.*(runtime error|nil map)')"), c.watch
			crashes = append(crashes, "crashed('"+part+"')")
		}
	}
	if lists == nil {
		return nil
	}
	lines := strings.Join(lists, " + ")
	seen := strings.Join(append(crashes, "size("+lines+") > 0"), " || ")
	healthy := c.succeedsAnd("size(" + lines + ") == 0")
	for _, crash := range crashes {
		healthy = append(healthy, "!"+crash)
	}
	return []symptom{{Name: scenario.Panic, CEL: seen, Say: "${{ (" + lines + " + ['a program crashed'])[0] }}", healthy: healthy, watch: watch}}
}

// loops returns the two loops and, if asked, the check that pods get ready.
func loops(c checks, namespaces []string, needsPods, checksReady bool) []symptom {
	var lists []string
	for _, name := range namespaces {
		lists = append(lists, "objects('Pod', {'namespace': '"+name+"'})")
	}
	pods := strings.Join(lists, " + ")
	unready := "(" + pods + ").filter(p, p.status.phase != 'Succeeded' && !p.status.?conditions.orValue([]).exists(c, c.type == 'Ready' && c.status == 'True'))"
	calm := fmt.Sprintf("mostRecreations() < 2 && mostNoopWrites() < %d", loop.ManyNoOps)
	healthy := c.succeedsAnd(calm)
	if needsPods {
		healthy = append(healthy, "size("+pods+") > 0")
	}
	if needsPods || checksReady {
		healthy = append(healthy, "size("+unready+") == 0")
	}
	all := []symptom{{
		Name: scenario.RecreationLoop, CEL: "mostRecreations() >= 2", Rising: "mostRecreations()", Hold: loopHold, healthy: healthy, watch: c.watch,
		Say: "an object was recreated ${{ mostRecreations() }} times, and that was still going on.",
	}, {
		Name: scenario.WriteLoop, CEL: fmt.Sprintf("mostNoopWrites() >= %d", loop.ManyNoOps), Rising: "mostNoopWrites()", Hold: 2 * loopHold, healthy: healthy, watch: c.watch,
		Say: "an object was updated ${{ mostNoopWrites() }} times to no effect, and that was still going on.",
	}}
	if checksReady {
		all = append(all, symptom{Name: notReady, CEL: calm + " && size(" + unready + ") > 0", Hold: 2 * c.watch, Say: "the pod ${{ " + unready + "[0].metadata.name }} does not get ready"})
	}
	return all
}

// quotedSymptoms looks for the quotes in the errors of the steps, and for those of a log or an Event in the cluster too.
func (r *reader) quotedSymptoms(c checks) (all []symptom) {
	var text strings.Builder
	for _, name := range sortedKeys(r.files) {
		text.WriteString(r.files[name])
	}
	for _, s := range r.steps {
		text.WriteString(strings.Join(s.line.Args(), " ") + "\n")
	}
	var ofSteps, ofCluster []string
	failing := r.failingStep()
	for _, q := range r.quotes {
		pattern := q.pattern(text.String())
		if q.kind == errorQuote && (failing == nil || q.from.after == failing.from) {
			ofSteps = append(ofSteps, pattern)
		}
		if q.kind == messageQuote && !r.quotesError() && r.terraform == nil || q.kind != panicQuote && len(c.operators) > 0 {
			ofCluster = append(ofCluster, pattern)
		}
	}
	if ofSteps != nil && c.failures != "" {
		found := c.failures + ".filter(e, e.matches(r'" + strings.Join(ofSteps, "|") + "'))"
		all = append(all, symptom{Name: QuotedError, CEL: "size(" + found + ") > 0", Say: "${{ " + found + "[0] }}", healthy: c.succeeds})
	}
	if ofCluster != nil {
		all = append(all, inCluster(c, "r'"+strings.Join(ofCluster, "|")+"'"))
	}
	return all
}

func inCluster(c checks, pattern string) symptom {
	said := "events().map(e, e.?message.orValue(''))"
	if c.commands != "" {
		said += " + " + c.commands + `.map(c, c.stderr.split('\n')).flatten()`
	}
	found := "(" + said + " + warnings().map(w, w.text)).filter(m, m.matches(" + pattern + "))"
	for _, program := range append([]string{"kube-controller-manager", "kube-scheduler", "kube-apiserver"}, c.operators...) {
		found += " + logLines('" + program + "', " + pattern + ")"
	}
	return symptom{Name: QuotedMessage, CEL: "size(" + found + ") > 0", Say: "${{ (" + found + ")[0] }}", healthy: []string{"size(" + found + ") == 0"}, watch: c.watch}
}
