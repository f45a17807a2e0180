package affects

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/printable"
)

// page is the text of an answer. Each line is made printable, since titles and workarounds are their authors' text.
type page struct{ strings.Builder }

func (p *page) line(format string, values ...any) {
	p.WriteString(strings.ReplaceAll(printable.Text(fmt.Sprintf(format, values...)), "\n", " ") + "\n")
}

func (p *page) heading(format string, values ...any) {
	p.WriteString("\n")
	p.line(format, values...)
}

// Text is the answer for a terminal.
func (a Answer) Text() string {
	var p page
	p.line("Versions: %s", describeVersions(a.Versions))
	if a.To != nil {
		p.line("After the upgrade: %s", describeVersions(a.To))
	}
	for _, note := range a.Notes {
		p.line("%s", note)
	}
	bugs := slices.DeleteFunc(slices.Clone(a.Bugs), func(bug Bug) bool { return bug.RequirementOnly })
	others := len(a.Bugs) - len(bugs)
	notFound := func(bug Bug) []string { return cmp.Or(bug.To, &bug.Finding).notFound }
	inStack := groupBy(bugs, func(bug Bug) bool { return notFound(bug) == nil || bug.State == Affected })
	if a.Decision == nil {
		p.states(inStack[true])
	} else {
		p.decision(*a.Decision)
		p.changes(inStack[true])
	}
	if left := inStack[false]; left != nil {
		var programs []string
		for _, bug := range left {
			programs = append(programs, notFound(bug)...)
		}
		p.heading("Left out (%d): the bugs of %s, which were not found in the cluster.", len(left), strings.Join(slices.Compact(slices.Sorted(slices.Values(programs))), ", "))
		p.line("If you run one of them in another way, give its version with --with.")
	}
	if others > 0 {
		p.heading("Requirements that are not known to fail on any version, and so are no bugs: %d", others)
	}
	return p.String()
}

func describeVersions(versions map[string][]string) string {
	var parts []string
	for _, axis := range slices.Sorted(maps.Keys(versions)) {
		parts = append(parts, axis+" "+strings.Join(versions[axis], " and "))
	}
	return strings.Join(parts, ", ")
}

func groupBy[K comparable](bugs []Bug, key func(Bug) K) map[K][]Bug {
	groups := map[K][]Bug{}
	for _, bug := range bugs {
		groups[key(bug)] = append(groups[key(bug)], bug)
	}
	return groups
}

// states lists the bugs by whether they affect the versions.
func (p *page) states(bugs []Bug) {
	by := groupBy(bugs, func(bug Bug) State { return bug.State })
	if by[Affected] == nil {
		p.heading("No bug is known to affect these versions.")
	}
	p.details("Affected", by[Affected])
	p.undecided(by[Undecided], func(bug Bug) string { return bug.Reason })
	p.count("Not affected", by[Unaffected], func(bug Bug) string { return cmp.Or(bug.Reason, bug.Basis) })
}

// decision gives the blockers, the path, and the command that rehearses it.
func (p *page) decision(d Decision) {
	if len(d.Blockers) == 0 {
		p.heading("Nothing that is known blocks this upgrade.")
	} else {
		p.heading("This upgrade is blocked (%d)", len(d.Blockers))
	}
	for _, blocker := range d.Blockers {
		p.line("  %s", blocker)
	}
	if d.Unchecked != nil {
		p.line("  Not checked: whether Kubernetes is supported by %s.", strings.Join(d.Unchecked, ", "))
	}
	if d.NoPath != "" {
		p.heading("There is no path: %s.", d.NoPath)
	} else if len(d.Path) > 0 {
		p.heading("The path")
	}
	for i, hop := range d.Path {
		p.line("  %d. %s %s to %s", i+1, hop.Axis, hop.From, hop.To)
		for _, avoid := range hop.Avoid {
			p.line("       avoid %s, for %s: %s", avoid.Releases, avoid.Scenario, avoid.Title)
		}
		if hop.Brings != nil {
			p.line("       it has %s, and no release of that series is known to be better", strings.Join(hop.Brings, ", "))
		}
	}
	if d.Rehearse != "" {
		p.heading("To rehearse it, put your own files or folders, or a captured scenario, in place of MANIFESTS:")
		p.line("  %s", d.Rehearse)
	}
}

