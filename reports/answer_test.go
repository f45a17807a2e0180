package reports

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

// cellsOf reads lines like "variant outcome axis=version ... [patched] [workaround]".
func cellsOf(text string) (cells []Cell) {
	for line := range strings.SplitSeq(text, ";") {
		words := strings.Fields(line)
		c := cell(words[0], Outcome(words[1]), "")
		c.Backend, c.Versions, c.Patched = "embedded", map[string]string{}, slices.Contains(words, "patched")
		for _, word := range words[2:] {
			if axis, release, is := strings.Cut(word, "="); is {
				c.Versions[axis] = release
			} else if word == "workaround" {
				c.Workaround = "Do " + c.Variant + "."
			}
		}
		cells = append(cells, c)
	}
	return cells
}

func answerTo(cells []Cell) string {
	var lines []string
	for _, line := range (Results{Cells: cells}).Answers()[0].Lines {
		lines = append(lines, line.Label+": "+line.Text)
	}
	return strings.Join(lines, " | ")
}

func TestAnswersSayOnlyWhatWasMeasured(t *testing.T) {
	const noFix = " | First version without it: none in these results"
	for cells, want := range map[string]string{
		"a absent p=1.10.0; a reproduced p=1.9.0; a absent p=1.11.0":         "Has the bug: p 1.9.0 | First version without it: p 1.10.0, with nothing measured between 1.9.0 and 1.10.0 | Absent on: p 1.11.0",
		"a reproduced p=1.0.0; a absent p=1.0.1; control absent p=1.0.0":     "Has the bug: p 1.0.0 | First version without it: p 1.0.1",
		"a absent p=1.0.0; a reproduced p=2.0.0":                             "Has the bug: p 2.0.0 | Absent on: p 1.0.0",
		"a reproduced p=1.0.0; a absent p=2.0.0; a reproduced p=3.0.0":       "Has the bug: p 1.0.0, 3.0.0 | Absent on: p 2.0.0",
		"a reproduced p=1.0.0; a error p=1.0.1":                              "Has the bug: p 1.0.0" + noFix + " | No verdict on: p 1.0.1",
		"a reproduced p=1.0.0; a absent p=1.0.1 patched":                     "Has the bug: p 1.0.0" + noFix + " | Absent when patched: p 1.0.1",
		"a reproduced p=1.0.0 patched; a absent p=1.0.1":                     "Absent on: p 1.0.1 | Has the bug when patched: p 1.0.0",
		"a reproduced p=1.0.0; a absent p=1.0.1; a reproduced p=1.0.1":       "Has the bug: p 1.0.0, 1.0.1" + noFix,
		"a reproduced k=1.0.0 p=1.0.0; a absent k=2.0.0 p=2.0.0":             "Has the bug: k 1.0.0 with p 1.0.0 | Absent on: k 2.0.0 with p 2.0.0",
		"a reproduced p=0.0.0-20260827124520-eed52ebb66ad; a absent p=1.0.0": "Has the bug: p 0.0.0-20260827124520-eed52ebb66ad | Absent on: p 1.0.0",
		"a reproduced p=1.0.0; a inconclusive p=1.0.0; a error p=1.0.1":      "Has the bug: p 1.0.0" + noFix + " | No verdict on: p 1.0.1",
		"a skipped p=1.0.0": "No verdict: no variant of it ran",
		"command passed p=2.0.0; command failed p=1.0.0": "Failed on: p 1.0.0 | Passed on: p 2.0.0",

		"a reproduced k=1.0.0 p=1.0.0; a reproduced k=2.0.0 p=1.0.0; a absent k=2.0.0 p=1.0.1": "Has the bug: p 1.0.0 | First version without it: p 1.0.1",
		"a reproduced k=1.0.0 p=1.0.0; a absent k=1.0.0 p=1.0.1; a reproduced k=2.0.0 p=1.0.1": "Has the bug: k 1.0.0 with p 1.0.0; k 2.0.0 with p 1.0.1 | Absent on: k 1.0.0 with p 1.0.1",
		"a reproduced p=1.0.0; a absent p=1.0.1; b reproduced p=1.0.0; b reproduced p=1.0.1": "Has the bug: p 1.0.0 (variant a) | Has the bug: p 1.0.0, 1.0.1 (variant b)" +
			" | First version without it: p 1.0.1 (variant a)" + noFix + " (variant b)",

		"a reproduced p=1.0.0; a absent p=1.0.1; w absent p=1.0.0 workaround; w absent p=1.0.1 workaround": "Has the bug: p 1.0.0 | First version without it: p 1.0.1" +
			" | Workaround that works: Do w (variant w, on p 1.0.0)",
		"a absent p=1.0.0; b error p=1.0.0": "Absent on: p 1.0.0 (variant a) | No verdict on: p 1.0.0 (variant b)",
		"a absent p=1.0.0; v reproduced p=1.0.0 workaround; w absent p=1.0.0 workaround": "Absent on: p 1.0.0 | Workaround that fails: Do v (variant v)" +
			" | Workaround not put to the test: Do w (variant w)",
		"a reproduced k=1.0.0 p=1.0.0; a reproduced k=2.0.0 p=1.0.0": "Has the bug: k 1.0.0, 2.0.0 with p 1.0.0" + noFix,
		"a reproduced p=1.0.0; w absent p=1.0.1 workaround":          "Has the bug: p 1.0.0" + noFix + " | Workaround not put to the test: Do w (variant w, on p 1.0.1)",
		"a reproduced p=1.0.0; w absent p=1.0.0 workaround; w reproduced p=1.0.0 workaround": "Has the bug: p 1.0.0" + noFix +
			" | Workaround that fails: Do w (variant w)",
		"a reproduced p=1.0.0 patched; w absent p=1.0.0 workaround": "Workaround not put to the test: Do w (variant w) | Has the bug when patched: p 1.0.0 (variant a)",
	} {
		if got := answerTo(cellsOf(cells)); got != want {
			t.Errorf("%s:\n got %s\nwant %s", cells, got, want)
		}
	}
}

