package triage

import (
	"context"
	"fmt"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/version"
)

// This file chooses releases for a report that names none.

const (
	// maxOlder is how many older releases are tried, and seriesApart how many minor versions lie between two of them.
	maxOlder    = 3
	seriesApart = 3
)

type series struct{ month, first string }

var (
	kubernetesSeries = []series{
		{"2020-12", "1.20.0"}, {"2021-04", "1.21.0"}, {"2021-08", "1.22.0"}, {"2021-12", "1.23.0"}, {"2022-05", "1.24.0"}, {"2022-08", "1.25.0"},
		{"2022-12", "1.26.0"}, {"2023-04", "1.27.0"}, {"2023-08", "1.28.0"}, {"2023-12", "1.29.0"}, {"2024-04", "1.30.0"}, {"2024-08", "1.31.0"},
		{"2024-12", "1.32.0"}, {"2025-04", "1.33.0"}, {"2025-08", "1.34.0"}, {"2025-12", "1.35.0"},
	}
	// released gives the month in which each minor version came out, oldest first.
	released = map[string][]series{"kubernetes": kubernetesSeries, "kubectl": kubernetesSeries, "helm": {
		{"2021-01", "3.5.0"}, {"2021-05", "3.6.0"}, {"2021-09", "3.7.0"}, {"2022-01", "3.8.0"}, {"2022-05", "3.9.0"}, {"2022-09", "3.10.0"},
		{"2023-01", "3.11.0"}, {"2023-05", "3.12.0"}, {"2023-09", "3.13.0"}, {"2024-01", "3.14.0"}, {"2024-05", "3.15.0"}, {"2024-09", "3.16.0"},
		{"2025-01", "3.17.0"}, {"2025-05", "3.18.0"}, {"2025-09", "3.19.0"}, {"2025-11", "4.0.0"},
	}}
)

// isNamed reports whether the report or the user gives a version of what the report is about.
func (c *chooser) isNamed() bool {
	return slices.ContainsFunc(c.draft.Subjects, func(axis string) bool { return c.draft.Versions[axis] != "" || !c.isFree(axis) })
}

// chooseByDate takes the newest minor version that came out before the month of the report.
func (c *chooser) chooseByDate(ctx context.Context) (sentences []string) {
	if c.isNamed() || c.draft.Date == "" {
		return nil
	}
	for _, axis := range c.draft.Subjects {
		before := slices.DeleteFunc(slices.Clone(released[axis]), func(s series) bool { return s.month >= c.draft.Date[:len(s.month)] })
		if len(before) == 0 {
			continue
		}
		if release, found := c.nearest(ctx, axis, version.MustParse(before[len(before)-1].first)); found {
			c.chosen[axis] = []string{release.String()}
			sentences = append(sentences, fmt.Sprintf("The report names no version. Its date is taken to be %s, so %s %s runs.", c.draft.Date, axis, release))
		}
	}
	return sentences
}

// goOlder moves the subjects some minor versions back from those that ran, and lists where to. It moves none unless the first can move.
func (c *chooser) goOlder(ctx context.Context, ran map[string]string) (moved []string) {
	if c.olderTried++; c.olderTried > maxOlder {
		return nil
	}
	for _, axis := range c.draft.Subjects {
		delete(c.chosen, axis) // They move together, so the old choice of one must not hold back another.
	}
	for _, axis := range c.draft.Subjects {
		running, err := version.Parse(ran[axis])
		if err != nil {
			break
		}
		release, found := c.first(ctx, axis, olderThan(running, c.releases(ctx, axis)))
		if !found {
			break
		}
		c.chosen[axis], moved = []string{release.String()}, append(moved, axis+" "+release.String())
	}
	return moved
}

// olderThan lists the releases that are far enough behind one, newest first.
func olderThan(running version.Version, releases []version.Version) []version.Version {
	older := slices.DeleteFunc(version.Stable(releases), func(release version.Version) bool {
		return release.Major() > running.Major() || release.Major() == running.Major() && release.Minor()+seriesApart > running.Minor()
	})
	slices.Reverse(older)
	return older
}
