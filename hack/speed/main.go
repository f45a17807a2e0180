// Command speed measures kuberepro side by side with other ways to the same answer. `make bench` runs it with no route out.
package main

import (
	"context"
	"embed"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	runtimelog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
	"github.com/kuberepro/kuberepro/internal/sys/process"
	"github.com/kuberepro/kuberepro/internal/sys/suggest"
	"github.com/kuberepro/kuberepro/reports"
)

// bench holds what the measures share.
type bench struct {
	// binary is kuberepro, and tools the folder of the programs that it is compared with.
	binary, tools string
	// release is a checkout of an earlier release, with its binary.
	release string
	dir     string
	rows    [][]string
}

func main() {
	var b bench
	flag.StringVar(&b.binary, "kuberepro", "bin/kuberepro", "the binary to measure")
	flag.StringVar(&b.tools, "tools", "bin", "the folder that holds kwokctl, kwok and chainsaw")
	flag.StringVar(&b.dir, "out", "out/bench", "the folder for the results of the runs")
	flag.StringVar(&b.release, "release", "bin/dbc2632", "a checkout of an earlier release, with its binary")
	only := flag.String("only", "memory,latency,start,copy,watch,release,matrix,bugs,probe", "the measures to take; chainsaw is a further one")
	flag.Parse()
	klog.SetLogger(logr.Discard())
	runtimelog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.measure(ctx, strings.Split(*only, ","))
	stop()
	fmt.Println("| measure | kuberepro | beside | result | target | met |\n|---|---|---|---|---|---|")
	for _, row := range b.rows {
		fmt.Println("|", strings.Join(row, " | "), "|")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func (b *bench) measure(ctx context.Context, names []string) (failures error) {
	measures := map[string]func(context.Context) error{
		"start": b.startUp, "chainsaw": b.chainsaw, "matrix": b.matrix, "bugs": b.bugs, "latency": b.latency, "memory": b.memory,
		"release": b.besideRelease, "watch": b.watch, "copy": b.fromCopy, "probe": b.probe,
	}
	for _, path := range []*string{&b.binary, &b.tools, &b.release, &b.dir} {
		*path, _ = filepath.Abs(*path) // At worst it stays as it is.
	}
	for _, name := range names {
		if measures[name] == nil {
			return suggest.Unknown("measure", name, slices.Collect(maps.Keys(measures)))
		}
		if err := os.MkdirAll(b.dir, 0o755); err != nil {
			return err
		}
		if err := measures[name](ctx); err != nil {
			log.Printf("%s: %v", name, err)
			failures = errors.Join(failures, errors.New(name+" was not measured"))
		}
	}
	return failures
}

func (b *bench) add(measure, own, other, result, target string, met bool) {
	row := []string{measure, own, other, result, target, map[bool]string{true: "yes", false: "no"}[met]}
	log.Println(strings.Join(row, "; "))
	b.rows = append(b.rows, row)
}

// rounds is how often a short measure is taken, for its median.
const rounds = 3

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

// compare adds a row whose target is the least ratio of the other's time to kuberepro's.
func (b *bench) compare(measure string, own time.Duration, rival string, other time.Duration, least float64) {
	ratio := other.Seconds() / own.Seconds()
	b.add(measure, fmt.Sprintf("%.3g s", own.Seconds()), fmt.Sprintf("%s %.1f s", rival, other.Seconds()),
		fmt.Sprintf("%.2f times as fast", ratio), fmt.Sprintf("%.2g", least), ratio >= least)
}

// run runs kuberepro, which has to end with every verdict as it is known.
func (b *bench) run(ctx context.Context, name string, args ...string) (results reports.Results, took time.Duration, err error) {
	start := time.Now()
	_, err = process.Output(ctx, "", nil, b.binary, append([]string{"run", "--profile=packages", "--out=" + filepath.Join(b.dir, name)}, args...)...)
	took = time.Since(start)
	if err != nil {
		return results, took, err
	}
	results, err = reports.Read(filepath.Join(b.dir, name))
	return results, took, err
}

func (b *bench) timelineOf(run string, cell reports.Cell) ([]*timeline.Event, error) {
	return timeline.Read(filepath.Join(b.dir, run, "cells", cell.ID, "timeline.jsonl"))
}

//go:embed cases
var cases embed.FS

// caseDir writes one of the cases out.
func (b *bench) caseDir(name string) (string, error) {
	dir := filepath.Join(b.dir, "cases", name)
	files, err := fs.Sub(cases, "cases/"+name)
	if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
		return "", err
	}
	return dir, os.CopyFS(dir, files)
}
