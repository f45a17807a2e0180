package scenario

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kuberepro/kuberepro/internal/model/version"
)

func TestIdleLinesAreThoseThatNoCellReaches(t *testing.T) {
	const head = "apiVersion: kuberepro/v1alpha1\nkind: Scenario\nname: a\ntitle: A\nsteps:\n- judge: {healthy: 'true', symptoms: {never: 'false'}}\n"
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	bound := func() string {
		return pick("", "<", "<=", ">", ">=", "!=") + pick("1.1", "1.2", "1.2.1", "1.2.1-rc.1", "2", "0.0.0-20250101000000-abc")
	}
	set := func() string { return `"` + pick(bound(), bound(), ">=1.1 "+bound(), bound()+" || "+bound()) + `"` }
	releases := version.ParseReleases(strings.Fields(`0.0.0-20240101000000-abc 0.0.0-20250101000000-abc 0.0.0-20260101000000-abc
		1.0.0 1.1.5 1.2.0 1.2.1-rc.1 1.2.1-rc.2 1.2.1 1.2.2 1.3.0 2.1.0 3.0.0`))
	for range 150 {
		text := head + "needs: {istio: '*', kubernetes: " + set() + "}\nvariants: {a: {}, b: {needs: {istio: " + set() + "}}, c: {}}\nknown:\n"
		for range 6 {
			text += "- {outcome: absent, when: {" + pick("", "variant: a, ", "variant: [b, c], ") + pick("", "istio: "+set()+", ") +
				pick("", "kubernetes: "+set(), "kubernetes: ["+set()+", "+set()+"]") + "}}\n"
		}
		s, err := load(text, "")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, problem := range s.IdleKnownLines() {
			got = append(got, strings.Join(strings.Fields(problem.Error())[:3], " "))
		}
		if want := idleOnEveryCell(s, releases); !slices.Equal(got, want) {
			t.Fatalf("%s\ngot  %q\nwant %q", text, got, want)
		}
	}
}

func idleOnEveryCell(s *Scenario, releases []version.Version) (idle []string) {
	matched, reached := map[int]bool{}, map[int]bool{}
	for _, v := range s.variants {
		for i := range len(releases) * len(releases) {
			versions := Versions{"istio": releases[i/len(releases)], "kubernetes": releases[i%len(releases)]}
			if s.UnmetNeed(v.name, versions) != "" {
				continue
			}
			first := true
			for _, known := range s.known {
				if known.when.matches(v.name, versions) {
					matched[known.line] = true
					reached[known.line] = reached[known.line] || first
					first = false
				}
			}
		}
	}
	for _, known := range s.known {
		if !matched[known.line] {
			idle = append(idle, fmt.Sprint(s.atLine(known.line), ": no cell"))
		} else if !reached[known.line] {
			idle = append(idle, fmt.Sprint(s.atLine(known.line), ": this line"))
		}
	}
	return idle
}
