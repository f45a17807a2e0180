package shell

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"al.essio.dev/pkg/shellescape"
)

func TestQuotedArgumentsComeBack(t *testing.T) {
	parts := []string{"a", " ", "'", `"`, "$", "`", `\`, "*", "{", "}", "|", ";", "#", "=", "\n", "é"}
	random := rand.New(rand.NewPCG(1, 0))
	for range 500 {
		args := []string{"kubectl"}
		for range 1 + random.IntN(3) {
			word := ""
			for range 1 + random.IntN(6) {
				word += parts[random.IntN(len(parts))]
			}
			args = append(args, word)
		}
		script := shellescape.QuoteCommand(args)
		if strings.Contains(script, "\\\n") {
			continue // The parser joins such lines.
		}
		if got, _ := new(Reader).Read(script, strings.ToLower); len(got) != 1 || got[0].Problem != nil || !slices.Equal(got[0].Calls[0].Args, args) {
			t.Fatalf("%s gives %+v", script, got)
		}
	}
}

func TestWhatCannotBeKnownIsRefused(t *testing.T) {
	for _, script := range []string{
		"kubectl get $(id)", "kubectl get `id`", "A=$(id); kubectl get $A",
		"while true; do kubectl get cm; done", "for i in {1..99999999}; do a; done", "for i in {1..99}; do for j in {1..99}; do a; done; done", "a 'b",
	} {
		if got, _ := new(Reader).Read(script, strings.ToLower); len(got) != 1 || got[0].Problem == nil {
			t.Errorf("%s gives %+v", script, got)
		}
	}
}

func TestHolesAreFilledAndListed(t *testing.T) {
	got, guesses := new(Reader).Read("kubectl get pod <name> -n $HOME", func(hole string) string { return strings.Trim(hole, "<>$") })
	if len(got) != 1 || strings.Join(got[0].Calls[0].Args, " ") != "kubectl get pod name -n HOME" || len(guesses) != 2 {
		t.Errorf("got %+v and %v", got, guesses)
	}
}

func TestWhereACommandEnds(t *testing.T) {
	for text, want := range map[string]int{
		"a\nb": 1, "a \\\n b\nc": 2, "a '\nb'\nc": 2, "a <<EOF\nk: v\n\nEOF\nc": 4, "a |\nb\nc": 2, "for i in 1; do\na\ndone\nc": 3, "a 'b\nc": 1, "a <x>\nb": 1,
		"a \\\n -f - <<'E'\nk: v\nE\nb": 4,
	} {
		if got := Length(strings.Split(text, "\n")); got != want {
			t.Errorf("%q takes %d lines; want %d", text, got, want)
		}
	}
}
