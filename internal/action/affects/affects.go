// Package affects says which known bugs hit some versions. It reads the scenarios' known behaviour, and runs nothing.
package affects

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/plan/library"
)

const formatVersion = 1

// Question is what the user asks.
type Question struct {
	// Scenarios are folders, which add to the built-in scenarios, and names of built-in ones, which leave out the others.
	Scenarios []string
	// With gives the versions in use, and To those that an upgrade changes, each as "AXIS=V1,V2".
	With, To []string
	// Profile names a profile that lists every program in use.
	Profile string
	// Kubeconfig names a cluster whose versions are read, and Context a context other than its current one.
	Kubeconfig, Context string
}

// Answer is also the JSON that the command prints.
type Answer struct {
	FormatVersion int                 `json:"formatVersion"`
	Versions      map[string][]string `json:"versions"`
	// To holds the versions after the upgrade, if one was asked about.
	To    map[string][]string `json:"to,omitempty"`
	Notes []string            `json:"notes,omitempty"`
	// Decision is set if an upgrade was asked about.
	Decision *Decision `json:"decision,omitempty"`
	Bugs     []Bug     `json:"bugs"`
}

// State says whether a bug hits some versions.
type State string

// The states.
const (
	Affected   State = "affected"
	Unaffected State = "unaffected"
	Undecided  State = "undecided"
)

// Change is what an upgrade does about a bug.
type Change string

// The changes.
const (
	Fixes   Change = "fixes"
	Brings  Change = "brings"
	Keeps   Change = "keeps"
	None    Change = "none"
	Unknown Change = "unknown"
)

// Bug is the answer for one scenario.
type Bug struct {
	Scenario string   `json:"scenario"`
	Title    string   `json:"title"`
	Upstream []string `json:"upstream,omitempty"`
	// RequirementOnly is set for a scenario that is known to be healthy on some versions, and to reproduce on none.
	RequirementOnly bool `json:"requirementOnly,omitempty"`
	Finding
	To     *Finding `json:"to,omitempty"`
	Change Change   `json:"change,omitempty"`
}

// Finding is what is known of a bug on one choice of versions.
type Finding struct {
	State State `json:"state"`
	Grounds
	// Reason says why the state is undecided, or why no line of known behaviour was needed.
	Reason string `json:"reason,omitempty"`
	// Missing lists the axes that were not given, and on which the state depends.
	Missing []string `json:"missing,omitempty"`
	// Assumes lists what the scenario needs of the other axes that were not given.
	Assumes     []string     `json:"assumes,omitempty"`
	FixedIn     []Fix        `json:"fixedIn,omitempty"`
	Workarounds []Workaround `json:"workarounds,omitempty"`
	// Confirm is the command that runs the scenario on these versions.
	Confirm string `json:"confirm,omitempty"`

	// inapplicable is set if the versions do not meet the scenario's needs.
	inapplicable bool
	// notFound lists the scenario's programs that do not show in the user's cluster.
	notFound []string
}

// Grounds say what an answer rests on.
type Grounds struct {
	// Basis is measured if these very releases were run, and inferred if a line of known behaviour only covers them.
	Basis string `json:"basis,omitempty"`
	// MeasuredOn names the runs behind the answer.
	MeasuredOn []string `json:"measuredOn,omitempty"`
}

// The values of Basis.
const (
	measured = "measured"
	inferred = "inferred"
)

// Fix is the first later release of an axis that is known not to have a bug.
type Fix struct {
	Axis    string `json:"axis"`
	Version string `json:"version"`
	// OrEarlier is set if nothing is known of the releases just before it.
	OrEarlier bool   `json:"orEarlier,omitempty"`
	Basis     string `json:"basis"`
}

// Workaround is what is known of a variant that tries one.
type Workaround struct {
	Variant string `json:"variant"`
	Text    string `json:"text"`
	// Works is nil if that is not known on these versions.
	Works *bool `json:"works"`
	Grounds
}

