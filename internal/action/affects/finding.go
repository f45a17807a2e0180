package affects

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"github.com/kuberepro/kuberepro/internal/model/profile"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
)

// find says whether the bug hits a stack. The lack of a program counts only if the user states it, since it may run where it was not found.
func (t table) find(s stack) Finding {
	for _, place := range t.Axes() {
		if s[place].none && !slices.ContainsFunc(t.Programs.Alternatives(place), func(axis string) bool { return s[axis].versions != nil }) {
			return Finding{State: Unaffected, Reason: "you do not run " + place}
		}
	}
	finding := t.worst(s)
	missing := slices.DeleteFunc(slices.Clone(t.Axes()), func(axis string) bool { return !s[axis].notFound })
	if finding.State == Unaffected || len(missing) == 0 {
		return finding
	}
	reason := fmt.Sprintf("%s was not found in the cluster; give --with %[2]s=VERSION if it runs in another way, or --with %[2]s=%s", strings.Join(missing, " or "), missing[0], none)
	return Finding{State: Undecided, Reason: reason, notFound: missing, Missing: slices.Compact(slices.Sorted(slices.Values(append(missing, finding.Missing...))))}
}

// worst answers for the worst of the combinations that a stack has.
func (t table) worst(s stack) Finding {
	if len(t.variants) == 0 {
		return Finding{State: Unaffected, Reason: "each variant patches a program or shows a misuse"}
	}
	worst, worstRank := tooMany(), -1
	var chosen choice
	var found lookup
	// newest holds the latest release of each axis that has the bug, after which a fix must come.
	newest := scenario.Versions{}
	for _, c := range combine[choice](t.Scenario, func(axis string) []given { return s[axis].versions }) {
		finding, first := t.assess(c)
		for axis, release := range first.sample {
			if finding.State == Affected && version.Compare(release, newest[axis]) > 0 {
				newest[axis] = release
			}
		}
		if rank(finding) > worstRank {
			worst, worstRank = finding, rank(finding)
			chosen, found = c, first
		}
	}
	if worst.State == Affected {
		worst.Assumes = t.needs(t.variantToRun(found.variants), func(axis string) bool { return !t.isGiven(chosen, axis) })
		worst.FixedIn = t.fixes(chosen, newest)
		worst.Workarounds = t.workarounds(chosen)
	}
	canRun := slices.ContainsFunc(t.variants, func(variant string) bool { return t.UnmetNeed(variant, chosen.exact()) == "" })
	if chosen != nil && worst.Missing == nil && canRun {
		worst.Confirm = t.command(chosen, found.variants)
	}
	return worst
}

// rank orders findings from a measured absence, the lowest, to a measured bug.
func rank(finding Finding) int {
	switch isMeasured := finding.Basis == measured; {
	case finding.State == Affected && isMeasured:
		return 4
	case finding.State == Affected:
		return 3
	case finding.State == Undecided:
		return 2
	case !isMeasured:
		return 1
	}
	return 0
}

// grounds names the run on these very releases, or else the runs from which the answer is inferred.
func (t table) grounds(c choice, r lookup) Grounds {
	if r.state == Undecided {
		return Grounds{}
	}
	var runs []map[string][]version.Version
	for _, variant := range r.variants {
		// That a workaround was healthy does not show that the bug is gone.
		if r.state == Affected || t.Workaround(variant) == "" || len(t.variants) == 1 {
			runs = append(runs, t.Known(variant, r.sample).RunOn...)
		}
	}
	for _, run := range runs {
		same := map[string][]version.Version{}
		for axis, releases := range run {
			if slices.Contains(releases, c[axis].exact) {
				same[axis] = []version.Version{c[axis].exact}
			}
		}
		if len(same) == len(run) {
			return Grounds{measured, describeRuns(same)}
		}
	}
	return Grounds{inferred, describeRuns(runs...)}
}