func TestAFirstVersionWithoutTheBugHasAVerdictAndNoBugAfterIt(t *testing.T) {
	random, claims := rand.New(rand.NewPCG(1, 2)), 0
	for range 2000 {
		var lines []string
		for range 1 + random.IntN(5) {
			lines = append(lines, fmt.Sprintf("a %s k=1.0.%d p=1.0.%d %s", []Outcome{Reproduced, Absent, Absent, Error}[random.IntN(4)],
				random.IntN(2), random.IntN(4), []string{"", "", "", "patched", "workaround"}[random.IntN(5)]))
		}
		cells := cellsOf(strings.Join(lines, ";"))
		_, claim, claimed := strings.Cut(answerTo(cells), "First version without it: p ")
		if !claimed {
			continue
		}
		claims++
		first := claim[:len("1.0.0")]
		cells = slices.DeleteFunc(cells, func(c Cell) bool { return c.Patched || c.Workaround != "" })
		if !slices.ContainsFunc(cells, func(c Cell) bool { return c.Outcome == Absent && c.Versions["p"] == first }) ||
			slices.ContainsFunc(cells, func(c Cell) bool { return c.Outcome == Reproduced && c.Versions["p"] >= first }) {
			t.Fatalf("%q gave %s", lines, first)
		}
	}
	if claims == 0 {
		t.Error("no case had a first version without the bug")
	}
}

func TestTheWordsForACellAndARun(t *testing.T) {
	c := cell("a", Reproduced, Reproduced)
	c.Control = "b"
	results := Results{Cells: []Cell{c}, Planned: 1}
	got := []string{c.Summary(), results.Tally(), c.Label(), results.Overview()}
	if want := []string{"reproduced (pass)", "1 pass, 0 fail in 0s", "reproduced", "1 reproduced in 0s. Every verdict agrees with what was known."}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestOnlyAPlainAddressBecomesALink(t *testing.T) {
	got := Answer{Upstream: []string{"https://example.invalid/a_b#1", "https://example.invalid/><img>"}}.Markdown()
	if want := "- Reported at <https://example.invalid/a_b#1>\n- Reported at https://example.invalid/\\>\\<img\\>\n"; got != want {
		t.Errorf("got %q", got)
	}
}
