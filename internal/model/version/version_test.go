package version

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

const commit = "0.0.0-20260827124520-eed52ebb66ad"

func TestParse(t *testing.T) {
	for text, want := range map[string]string{"v1.32.3": "1.32.3", "1.30": "1.30", "3": "3", "1.1.0-beta.5": "1.1.0-beta.5", "v" + commit: commit} {
		if got, err := Parse(text); err != nil || got.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "v", "1.", "1.x", "1.2.3.4", "1.02", "latest", "1.2-beta", "1.2.3-", "1.2.3-a/../b", "1.2.3+build", "../1"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v; want an error", text, got)
		}
	}
}

func TestNewest(t *testing.T) {
	releases := ParseReleases(strings.Fields("1.3.9 1.30.3 1.32.10 1.32.9 1.32.11-rc.1 1.33.0-rc.1 junk 1.32"))
	for series, want := range map[string]string{"1.32": "1.32.10", "1.3": "1.3.9", "1": "1.32.10", "1.33": "1.33.0-rc.1", "1.31": ""} {
		if got := Join(MustParse(series).Pick(releases), " "); got != want {
			t.Errorf("newest of %s is %q; want %q", series, got, want)
		}
	}
}

func TestSets(t *testing.T) {
	for _, test := range []struct{ set, in, out string }{
		{">=0.9.3", "0.9.3 0.9.4-beta.15 1.1.0-beta.5", "0.9.2 0.9.3-beta.1 " + commit},
		{"<1", "0.9.5", "1.0.0-beta.1 1.0.0 " + commit},
		{"<=1.32", "1.32.9 1.3.0", "1.33.0-rc.1"},
		{"> 1.32, < 1.34", "1.33.0", "1.32.9 1.34.0"},
		{"1.30", "1.30.0 1.30.3", "1.3.0"},
		{">=1.31.2 <1.31.5 || >=1.32 <1.32.4", "1.31.4 1.32.3", "1.31.5 1.32.4 1.31.1"},
		{">=1.1.0-beta.5", "1.1.0-beta.10", "1.1.0-beta.4"},
		{">=0.0.0-20260101000000-0123456789ab", commit, "1.25.2 0.0.0-20250101000000-aaaaaaaaaaaa"},
		{"!=2.25", "2.26.0 " + commit, "2.25.1"},
		{"*", "0.0.1 " + commit, ""},
	} {
		set, err := ParseSet(test.set)
		if err != nil {
			t.Fatal(err)
		}
		for releases, want := range map[string]bool{test.in: true, test.out: false} {
			for release := range strings.FieldsSeq(releases) {
				if set.Contains(MustParse(release)) != want {
					t.Errorf("%q contains %s: want %t", test.set, release, want)
				}
			}
		}
	}
	for _, text := range []string{"", "1 ||", ">=", "~1.2", "=>1", "0.9.2, 0.9.3", "1 - 2"} {
		if _, err := ParseSet(text); err == nil {
			t.Errorf("ParseSet(%q) gave no error", text)
		}
	}
}

func TestEveryReleaseIsBelowAtOrAboveABound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() []string {
		return []string{fmt.Sprint(random.IntN(3)), fmt.Sprint(random.IntN(12)), fmt.Sprint(random.IntN(3), []string{"", "-beta.2", "-beta.10"}[random.IntN(3)])}
	}
	for range 3000 {
		release, bound := MustParse(strings.Join(pick(), ".")), strings.Join(pick()[:1+random.IntN(3)], ".")
		in := map[string]int{}
		for _, operator := range []string{"<", "=", ">", "<=", ">=", "!="} {
			set, err := ParseSet(operator + bound)
			if err != nil {
				t.Fatal(err)
			}
			if set.Contains(release) {
				in[operator] = 1
			}
		}
		if in["<"]+in["="]+in[">"] != 1 || in["<="]+in[">"] != 1 || in[">="]+in["<"] != 1 || in["!="]+in["="] != 1 {
			t.Fatalf("%s against %s: %v", release, bound, in)
		}
	}
}

func TestAcceptedTextIsSafeAsAFolderNameAndReadsBack(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{"1", "0", "32", ".", ".", "-", "v", "rc", "/", " ", "+", ">", "||"}
	accepted := 0
	for range 20000 {
		text := ""
		for range random.IntN(8) {
			text += pieces[random.IntN(len(pieces))]
		}
		_, _ = ParseSet(text)
		if v, err := Parse(text); err == nil {
			accepted++
			if MustParse(v.String()) != v || strings.ContainsAny(v.String(), "/ +") {
				t.Fatalf("%q was read as %q", text, v)
			}
		}
	}
	if accepted < 100 {
		t.Errorf("only %d texts were accepted", accepted)
	}
}

func TestNeighboursComeNearestFirst(t *testing.T) {
	releases := ParseReleases(strings.Fields("0.8.3 0.8.4 0.9.1 0.9.3 0.9.4-beta.16 0.9.4 0.9.5 0.10.0 0.10.2 1.0.1 1.0.2 1.1.0-beta.1 1.1.0"))
	for wanted, want := range map[string]string{
		"0.9.4":                  "[0.9.5 0.9.3 0.9.1 0.10.2 0.10.0 0.8.4 0.8.3 1.0.2 1.0.1 1.1.0]",
		"0.9.4-beta.15":          "[0.9.4 0.9.4-beta.16 0.9.5 0.9.3 0.9.1 0.10.2 0.10.0 0.8.4 0.8.3 1.0.2 1.0.1 1.1.0]",
		"0.0.0-20260827124520-e": "[1.1.0 1.0.2 1.0.1 0.10.2 0.10.0 0.9.5 0.9.4 0.9.3 0.9.1 0.8.4 0.8.3]",
	} {
		if got := fmt.Sprint(MustParse(wanted).Neighbours(releases)); got != want {
			t.Errorf("%s has the neighbours %s", wanted, got)
		}
	}
}
