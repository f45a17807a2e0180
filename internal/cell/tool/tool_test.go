package tool

import (
	"slices"
	"testing"
)

func TestWarningsAreFoundInEachFormThatAToolWrites(t *testing.T) {
	const stderr = `Warning: from the server
WARNING: This chart is deprecated
level=WARN msg="this chart is deprecated"
level=WARN msg="cannot find \"a\"" name=web error="not found"
level=WARN msg=stale
level=INFO msg="all is well"
Error: no warning: here
`
	want := []string{"from the server", "This chart is deprecated", "this chart is deprecated", `cannot find "a" name=web error="not found"`, "stale"}
	if got := withOwnWarnings([]string{"from the server"}, stderr); !slices.Equal(got, want) {
		t.Errorf("got %q; want %q", got, want)
	}
}
