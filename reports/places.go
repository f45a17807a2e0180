package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/version"
)

// mostListed is how many versions, or choices of them, an answer spells out. The matrix has them all.
const mostListed = 6

// place maps each axis to its label, such as "terraform 1.5.7".
type place map[string]string

// key identifies a place, apart from the axes that are given.
func (p place) key(without ...string) string {
	return p.text(slices.DeleteFunc(slices.Sorted(maps.Keys(p)), func(axis string) bool { return slices.Contains(without, axis) }))
}

func (p place) text(axes []string) string {
	var labels []string
	for _, axis := range axes {
		if p[axis] != "" {
			labels = append(labels, p[axis])
		}
	}
	return joinLabels(labels)
}

func joinLabels(labels []string) string {
	if len(labels) < 2 {
		return strings.Join(labels, "")
	}
	return labels[0] + " with " + strings.Join(labels[1:], " and ")
}

func placesOf(cells []variantCell, without ...string) map[string]bool {
	places := map[string]bool{}
	for _, t := range cells {
		places[t.place.key(without...)] = true
	}
	return places
}

// onePerValue returns one cell for each value of an axis, the oldest version first.
func onePerValue(cells []variantCell, axis string) (each []variantCell) {
	for _, alike := range groupBy(cells, func(t variantCell) string { return t.place[axis] }) {
		each = append(each, alike[0])
	}
	slices.SortStableFunc(each, func(a, b variantCell) int { return version.Compare(a.release(axis), b.release(axis)) })
	return each
}

// release is the zero version on an axis that has none.
func (t variantCell) release(axis string) version.Version {
	release, _ := version.Parse(t.Versions[axis])
	return release
}

// axesOf returns the axes that differ between the cells, and all the axes that differ or have a version.
func axesOf(cells []variantCell) (varying, all []string) {
	versioned := map[string]bool{}
	for _, t := range cells {
		for axis := range t.place {
			versioned[axis] = t.Versions[axis] != ""
		}
	}
	for _, axis := range slices.Sorted(maps.Keys(versioned)) {
		varies := slices.ContainsFunc(cells, func(t variantCell) bool { return t.place[axis] != cells[0].place[axis] })
		if varies {
			varying = append(varying, axis)
		}
		if varies || versioned[axis] {
			all = append(all, axis)
		}
	}
	if len(all) == 0 {
		all = []string{"backend"}
	}
	if len(varying) == 0 {
		varying = all
	}
	return varying, all
}

// describe says on which versions the cells ran. It lists each axis separately only if every combination of their values is in the set.
func describe(cells []variantCell, axes []string) string {
	if len(cells) == 0 {
		return ""
	}
	var places, lists []string
	for _, alike := range groupBy(cells, func(t variantCell) string { return t.place.text(axes) }) {
		places = append(places, alike[0].place.text(axes))
	}
	combinations, gaps := 1, false
	for _, axis := range axes {
		each := onePerValue(cells, axis)
		combinations *= len(each)
		lists = append(lists, valuesOf(each, axis))
		gaps = gaps || slices.ContainsFunc(each, func(t variantCell) bool { return t.place[axis] == "" })
	}
	switch {
	case combinations == len(places) && !gaps:
		return joinLabels(lists)
	case len(places) > mostListed:
		places = append(places[:mostListed-1], fmt.Sprintf("and %d more in the matrix", len(places)-mostListed+1))
	}
	return strings.Join(places, "; ")
}

func valuesOf(each []variantCell, axis string) string {
	values := make([]string, len(each))
	for i, t := range each {
		values[i] = strings.TrimPrefix(t.place[axis], axis+" ")
	}
	name := strings.TrimSuffix(each[0].place[axis], values[0])
	if len(values) > mostListed {
		return fmt.Sprintf("%d versions of %sfrom %s to %s", len(values), name, values[0], values[len(values)-1])
	}
	return name + strings.Join(values, ", ")
}

// split sorts verdicts into those that show the bug and those at places where no attempt showed it.
func split(cells []variantCell) (has, free []variantCell) {
	has = filter(cells, func(t variantCell) bool { return t.Outcome == Reproduced })
	bugAt := placesOf(has)
	return has, filter(cells, func(t variantCell) bool { return !bugAt[t.place.key()] })
}

// division says where one variant has the bug, which is the first later version without it, and where else it is absent.
type division struct{ has, first, free string }

func divide(cells []variantCell, axes []string) division {
	has, free := split(cells)
	for _, axis := range axes {
		last, first, found := boundary(has, free, axis)
		if !found {
			continue
		}
		words := first.place[axis]
		if !follows(last.release(axis), first.release(axis)) {
			words += ", with nothing measured between " + last.Versions[axis] + " and " + first.Versions[axis]
		}
		others := slices.DeleteFunc(free, func(t variantCell) bool { return t.place[axis] == first.place[axis] })
		return division{describe(has, []string{axis}), words, describe(others, []string{axis})}
	}
	return division{has: describe(has, axes), free: describe(free, axes)}
}

// boundary finds the last version with the bug and the next one without. There is none unless that axis alone
// accounts for every verdict, its versions can be put in order, and the bug went when nothing else changed.
func boundary(has, free []variantCell, axis string) (last, first variantCell, found bool) {
	bad, good := onePerValue(has, axis), onePerValue(free, axis)
	both := slices.Concat(bad, good)
	unordered := func(t variantCell) bool { return !t.release(axis).Exact() || t.release(axis).Untagged() }
	if len(bad) == 0 || len(onePerValue(both, axis)) < len(both) || slices.ContainsFunc(both, unordered) {
		return last, first, false
	}
	last = bad[len(bad)-1]
	at := slices.IndexFunc(good, func(t variantCell) bool { return version.Compare(t.release(axis), last.release(axis)) > 0 })
	if at < 0 {
		return last, first, false
	}
	first = good[at]
	otherwise := placesOf(has, axis)
	return last, first, slices.ContainsFunc(free, func(t variantCell) bool { return t.place[axis] == first.place[axis] && otherwise[t.place.key(axis)] })
}

// follows reports whether no release can lie between two.
func follows(a, b version.Version) bool {
	return b.String() == fmt.Sprintf("%d.%d.%d", a.Major(), a.Minor(), a.Patch()+1) && !strings.Contains(a.String(), "-")
}
