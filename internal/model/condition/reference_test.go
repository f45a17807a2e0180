package condition

import (
	"flag"
	"os"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the list in docs/functions.md")

func TestTheReferenceIsCurrent(t *testing.T) {
	const path, start, end = "../../../docs/functions.md", "functions.go. -->\n", "<!-- End of"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	before, _, _ := strings.Cut(string(page), start)
	_, after, _ := strings.Cut(string(page), end)
	want := before + start + "\n" + Reference() + "\n" + end + after
	if *update {
		err = os.WriteFile(path, []byte(want), 0o644)
	} else if string(page) != want {
		t.Error("docs/functions.md is out of date; run this test with -update")
	}
	if err != nil {
		t.Fatal(err)
	}
}
