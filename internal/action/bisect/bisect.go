// Package bisect finds where a verdict changes among the releases or the commits of a program.
package bisect

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/reports"
)

// Job is one search.
type Job struct {
	Selection       plan.Selection
	Axis, Good, Bad string
	// Out gets a folder of results for each release.
	Out string
	// RunOne runs a plan of one cell into a folder.
	RunOne func(p *plan.Plan, out string) (reports.Cell, error)
	// Note receives sentences on the plan, and Say each line of the answer.
	Note, Say func(string)
	// Answer is the sentence that names the release, once a search among releases has ended.
	Answer string

	// choose puts one release or commit into a selection.
	choose func(selection *plan.Selection, candidate string)
	runs   int
	// cell is the latest that was planned.
	cell reports.Cell
}

// Run reports whether it could name one release. An error that is not ErrCannotTell is a mistake in the input.
func (j *Job) Run(ctx context.Context) (exact bool, err error) {
	if at, err := j.buildIndex(); err != nil {
		return false, err
	} else if at >= 0 {
		return j.overCommits(ctx, at)
	}
	j.choose = func(selection *plan.Selection, release string) {
		selection.With = append(slices.Clone(selection.With), j.Axis+"="+release)
	}
	releases, good, err := j.releases(ctx)
	if err != nil {
		return false, err
	}
	found, err := j.search(ctx, "releases", releases, releases[0] == good.String())
	if err != nil {
		return false, err
	}
	j.conclude(found, releases[0], releases[len(releases)-1])
	return len(found.Undecided) == 0, nil
}

// search runs Search on releases or commits, oldest first.
func (j *Job) search(ctx context.Context, noun string, candidates []string, goodIsOldest bool) (Boundary, error) {
	j.Say(fmt.Sprintf("%d %s of %s, from %s to %s", len(candidates), noun, j.Axis, candidates[0], candidates[len(candidates)-1]))
	found, err := Search(candidates, func(candidate string) (reports.Outcome, error) { return j.try(ctx, candidate) })
	if err == nil && goodIsOldest != (found.Before == reports.Absent) {
		j.Say("--good and --bad were the wrong way round.")
	}
	return found, err
}

func (j *Job) releases(ctx context.Context) (releases []string, good version.Version, err error) {
	var ends []version.Version
	var p *plan.Plan
	for _, end := range []string{j.Good, j.Bad} {
		p, err = j.planFor(ctx, end)
		if err != nil {
			return nil, good, err
		}
		release, err := version.Parse(j.cell.Versions[j.Axis])
		if err != nil || release.Untagged() {
			return nil, good, fmt.Errorf("%s is no release of %s; name one, like 1.2.3", end, j.Axis)
		}
		ends = append(ends, release)
	}
	if ends[0] == ends[1] {
		return nil, good, fmt.Errorf("--good and --bad are both %s; name two releases", ends[0])
	}
	offered, err := p.Releases(ctx, j.Axis)
	if err != nil {
		return nil, good, fmt.Errorf("%w: %w", ErrCannotTell, err)
	}
	for _, note := range p.Notes {
		j.Note(note)
	}
	return Between(offered, ends[0], ends[1]), ends[0], nil
}

func (j *Job) planFor(ctx context.Context, release string) (*plan.Plan, error) {
	selection := j.Selection
	j.choose(&selection, release)
	p, err := plan.New(ctx, selection)
	if err != nil {
		return nil, err
	}
	j.cell, err = p.OnlyCell()
	if err == nil && j.cell.Versions[j.Axis] == "" {
		err = fmt.Errorf("%s does not use %s; its axes are %s", j.cell.Scenario, j.Axis, strings.Join(slices.Sorted(maps.Keys(j.cell.Versions)), ", "))
	}
	return p, err
}

func (j *Job) try(ctx context.Context, release string) (reports.Outcome, error) {
	var cell reports.Cell
	p, err := j.planFor(ctx, release)
	if _, unbuildable := errors.AsType[plan.LayoutError](err); unbuildable && j.runs > 0 {
		j.Say(fmt.Sprintf("%s %s: %s", j.Axis, release, err))
		return reports.Error, nil
	}
	if err == nil {
		cell, err = j.RunOne(p, filepath.Join(j.Out, release))
	}
	// Once a run has worked, the input was right.
	if err != nil && j.runs > 0 {
		return "", fmt.Errorf("%w: the search broke off at %s: %w", ErrCannotTell, release, err)
	}
	if err != nil {
		return "", err
	}
	j.runs++
	reason, _, _ := strings.Cut(cell.Reason, "\n")
	j.Say(fmt.Sprintf("run %d: %s %s: %s: %s", j.runs, j.Axis, release, outcome.Describe(cell), strings.TrimSuffix(reason, ":")))
	return cell.Outcome, nil
}

func (j *Job) conclude(found Boundary, oldest, newest string) {
	what := found.change() + " release"
	j.Answer = fmt.Sprintf("The %s on offer is %s %s, after %s. Both were confirmed, in %d runs.", what, j.Axis, found.First, found.Last, j.runs)
	if len(found.Undecided) > 0 {
		j.Answer = fmt.Sprintf("The %s is %s %s, or one that gave no verdict: %s.", what, j.Axis, found.First, strings.Join(found.Undecided, ", "))
	}
	for _, line := range []string{
		"", j.Answer, "If the verdict changes only once in this range:", "", "known:",
		j.knownLine(oldest, found.Last, found.Before), j.knownLine(found.First, newest, found.After),
	} {
		j.Say(line)
	}
}

func (j *Job) knownLine(from, to string, known reports.Outcome) string {
	variant := ""
	if j.cell.Variant != scenario.DefaultVariant {
		variant = "variant: " + j.cell.Variant + ", "
	}
	if from != to {
		from = ">=" + from + " <=" + to
	}
	return fmt.Sprintf("- {when: {%s%s: %q}, outcome: %s}", variant, j.Axis, from, known)
}
