// Package capture takes a misbehaving object of a live cluster to a scenario, a verdict and a bundle. It only reads that cluster.
package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/action/importer"
	"github.com/kuberepro/kuberepro/internal/action/trust"
	"github.com/kuberepro/kuberepro/internal/cell"
	"github.com/kuberepro/kuberepro/internal/cell/observe"
	"github.com/kuberepro/kuberepro/internal/evidence/outdir"
	"github.com/kuberepro/kuberepro/internal/model/outcome"
	"github.com/kuberepro/kuberepro/internal/plan"
	"github.com/kuberepro/kuberepro/internal/plan/library"
	"github.com/kuberepro/kuberepro/internal/publish/bundle"
	"github.com/kuberepro/kuberepro/internal/run"
	"github.com/kuberepro/kuberepro/internal/sys/interrupt"
	"github.com/kuberepro/kuberepro/internal/sys/pairs"
	"github.com/kuberepro/kuberepro/internal/sys/scratch"
	"github.com/kuberepro/kuberepro/reports"
)

// What capture adds to a folder of results.
const scenarioFolder, bundleFile = "scenario", "bundle.zip"

// Job is one capture.
type Job struct {
	Config    *rest.Config
	Namespace string
	// Target is KIND/NAME, or empty to look for what is wrong.
	Target, Out string
	// Selection and Programs, which are files of definitions, go before what the cluster runs.
	Selection plan.Selection
	Programs  []string
	// Watch is how long the namespace is watched, and Budget how long further trials are started.
	Watch, Budget time.Duration
	MaxRequests   int
	Gate          *trust.Gate
	// Choose asks for one of so many findings, from 1, and returns 0 for none. Confirm asks whether to go on. Both are nil with no terminal.
	Choose  func(count int) int
	Confirm func() bool
	// RunPlan runs a plan into a folder, Progress follows downloads and builds, and Say receives each line of the answer.
	RunPlan  func(p *plan.Plan, out string) (reports.Results, error)
	Progress func(run.Event)
	Say      func(string)

	Result Result
}

// Result is what a capture found, as far as it got. It is what --format json prints.
type Result struct {
	Namespace string `json:"namespace"`
	// Found has each topmost owner with which something is wrong, and Captured names the one that was taken.
	Found    []Finding `json:"found"`
	Captured string    `json:"captured,omitempty"`
	// Included lists the objects that were taken, before any was cut.
	Included []string `json:"included,omitempty"`
	// Unread says what could not be read, and NoDefinition names the API groups and webhooks that no known program serves.
	Unread       []string `json:"unread,omitempty"`
	NoDefinition []string `json:"noDefinition,omitempty"`
	// LiveVersions are those of the live cluster, and Versions those that ran.
	LiveVersions map[string]string `json:"liveVersions,omitempty"`
	Versions     map[string]string `json:"versions,omitempty"`
	Title        string            `json:"title,omitempty"`
	Trigger      string            `json:"trigger,omitempty"`
	Outcome      reports.Outcome   `json:"outcome,omitempty"`
	Reason       string            `json:"reason,omitempty"`
	Scenario     string            `json:"scenario,omitempty"`
	Bundle       string            `json:"bundle,omitempty"`
}

// Finding is what is wrong with one owner.
type Finding struct {
	// Object is KIND/NAME, as capture takes it.
	Object  string `json:"object"`
	Symptom string `json:"symptom"`
	Seen    string `json:"seen"`
}

// Run leaves what it finds in Result. Its outcome is empty if there was nothing to run.
func (j *Job) Run(ctx context.Context) error {
	j.Result = Result{Namespace: j.Namespace, Found: []Finding{}}
	// The flags are checked before the cluster is asked anything.
	given, err := plan.Bare(ctx, j.Selection, "capture", "capture", j.Programs)
	if err == nil {
		_, err = given.OnlyCell()
	}
	if err != nil {
		return plan.BadInput(err)
	}
	taken, err := j.read(ctx, given)
	if err != nil || taken == nil {
		return err
	}
	j.Say("It will include these, with made-up values in Secrets:")
	for _, name := range j.Result.Included {
		j.Say("- " + name)
	}
	if j.Confirm != nil && !j.Confirm() {
		return errors.New("nothing was written; answer y, or give --yes")
	}
	defer interrupt.Hold()()
	if err := j.prepareOut(); err != nil {
		return plan.BadInput(err)
	}
	return j.runDraft(ctx, taken)
}

// runDraft looks for the trigger, gets the verdict, and packs it.
func (j *Job) runDraft(ctx context.Context, t *taken) error {
	if err := j.search(ctx, &t.draft, t.selection); ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		j.Say("The search for a trigger broke off: " + err.Error())
	}
	if t.trigger != nil {
		t.triggerText = t.describe(*t.trigger)
	}
	ran, err := j.reproduce(ctx, t.draft, t.selection)
	// What the trials suggested may not hold on clean clusters.
	if err == nil && ran.Outcome != reports.Reproduced && ran.RealNode == "" && t.uncut != nil {
		j.Say("That is " + outcome.Describe(ran) + ", so it runs again with nothing cut and no control.")
		t.objects, t.trigger, t.triggerText = t.uncut, nil, ""
		ran, err = j.reproduce(ctx, t.draft, t.selection)
	}
	if err != nil {
		return err
	}
	return j.pack(ctx, t.draft, ran)
}

