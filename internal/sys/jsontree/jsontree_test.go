package jsontree

import (
	"slices"
	"testing"
)

func TestAllYieldsEachValueWithItsKeyUntilTheLoopEnds(t *testing.T) {
	root := []any{"a", map[string]any{"z": "last", "list": []any{"b", 1, []any{"c"}, map[string]any{"inner": "d"}}}}
	want := []string{"root=a", "list=b", "list=c", "inner=d", "z=last"}
	for count := 1; count <= len(want); count++ {
		var got []string
		for key, text := range All[string]("root", root) {
			if got = append(got, key+"="+text); len(got) == count {
				break
			}
		}
		if !slices.Equal(got, want[:count]) {
			t.Errorf("got %q, want %q", got, want[:count])
		}
	}
}
