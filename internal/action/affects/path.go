package affects

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// Decision says whether an upgrade can go ahead as it was asked for, and how to take it.
type Decision struct {
	// Blockers name each program that the upgrade leaves unsupported, and each bug that it brings.
	Blockers []string `json:"blockers"`
	// Path is the upgrades to take in turn. It ends beyond the versions that were asked for where those are blocked.
	Path []Hop `json:"path"`
	// NoPath says why there is none.
	NoPath string `json:"noPath,omitempty"`
	// Unchecked lists the operators of which it is not known which Kubernetes they support.
	Unchecked []string `json:"unchecked,omitempty"`
	// Rehearse is the command that takes the path on real programs.
	Rehearse string `json:"rehearse,omitempty"`
}

// Hop is the upgrade of one program.
type Hop struct {
	Axis string `json:"axis"`
	From string `json:"from"`
	// To is a series where nothing is known to tell its releases apart.
	To    string  `json:"to"`
	Avoid []Avoid `json:"avoid,omitempty"`
	// Brings names the bugs that To has and the stack was not known to have, where no other release is known to be better.
	Brings []string `json:"brings,omitempty"`
}

// Avoid names releases in the series of a hop that would bring a bug.
type Avoid struct {
	Releases string `json:"releases"`
	Scenario string `json:"scenario"`
	Title    string `json:"title"`
}

// pathFinder takes a stack from hop to hop.
type pathFinder struct {
	Decision
	catalog program.Catalog
	tables  []table
	// start is the stack before the upgrade, and now the stack after the hops so far.
	start, now stack
}

// decide finds what blocks the upgrade from one stack to another, and a path between them.
func decide(catalog program.Catalog, tables []table, before, after stack, bugs []Bug) *Decision {
	f := &pathFinder{Decision: Decision{Blockers: []string{}, Path: []Hop{}}, catalog: catalog, tables: tables, start: before, now: maps.Clone(before)}
	f.checkSupport(after)
	for _, bug := range bugs {
		if bug.Change == Brings {
			f.Blockers = append(f.Blockers, "it brings "+bug.Scenario+": "+bug.Title)
		}
	}
	if err := f.findPath(after); err != nil {
		f.Path, f.NoPath = []Hop{}, err.Error()
	}
	f.Rehearse = f.rehearsal()
	return &f.Decision
}

func (f *pathFinder) supports(axis string, release, kubernetes version.Version) bool {
	return f.catalog.Unsupported(scenario.Versions{program.Kubernetes: kubernetes, axis: release}) == ""
}

// inSupportTable reports whether a release has a row in its program's table. Every row refuses Kubernetes 0.0.0.
func (f *pathFinder) inSupportTable(axis string, release version.Version) bool {
	return !f.supports(axis, release, version.MustParse("0.0.0"))
}

// searchLimit bounds the minor numbers that are tried, since a row of a support table may have no upper bound.
const searchLimit = 100

func firstOf(major, minor uint64) version.Version {
	return version.MustParse(fmt.Sprint(major, ".", minor, ".0"))
}

// stops returns the series after that of a release, up to a goal's. On the way are the minor releases of the goal's major version,
// for Kubernetes and for a program whose support table has them.
func (f *pathFinder) stops(axis string, from, goal version.Version) (series []version.Version) {
	for minor := range min(goal.Minor(), searchLimit) {
		stop := firstOf(goal.Major(), minor)
		if version.Compare(stop.Series(), from.Series()) > 0 && (axis == program.Kubernetes || f.inSupportTable(axis, stop)) {
			series = append(series, stop.Series())
		}
	}
	return append(series, goal.Series())
}

// firstSupporting returns the first series after that of a release which its table lists as supporting two releases of Kubernetes.
func (f *pathFinder) firstSupporting(axis string, release, a, b version.Version) (version.Version, bool) {
	for major := release.Major(); major <= release.Major()+1; major++ {
		for minor := range uint64(searchLimit) {
			if next := firstOf(major, minor); version.Compare(next, release) > 0 && f.inSupportTable(axis, next) && f.supports(axis, next, a) && f.supports(axis, next, b) {
				return next.Series(), true
			}
		}
	}
	return version.Version{}, false
}