// prepareOut checks the folder, and moves aside what an earlier capture left there.
func (j *Job) prepareOut() error {
	earlier, err := outdir.MakeRoom(j.Out, scenarioFolder, bundleFile)
	if earlier != "" {
		j.Say("The scenario and the bundle that were there are now in " + earlier + ".")
	}
	return err
}

// plan saves a draft in a folder, and plans it. A cell that lacks consent is skipped.
func (j *Job) plan(ctx context.Context, d draft, selection plan.Selection, dir string) (*plan.Plan, error) {
	if err := importer.Save(dir, d.files()); err != nil {
		return nil, err
	}
	selection.Scenarios = []string{dir + "/"}
	p, err := plan.New(ctx, selection)
	if err == nil {
		j.Gate.Admit(p)
	}
	return p, err
}

// search runs the trials, which change the draft.
func (j *Job) search(ctx context.Context, d *draft, selection plan.Selection) (err error) {
	folder, err := scratch.New()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, folder.Remove()) }()
	p, err := j.plan(ctx, *d, selection, filepath.Join(folder.Path, scenarioFolder))
	if err != nil || p.Cells[0].Skip != "" || d.symptom == hidden {
		return err
	}
	spec, err := run.Prepare(ctx, p.Environment, p.Cells[0], j.Progress)
	if err != nil {
		return err
	}
	j.Say("Looking for the trigger on a clean cluster, by leaving out one thing at a time.")
	began := time.Now()
	spec.Report = func(string) {}
	clean, err := cell.Open(ctx, spec)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, clean.Close()) }()
	l := &lab{Cluster: clean, draft: d, observer: observe.New(clean.Recorder(), clean.Stack(), func(map[string]any) {}), say: j.Say}
	if err := l.observer.Use(ctx, spec.Script); err != nil {
		return err
	}
	return l.search(ctx, began, j.Budget)
}

// reproduce writes the scenario, and runs it on clean clusters.
func (j *Job) reproduce(ctx context.Context, d draft, selection plan.Selection) (reports.Cell, error) {
	j.Result.Scenario = filepath.Join(j.Out, scenarioFolder)
	if err := os.RemoveAll(j.Result.Scenario); err != nil {
		return reports.Cell{}, err
	}
	p, err := j.plan(ctx, d, selection, j.Result.Scenario)
	if err != nil {
		return reports.Cell{}, err
	}
	results, err := j.RunPlan(p, j.Out)
	if at := slices.IndexFunc(results.Cells, func(cell reports.Cell) bool { return !cell.IsControl() }); at >= 0 && err == nil {
		return results.Cells[at], nil
	}
	return reports.Cell{}, cmp.Or(err, errors.New("the scenario did not run"))
}

// pack writes the bundle. If the symptom did not show, it holds the status of the live objects instead.
func (j *Job) pack(ctx context.Context, d draft, ran reports.Cell) error {
	r := &j.Result
	r.Title, r.Trigger, r.Outcome, r.Reason, r.Versions = d.clean(d.title()), d.triggerText, ran.Outcome, ran.Reason, ran.Versions
	summary := []string{fmt.Sprintf("This was captured from a live cluster with %s, where %s.", listVersions(r.LiveVersions), d.clean(d.sentence))}
	if d.symptom == hidden {
		summary[0] = fmt.Sprintf("This was captured from a live cluster with %s, where a watch saw nothing wrong with %s.", listVersions(r.LiveVersions), d.clean(d.owner.String()))
	}
	options := bundle.Options{Lint: library.Mistakes}
	switch {
	case ran.Outcome != reports.Reproduced && ran.RealNode != "" && !ran.Moved():
		summary = append(summary, "There is no verdict on a clean cluster: that needs a real node, and there was none.")
		if d.trigger != nil {
			summary[1] += " On the simulated node it showed only with " + d.triggerText + "."
		}
		options.Seen = statuses(d)
	case ran.Outcome != reports.Reproduced:
		summary = append(summary, "It did not reproduce on a clean cluster, so this shows only what was seen.")
		options.Seen = statuses(d)
	case d.trigger != nil:
		summary = append(summary, "It reproduces on a clean cluster. The trigger is "+d.triggerText+": without that, the symptom does not show.")
	default:
		summary = append(summary, "It reproduces on a clean cluster. No one thing was found without which the symptom does not show.")
	}
	for line := range strings.Lines(fmt.Sprintf("%s on %s: %s", outcome.Describe(ran), listVersions(ran.Versions), ran.Reason)) {
		j.Say(line)
	}
	j.Say(summary[1])
	options.Summary = strings.Join(summary, " ")
	results, err := bundle.Read(j.Out)
	if err != nil {
		return err
	}
	file := filepath.Join(j.Out, bundleFile)
	record, err := bundle.Write(ctx, file, results, options)
	if err != nil {
		return err
	}
	r.Bundle = file
	j.Say(fmt.Sprintf("Wrote %s and %s. No rule finds every secret, so look through the bundle before you post it.", r.Scenario, file))
	for _, caution := range slices.Concat(record.MayNotReplay, record.Cautions) {
		j.Say("Check: " + caution)
	}
	return nil
}

// statuses returns the names and the statuses of the live objects in which a problem showed, as YAML.
func statuses(d draft) []byte {
	seen := map[string]any{}
	for _, o := range append([]object{d.owner}, d.subjects...) {
		seen[d.clean(o.String())] = mapTexts("", o.Object["status"], func(_, text string) string { return d.clean(text) })
	}
	encoded, _ := yaml.Marshal(seen) // It was made from JSON.
	return encoded
}

func listVersions(versions map[string]string) string {
	return strings.Join(pairs.Format("%s %s", versions), ", ")
}
