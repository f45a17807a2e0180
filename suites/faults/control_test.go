package faults_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/onsi/ginkgo/v2"
	"github.com/onsi/gomega"

	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/plan"
	running "github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/reports"
)

// paired has a control that waits for a Namespace, and a variant that would be reproduced at once.
const paired = `
apiVersion: kuberepro/v1alpha1
kind: Scenario
name: paired
title: The variant is ready before its control has ended
values: {name: odd}
control: {values: {name: %s}}
steps:
- judge:
    within: %s
    healthy: "exists('Namespace', values.name)"
    symptoms: {odd: "values.name == 'odd' && exists('Namespace', 'default')"}
`

// What runPaired notes.
const (
	variantJudging = "the variant is judging"
	controlJudged  = "the control is judged"
	variantJudged  = "the variant is judged"
)

// runPaired returns the order of those events. The control is held until its variant has been judging for a while,
// so that the order does not depend on which cluster starts sooner.
func runPaired(ctx context.Context, scenario string, onJudging func()) (results reports.Results, order []string, folders []os.DirEntry) {
	var mu sync.Mutex
	note := func(event string) {
		mu.Lock()
		defer mu.Unlock()
		order = append(order, event)
	}
	held, release := context.WithTimeout(ctx, 3*time.Minute)
	defer release()

	out := ginkgo.GinkgoT().TempDir()
	planned, err := plan.New(ctx, plan.Selection{Scenarios: []string{folderWith(scenario)}, Profile: "packages"})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	runner, err := running.NewRunner(planned, running.Options{Out: out, Parallel: 2, Progress: func(event running.Event) {
		if event.Status == "judging" && !strings.Contains(event.Task, "control") {
			note(variantJudging)
			time.AfterFunc(3*time.Second, release)
			onJudging()
		}
	}})
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	ginkgo.DeferCleanup(runner.Close)
	runner.OnJudged = func(judged reports.Cell, _ cell.Judged) error {
		if judged.IsControl() {
			<-held.Done()
			note(controlJudged)
		} else {
			note(variantJudged)
		}
		return nil
	}
	gomega.Expect(runner.Run(ctx)).To(gomega.Succeed())

	folders, err = os.ReadDir(filepath.Join(out, "cells"))
	gomega.Expect(err).NotTo(gomega.HaveOccurred())
	gomega.Expect(children()).To(gomega.BeEmpty())
	return runner.Results(), order, folders
}

var _ = ginkgo.Describe("a variant that runs beside its control", func() {
	ginkgo.It("decides nothing until the control is healthy", func(ctx ginkgo.SpecContext) {
		results, order, _ := runPaired(ctx, fmt.Sprintf(paired, "default", "1m"), func() {})
		gomega.Expect(order).To(gomega.Equal([]string{variantJudging, controlJudged, variantJudged}))
		gomega.Expect(results.Cells[1].Outcome).To(gomega.Equal(reports.Reproduced), results.Cells[1].Reason)
	})

	ginkgo.It("is called off when the control is not", func(ctx ginkgo.SpecContext) {
		results, order, folders := runPaired(ctx, fmt.Sprintf(paired, "never", "2s"), func() {})
		gomega.Expect(strings.Join(order, ", ")).To(gomega.HavePrefix(variantJudging + ", " + controlJudged))
		gomega.Expect(results.Cells[1].Outcome).To(gomega.Equal(reports.Inconclusive))
		gomega.Expect(results.Cells[1].Reason).To(gomega.HavePrefix("not judged, because its control ended as inconclusive"))
		gomega.Expect(folders).To(gomega.HaveLen(1))
	})

	ginkgo.It("stays pending when the run is interrupted", func(ctx ginkgo.SpecContext) {
		interruptible, interrupt := context.WithCancel(ctx)
		defer interrupt()
		results, _, folders := runPaired(interruptible, fmt.Sprintf(paired, "never", "10m"), interrupt)
		gomega.Expect(results.Cells).To(gomega.HaveLen(1))
		gomega.Expect(results.Pending).To(gomega.HaveLen(1))
		gomega.Expect(folders).To(gomega.HaveLen(1))
	})
})
