package main

import (
	"testing"
	"time"
)

func TestARatioMeetsItsTargetOnlyFromThereOn(t *testing.T) {
	for other, want := range map[time.Duration]string{1999 * time.Millisecond: "no", 2 * time.Second: "yes"} {
		var b bench
		b.compare("a verdict", time.Second, "another", other, 2)
		if row := b.rows[0]; row[len(row)-1] != want {
			t.Errorf("beside %s: %q; want %s", other, row, want)
		}
	}
}