// checkSupport adds a blocker for each program that does not support the stack's Kubernetes.
func (f *pathFinder) checkSupport(s stack) {
	for _, axis := range f.catalog.Among(slices.Sorted(maps.Keys(s)), program.Operator) {
		for _, own := range s[axis].versions {
			if !f.inSupportTable(axis, own.first()) || s[program.Kubernetes].versions == nil {
				f.Unchecked = append(f.Unchecked, axis+" "+own.set.String())
			}
			for _, kubernetes := range s[program.Kubernetes].versions {
				if f.supports(axis, own.first(), kubernetes.first()) {
					continue
				}
				remedy := "no later " + axis + " is known to"
				if series, found := f.firstSupporting(axis, own.first(), kubernetes.first(), kubernetes.first()); found {
					remedy = fmt.Sprintf("%s %s is the first that does", axis, series)
				}
				f.Blockers = append(f.Blockers, fmt.Sprintf("%s %s does not support kubernetes %s; %s", axis, own.set, kubernetes.set, remedy))
			}
		}
	}
}

// findPath upgrades Kubernetes one minor release at a time, and then every other program to the version that was asked for.
func (f *pathFinder) findPath(after stack) error {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(after)), func(axis string) bool { return axis == program.Kubernetes })
	for _, axis := range append([]string{program.Kubernetes}, others...) {
		switch {
		case after[axis].versions == nil || slices.EqualFunc(f.start[axis].versions, after[axis].versions, func(a, b given) bool { return a.set.String() == b.set.String() }):
		case f.start[axis].versions == nil && axis == program.Kubernetes:
			return fmt.Errorf("give the version that you run now, with --with %s=VERSION", axis)
		case f.start[axis].versions != nil:
			if err := f.upgrade(axis, after[axis].newest(), after); err != nil {
				return err
			}
		}
	}
	return nil
}

// upgrade moves a program to a target, unless a hop of Kubernetes has taken it there or beyond already.
func (f *pathFinder) upgrade(axis string, target given, after stack) error {
	goal, now := target.first(), f.now[axis].oldest().first()
	switch {
	case version.Compare(goal.Series(), f.start[axis].oldest().first().Series()) < 0:
		return fmt.Errorf("%s would go back to an earlier series, which is no upgrade", axis)
	case axis == program.Kubernetes && (goal.Major() != now.Major() || goal.Minor() > searchLimit):
		return fmt.Errorf("nothing is known of the way to kubernetes %s", target.set)
	case target.set.Contains(now) || slices.ContainsFunc(f.Path, func(hop Hop) bool { return hop.Axis == axis }) && version.Compare(now.Series(), goal.Series()) >= 0:
		return nil
	}
	for _, series := range f.stops(axis, now, goal) {
		if err := f.keepSupported(axis, series, after); err != nil {
			return err
		}
		f.hop(axis, series, target.exact)
	}
	return nil
}

// keepSupported prepares a hop. Before one of Kubernetes it upgrades each operator until it supports both sides.
func (f *pathFinder) keepSupported(axis string, next version.Version, after stack) error {
	if f.now[program.Kubernetes].versions == nil {
		return nil
	}
	kubernetes := f.now[program.Kubernetes].oldest().first()
	if axis != program.Kubernetes {
		if !f.supports(axis, next, kubernetes) {
			return fmt.Errorf("%s %s does not support kubernetes %s", axis, next.Series(), kubernetes.Series())
		}
		return nil
	}
	for _, operator := range f.catalog.Among(slices.Sorted(maps.Keys(f.now)), program.Operator) {
		if f.now[operator].versions == nil || after[operator].versions == nil {
			continue
		}
		release := f.now[operator].oldest().first()
		if f.supports(operator, release, next) {
			continue
		}
		goal, found := f.firstSupporting(operator, release, kubernetes, next)
		if !found {
			return fmt.Errorf("no release of %s is known to support both kubernetes %s and %s", operator, kubernetes.Series(), next.Series())
		}
		for _, series := range f.stops(operator, release, goal) {
			f.hop(operator, series, after[operator].newest().exact)
		}
	}
	return nil
}

// hop moves a program to the wanted release if that is in a series and brings no bug, and otherwise to the best release there.
func (f *pathFinder) hop(axis string, series, wanted version.Version) {
	from := f.now[axis].oldest()
	best := wanted
	if !wanted.Exact() || !series.Covers(wanted) {
		best = f.bestRelease(axis, series, from.exact)
	} else if f.brings(axis, wanted) != nil {
		best = f.bestRelease(axis, series, wanted)
	}
	hop := Hop{Axis: axis, From: from.set.String(), To: best.String(), Brings: f.brings(axis, best)}
	for _, t := range f.tables {
		if releases := f.releasesThatBring(t, axis, series); releases != "" && !slices.Contains(hop.Brings, t.Name) {
			hop.Avoid = append(hop.Avoid, Avoid{releases, t.Name, t.Title})
		}
	}
	f.Path, f.now = append(f.Path, hop), f.now.with(axis, best)
}

