package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/reports"
)

// This file compares kuberepro with an earlier release, on that release's own scenarios.

// asReleased runs the release's binary in place of the present one.
func (b *bench) asReleased() *bench {
	return &bench{binary: filepath.Join(b.release, "kuberepro"), dir: b.dir}
}

// besideRelease takes one verdict of each bug, which mostly waits, and then all their cells, which keep the processors busy.
func (b *bench) besideRelease(ctx context.Context) error {
	var scenarios []string
	for _, bug := range threeBugs {
		dir := filepath.Join(b.release, "scenarios", bug.scenario)
		scenarios = append(scenarios, dir)
		if err := b.race(ctx, "one verdict: "+bug.scenario, rounds, append(bug.flags(), dir)); err != nil {
			return err
		}
	}
	return b.race(ctx, "every cell of the three bugs", 1, scenarios)
}

func (b *bench) race(ctx context.Context, measure string, rounds int, args []string) error {
	own, released := make([]time.Duration, rounds), make([]time.Duration, rounds)
	for i := range rounds {
		var err error
		if _, own[i], err = b.run(ctx, "present", args...); err != nil {
			return err
		}
		if _, released[i], err = b.asReleased().run(ctx, "released", args...); err != nil {
			return err
		}
	}
	b.compare(measure, median(own), filepath.Base(b.release), median(released), 1)
	return nil
}

// probe counts the trials that each binary gets through in the same budget.
func (b *bench) probe(ctx context.Context) error {
	dir, err := b.caseDir("probe")
	if err != nil {
		return err
	}
	var counts [2]int
	for i, binary := range []string{b.binary, b.asReleased().binary} {
		out := filepath.Join(b.dir, fmt.Sprint("probe-", i))
		// Its exit code says what it found, and its record what it tried.
		_, failure := process.Output(ctx, dir, nil, binary, "probe", "jobset.yaml", "--profile=packages", "--with=jobset=0.12.0", "--budget=3m", "--out="+out)
		var record struct {
			Tried []struct{ Excuse, Failure string }
		}
		content, err := os.ReadFile(filepath.Join(out, "probe.json"))
		if err := errors.Join(err, json.Unmarshal(content, &record)); err != nil {
			return errors.Join(failure, err)
		}
		for _, trial := range record.Tried {
			if trial.Excuse+trial.Failure == "" {
				counts[i]++
			}
		}
	}
	ratio := float64(counts[0]) / float64(counts[1])
	b.add("trials of probe that end in 3 minutes", fmt.Sprint(counts[0]), fmt.Sprint(filepath.Base(b.release), " ", counts[1]), fmt.Sprintf("%.2f times as many", ratio), "2", ratio >= 2)
	return nil
}

// watch takes a scenario that installs nothing, on which a new command is at its fastest.
func (b *bench) watch(ctx context.Context) error {
	const name = "job-suspended-zero"
	dir := filepath.Join(b.dir, "cases", name)
	if err := errors.Join(os.RemoveAll(dir), os.CopyFS(dir, os.DirFS(filepath.Join(b.release, "scenarios", name)))); err != nil {
		return err
	}
	began := time.Now()
	if _, _, err := b.asReleased().run(ctx, "watch-as-released", dir); err != nil {
		return err
	}
	released, err := b.untilFirstStep("watch-as-released", began)
	if err != nil {
		return err
	}
	saved, err := b.saveUnderWatch(ctx, dir)
	if err != nil {
		return err
	}
	own, err := b.untilFirstStep("watch", saved)
	if err == nil {
		b.compare("from a save to the first step", own, "a new command of "+filepath.Base(b.release)+",", released, 10)
	}
	return err
}

// saveUnderWatch changes a scenario once clusters are ready, and ends the watch after the second run.
func (b *bench) saveUnderWatch(ctx context.Context, dir string) (saved time.Time, _ error) {
	command := exec.CommandContext(ctx, b.binary, "run", dir, "--watch", "--profile=packages", "--out="+filepath.Join(b.dir, "watch"))
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return saved, err
	}
	lines := bufio.NewScanner(output)
	await := func(text string) error {
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return nil
			}
		}
		return errors.New("the watch ended before it said " + text)
	}
	file := filepath.Join(dir, "scenario.yaml")
	content, err := os.ReadFile(file)
	err = errors.Join(err, await("that are ready"))
	saved = time.Now()
	err = errors.Join(err, os.WriteFile(file, append(content, "# Changed.\n"...), 0o644), await(": still "), command.Process.Signal(os.Interrupt))
	_, _ = io.Copy(io.Discard, output)
	_ = command.Wait() // It was interrupted.
	return saved, err
}

func (b *bench) untilFirstStep(run string, since time.Time) (time.Duration, error) {
	results, err := reports.Read(filepath.Join(b.dir, run))
	var waits []time.Duration
	for _, cell := range results.Cells {
		events, failure := b.timelineOf(run, cell)
		err = errors.Join(err, failure)
		if steps, _ := timeline.Scenario(events); len(steps) > 0 && steps[0].Time.After(since) {
			waits = append(waits, steps[0].Time.Sub(since))
		}
	}
	if len(waits) == 0 {
		return 0, errors.Join(err, errors.New("no cell has taken a step"))
	}
	return slices.Min(waits), err
}