// describeRuns words each run. Runs that name the same single axis are joined into one.
func describeRuns(runs ...map[string][]version.Version) (texts []string) {
	joined := map[string]map[string][]version.Version{}
	for _, run := range runs {
		key := fmt.Sprint(run)
		if axes := slices.Collect(maps.Keys(run)); len(axes) == 1 {
			key = axes[0]
			run = map[string][]version.Version{key: slices.Concat(joined[key][key], run[key])}
		}
		joined[key] = run
	}
	for _, run := range joined {
		var parts []string
		for _, axis := range slices.Sorted(maps.Keys(run)) {
			releases := slices.Compact(slices.SortedFunc(slices.Values(run[axis]), version.Compare))
			parts = append(parts, axis+" "+version.Join(releases, ", "))
		}
		texts = append(texts, strings.Join(parts, " with "))
	}
	return slices.Compact(slices.Sorted(slices.Values(texts)))
}

// fixes returns, for each axis, the first later release that is known not to have the bug while the other axes stay.
func (t table) fixes(c choice, after scenario.Versions) (fixes []Fix) {
	for _, axis := range slices.Sorted(maps.Keys(c)) {
		before := Affected
		for _, release := range version.StableSamples(t.sets(axis, false)...) {
			if version.Compare(release, after[axis]) <= 0 {
				continue
			}
			later, _ := parseGiven(release.String()) // It is a release.
			finding, _ := t.assess(extend([]choice{c}, axis, later)[0])
			if finding.State == Unaffected {
				fixes = append(fixes, Fix{axis, release.String(), before == Undecided, finding.Basis})
				break
			}
			before = finding.State
		}
	}
	return fixes
}

// workarounds says what is known of each one, those that work first. Variants with the same text count as one.
func (t table) workarounds(c choice) (all []Workaround) {
	for _, variant := range t.Variants() {
		tried := Workaround{Variant: variant, Text: t.Workaround(variant)}
		if tried.Text == "" {
			continue
		}
		if finding, _ := (table{t.Scenario, []string{variant}}).assess(c); finding.State != Undecided {
			tried.Works = new(finding.State == Unaffected)
			tried.Grounds = finding.Grounds
		}
		if at := slices.IndexFunc(all, func(other Workaround) bool { return other.Text == tried.Text }); at < 0 {
			all = append(all, tried)
		} else if all[at].Works == nil && tried.Works != nil {
			all[at] = tried
		}
	}
	slices.SortStableFunc(all, func(a, b Workaround) int {
		return slices.Index(effects, a.effect()) - slices.Index(effects, b.effect())
	})
	return all
}

// effects words what a workaround does, best first.
var effects = []string{"works", "not known on these versions", "does not help"}

func (w Workaround) effect() string {
	switch {
	case w.Works == nil:
		return effects[1]
	case *w.Works:
		return effects[0]
	}
	return effects[2]
}

func (c choice) exact() scenario.Versions {
	versions := scenario.Versions{}
	for axis, one := range c {
		if one.exact.Exact() {
			versions[axis] = one.exact
		}
	}
	return versions
}

// variantToRun picks the variant that confirms a finding, if possible one that is part of an ordinary run and tries no workaround.
func (t table) variantToRun(variants []string) string {
	at := slices.IndexFunc(variants, func(variant string) bool {
		return t.Listed(variant, "embedded", profile.Packages) && t.Workaround(variant) == ""
	})
	return variants[max(at, 0)]
}

// command returns the command line that runs one of some variants, or with none the whole scenario.
func (t table) command(c choice, variants []string) string {
	words, variant := []string{"kuberepro", "run", t.Folder()}, t.variants[0]
	if strings.HasPrefix(t.Folder(), "-") {
		words[2] = "./" + t.Folder()
	}
	if variants != nil && len(t.Variants()) > 1 {
		variant = t.variantToRun(variants)
		words = append(words, "--variant", variant)
	}
	for _, axis := range slices.Sorted(maps.Keys(c)) {
		words = append(words, "--with", axis+"="+c[axis].set.String())
	}
	if t.Inapplicable(variant, "embedded", nil) != "" && t.Inapplicable(variant, "kind", nil) == "" {
		words = append(words, "--backend", "kind")
	}
	if t.Programs.Unsupported(c.exact()) != "" {
		words = append(words, "--unsupported")
	}
	return shellescape.QuoteCommand(words)
}