// brings names the bugs that the stack would have with a release, and is not known to have now or at the start.
func (f *pathFinder) brings(axis string, release version.Version) (names []string) {
	for _, t := range f.tables {
		if t.find(f.now.with(axis, release)).State == Affected && t.find(f.now).State != Affected && t.find(f.start).State != Affected {
			names = append(names, t.Name)
		}
	}
	return names
}

// bestRelease returns the release of a series, not below floor, that is known to be free of the most bugs.
// Of equals it takes one that a scenario has run on, since that one surely exists, or else the series itself.
func (f *pathFinder) bestRelease(axis string, series, floor version.Version) version.Version {
	var sets []version.Set
	var measured []version.Version
	for _, t := range f.tables {
		sets = append(sets, t.sets(axis, false)...)
		measured = append(measured, t.measuredOn(axis)...)
	}
	slices.SortFunc(measured, func(a, b version.Version) int { return version.Compare(b, a) })
	counts := map[version.Version]map[State]int{}
	best := func(candidates []version.Version, tieBreak State) version.Version {
		candidates = slices.DeleteFunc(candidates, func(v version.Version) bool { return !series.Covers(v) || v.Exact() && version.Compare(v, floor) < 0 })
		for _, release := range candidates {
			counts[release] = map[State]int{}
			for _, t := range f.tables {
				counts[release][t.find(f.now.with(axis, release)).State]++
			}
		}
		return slices.MinFunc(candidates, func(a, b version.Version) int {
			return cmp.Or(counts[b][Unaffected]-counts[a][Unaffected], counts[a][tieBreak]-counts[b][tieBreak])
		})
	}
	known := best(append(slices.Compact(version.Stable(measured)), series), Affected)
	// Any other release must be free of more bugs. That less is known of it does not make it better.
	return best(append([]version.Version{known}, version.StableSamples(sets...)...), Unaffected)
}

// releasesThatBring words the releases of a series that have a bug which the stack is not known to have, or returns "".
func (f *pathFinder) releasesThatBring(t table, axis string, series version.Version) string {
	if t.find(f.start).State == Affected || t.find(f.now).State == Affected {
		return ""
	}
	whole, _ := parseGiven(series.String()) // It is a series.
	hasBug := func(release version.Version) bool { return t.find(f.now.with(axis, release)).State == Affected }
	// Each of these begins a range that has the bug, or the range after it.
	starts := slices.CompactFunc(whole.samples(t.sets(axis, true)), func(a, b version.Version) bool { return hasBug(a) == hasBug(b) })
	var ranges []string
	for i, first := range starts {
		switch {
		case !hasBug(first):
		case i+1 == len(starts):
			ranges = append(ranges, first.String()+" and later")
		case starts[i+1].Patch() == first.Patch()+1:
			ranges = append(ranges, first.String())
		default:
			ranges = append(ranges, fmt.Sprintf("%s to %s.%d", first, series, starts[i+1].Patch()-1))
		}
	}
	return strings.Join(ranges, ", ")
}

// rehearsal returns the command that takes the hops of Kubernetes and of the operators, or "" if there are none.
func (f *pathFinder) rehearsal() string {
	runs := func(axis string) bool { return axis == program.Kubernetes || f.catalog.Plays(axis, program.Operator) }
	words, start := []string{"kuberepro", "rehearse", "MANIFESTS"}, scenario.Versions{}
	for _, axis := range slices.Sorted(maps.Keys(f.start)) {
		if runs(axis) && f.start[axis].versions != nil {
			words, start[axis] = append(words, "--with", axis+"="+f.start[axis].oldest().set.String()), f.start[axis].oldest().first()
		}
	}
	if f.catalog.Unsupported(start) != "" {
		words = append(words, "--unsupported")
	}
	for _, hop := range f.Path {
		if runs(hop.Axis) {
			words = append(words, "--to", hop.Axis+"="+hop.To)
		}
	}
	if !slices.Contains(words, "--to") {
		return ""
	}
	return shellescape.QuoteCommand(words)
}
