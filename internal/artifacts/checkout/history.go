package checkout

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Commit is one in a checkout's history.
type Commit struct{ Hash, Subject string }

// Between lists two commits and a line of those between them, oldest first. It follows first parents as far as it can,
// so a branch that was merged counts as its merge. reversed is set if the second is the older.
func (c *Checkout) Between(ctx context.Context, a, b string) (line []Commit, reversed bool, err error) {
	older, badFirst := c.resolve(ctx, a)
	newer, badSecond := c.resolve(ctx, b)
	if err := errors.Join(badFirst, badSecond); err != nil {
		return nil, false, err
	}
	base, _ := c.git(ctx, nil, "merge-base", older, newer) // There may be none.
	switch {
	case older == newer:
		return nil, false, fmt.Errorf("%s and %s are the same commit; name two", a, b)
	case base == newer:
		older, newer, reversed = newer, older, true
	case base != older:
		return nil, false, fmt.Errorf("neither of %s and %s descends from the other; try their merge base in place of one", a, b)
	}
	const format = "--format=%H%x00%P%x00%s"
	between, badRange := c.git(ctx, nil, "log", "--no-show-signature", format, "--ancestry-path", older+".."+newer)
	first, badEnd := c.git(ctx, nil, "log", "--no-show-signature", format, "-1", older)
	parents := map[string][]string{}
	subjects := map[string]string{}
	for entry := range strings.Lines(between + "\n" + first) {
		if fields := strings.SplitN(strings.TrimSpace(entry), "\x00", 3); len(fields) == 3 {
			parents[fields[0]] = strings.Fields(fields[1])
			subjects[fields[0]] = fields[2]
		}
	}
	for hash := newer; ; {
		line = slices.Insert(line, 0, Commit{hash, subjects[hash]})
		next := slices.IndexFunc(parents[hash], func(parent string) bool { return parents[parent] != nil })
		if next < 0 {
			return line, reversed, errors.Join(badRange, badEnd)
		}
		hash = parents[hash][next]
	}
}