// changes lists the bugs by what the upgrade does about them.
func (p *page) changes(bugs []Bug) {
	by := groupBy(bugs, func(bug Bug) Change { return bug.Change })
	affectedAfter := groupBy(by[Unknown], func(bug Bug) bool { return bug.To.State == Affected })
	if by[Fixes] == nil && by[Brings] == nil && affectedAfter[true] == nil {
		p.heading("The upgrade is not known to fix or to bring any bug.")
	}
	p.details("The upgrade fixes", by[Fixes])
	p.details("The upgrade brings", by[Brings])
	p.details("Affected before and after", by[Keeps])
	p.details("Affected after the upgrade, and undecided before", affectedAfter[true])
	p.undecided(affectedAfter[false], func(bug Bug) string {
		if bug.Reason == bug.To.Reason {
			return bug.Reason
		}
		return "before, " + cmp.Or(bug.Reason, string(bug.State)) + "; after, " + cmp.Or(bug.To.Reason, string(bug.To.State))
	})
	p.count("Not affected before or after", by[None], func(bug Bug) string {
		if bug.Basis == inferred {
			return inferred
		}
		return cmp.Or(bug.To.Reason, bug.To.Basis)
	})
}

// details gives all that is known of each bug, on the versions after the upgrade if there is one.
func (p *page) details(heading string, bugs []Bug) {
	if bugs != nil {
		p.heading("%s (%d)", heading, len(bugs))
	}
	for _, bug := range bugs {
		finding := cmp.Or(bug.To, &bug.Finding)
		p.heading("  %s: %s", bug.Scenario, bug.Title)
		p.rows("report", bug.Upstream...)
		p.rows("basis", finding.text())
		if finding.Assumes != nil {
			p.rows("if you run", strings.Join(finding.Assumes, " and "))
		}
		if finding.State == Affected {
			p.rows("fixed in", textsOr(finding.FixedIn, "no release that is known")...)
			p.rows("workaround", textsOr(finding.Workarounds, "the scenario tries none")...)
		}
		p.rows("confirm", finding.Confirm)
	}
}

// rows writes each value on a line of its own, and the label before the first.
func (p *page) rows(label string, values ...string) {
	for _, value := range values {
		p.line("    %-12s%s", label, value)
		label = ""
	}
}

// undecided names the bugs after each reason.
func (p *page) undecided(bugs []Bug, reason func(Bug) string) {
	if bugs != nil {
		p.heading("Undecided (%d)", len(bugs))
	}
	groups := groupBy(bugs, reason)
	for _, why := range slices.Sorted(maps.Keys(groups)) {
		var names []string
		for _, bug := range groups[why] {
			names = append(names, bug.Scenario)
		}
		p.line("  %s: %s", why, strings.Join(names, ", "))
	}
}

// count gives the number of bugs for each reason. It names none, so that every name on the page is one to read about.
func (p *page) count(heading string, bugs []Bug, reason func(Bug) string) {
	if bugs != nil {
		p.heading("%s (%d; --format json names them)", heading, len(bugs))
	}
	groups := groupBy(bugs, reason)
	for _, why := range slices.Sorted(maps.Keys(groups)) {
		p.line("  %s: %d", why, len(groups[why]))
	}
}

func (g Grounds) text() string {
	switch runs := strings.Join(g.MeasuredOn, "; "); {
	case g.Basis == measured:
		return "measured on " + runs
	case runs != "":
		return "inferred from runs on " + runs
	}
	return "inferred; the scenario records no run"
}

func textsOr[T interface{ text() string }](items []T, otherwise string) (texts []string) {
	for _, item := range items {
		texts = append(texts, item.text())
	}
	if texts == nil {
		return []string{otherwise}
	}
	return texts
}

func (f Fix) text() string {
	if f.OrEarlier {
		f.Version += " or earlier"
	}
	return fmt.Sprintf("%s %s (%s)", f.Axis, f.Version, f.Basis)
}

func (w Workaround) text() string {
	if w.Basis == "" {
		return w.effect() + ": " + w.Text
	}
	return fmt.Sprintf("%s (%s): %s", w.effect(), w.Basis, w.Text)
}
