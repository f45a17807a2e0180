package bisect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/artifacts/checkout"
	"github.com/kuberepro/kuberepro/internal/plan"
)

// shortHash is how much of a commit's hash is shown.
const shortHash = 12

// buildIndex returns the index of the --build whose commits are searched, or -1 for a search among releases.
func (j *Job) buildIndex() (int, error) {
	if j.Axis == "" && len(j.Selection.Build) == 1 {
		j.Axis, _, _ = strings.Cut(j.Selection.Build[0], "=")
	}
	if j.Axis == "" {
		return -1, errors.New("name what to search: --axis AXIS for its releases, or one --build AXIS=PATH for its commits")
	}
	return slices.IndexFunc(j.Selection.Build, func(build string) bool { return strings.HasPrefix(build, j.Axis+"=") }), nil
}

// overCommits builds each commit apart from the checkout, and steps over those that do not build.
func (j *Job) overCommits(ctx context.Context, at int) (exact bool, err error) {
	build := j.Selection.Build[at]
	from, err := checkout.Open(ctx, strings.TrimPrefix(build, j.Axis+"="))
	if err != nil {
		return false, fmt.Errorf("--build %s: %w", build, err)
	}
	line, goodIsNewer, err := from.Between(ctx, j.Good, j.Bad)
	if err != nil {
		return false, err
	}
	var hashes []string
	subjects := map[string]string{}
	for _, commit := range line {
		hashes = append(hashes, commit.Hash[:shortHash])
		subjects[commit.Hash[:shortHash]] = commit.Subject
	}
	j.choose = func(selection *plan.Selection, hash string) {
		selection.Build = slices.Clone(selection.Build)
		selection.Build[at] = build + "@" + hash
	}
	found, err := j.search(ctx, "commits", hashes, !goodIsNewer)
	if err != nil {
		return false, err
	}
	j.Say("")
	if len(found.Undecided) > 0 {
		j.Say(fmt.Sprintf("The %s commit is %s (%s), or one that gave no verdict: %s.", found.change(), found.First, subjects[found.First], strings.Join(found.Undecided, ", ")))
		return false, nil
	}
	j.Say(fmt.Sprintf("The %s commit is %s (%s). It and its parent were confirmed, in %d runs.", found.change(), found.First, subjects[found.First], j.runs))
	return true, nil
}