// Ask answers a question. With a kubeconfig it only reads from that cluster.
func Ask(ctx context.Context, question Question) (Answer, error) {
	if err := question.check(); err != nil {
		return Answer{}, err
	}
	scenarios, notes, err := load(question.Scenarios)
	if err != nil {
		return Answer{}, err
	}
	catalog := catalogOf(scenarios)
	with, badWith := parseStack("--with", question.With, catalog)
	to, badTo := parseStack("--to", question.To, catalog)
	if err := cmp.Or(badWith, badTo); err != nil {
		return Answer{}, err
	}
	before, more, err := question.readStack(ctx, with, catalog)
	if err != nil {
		return Answer{}, err
	}
	after := before.overriddenBy(to, catalog)
	answer := Answer{FormatVersion: formatVersion, Versions: before.labels(), Notes: append(notes, more...)}
	for _, axis := range slices.Sorted(maps.Keys(with.overriddenBy(to, nil))) {
		if !slices.ContainsFunc(scenarios, func(s *scenario.Scenario) bool { return slices.Contains(s.Fillers(), axis) }) {
			answer.Notes = append(answer.Notes, "No scenario here uses "+axis+", so nothing is known of its bugs.")
		}
	}
	var tables []table
	for _, s := range scenarios {
		t := tableOf(s)
		bug := Bug{Scenario: s.Name, Title: s.Title, Upstream: s.Upstream, RequirementOnly: t.isRequirementOnly(), Finding: t.find(before)}
		if len(to) > 0 {
			bug.To = new(t.find(after))
			bug.Change = changeOf(bug.Finding, *bug.To)
		}
		answer.Bugs, tables = append(answer.Bugs, bug), append(tables, t)
	}
	if len(to) > 0 {
		answer.To, answer.Decision = after.labels(), decide(catalog, tables, before, after, answer.Bugs)
	}
	return answer, nil
}

func (q Question) check() error {
	switch {
	case len(q.With) == 0 && q.Kubeconfig+q.Profile == "":
		return errors.New("give the versions that you run, such as --with kubernetes=1.33.4, or all of them with --profile or --kubeconfig")
	case q.Kubeconfig != "" && q.Profile != "":
		return errors.New("--profile and --kubeconfig each give all the versions that you run; drop one")
	case q.Context != "" && q.Kubeconfig == "":
		return errors.New("--context chooses among the contexts of --kubeconfig; give that too")
	}
	return nil
}

// readStack returns what the user runs: the versions of the profile or the cluster, overridden by the named ones.
func (q Question) readStack(ctx context.Context, named stack, catalog program.Catalog) (all stack, notes []string, err error) {
	others := usage{none: true, unlisted: true}
	switch {
	case q.Profile != "":
		all, err = readProfile(q.Profile, catalog)
	case q.Kubeconfig != "":
		all, notes, err = readCluster(ctx, q, named, catalog)
		others = usage{notFound: true}
	default:
		return named, nil, nil
	}
	if err != nil {
		return nil, nil, err
	}
	all = all.overriddenBy(named, catalog)
	all.complete(catalog, others)
	return all, notes, nil
}

// Fails reports whether something blocks the upgrade, or if none was asked about whether a bug affects the versions.
func (a Answer) Fails() bool {
	if a.Decision != nil {
		return len(a.Decision.Blockers) > 0
	}
	return slices.ContainsFunc(a.Bugs, func(bug Bug) bool { return bug.State == Affected })
}

// changeOf also takes an upgrade to bring a bug whose scenario does not apply to the versions before it.
func changeOf(before, after Finding) Change {
	if before.inapplicable && after.State == Affected {
		return Brings
	}
	return cmp.Or(map[[2]State]Change{
		{Affected, Unaffected}: Fixes, {Unaffected, Affected}: Brings, {Affected, Affected}: Keeps, {Unaffected, Unaffected}: None,
	}[[2]State{before.State, after.State}], Unknown)
}

// load returns the named scenarios, and with only folders named the built-in ones too. A folder replaces the built-in scenario of its name.
func load(names []string) (all []*scenario.Scenario, notes []string, err error) {
	loader, builtIn := library.Loader{KnownOnly: true}, library.Names()
	all, err = loader.Load(names)
	if err != nil || len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return slices.Contains(builtIn, name) }) {
		return all, nil, err
	}
	for _, s := range all {
		if at := slices.Index(builtIn, s.Name); at >= 0 {
			builtIn = slices.Delete(builtIn, at, at+1)
			notes = append(notes, s.Folder()+" takes the place of the built-in scenario "+s.Name+".")
		}
	}
	if len(builtIn) == 0 {
		return all, notes, nil
	}
	others, err := loader.Load(builtIn)
	return append(all, others...), notes, err
}

func catalogOf(scenarios []*scenario.Scenario) program.Catalog {
	catalog := maps.Clone(program.BuiltIn())
	for _, s := range scenarios {
		for _, name := range s.Fillers() {
			catalog[name] = s.Programs[name]
		}
	}
	return catalog
}
