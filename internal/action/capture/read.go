package capture

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/kuberepro/kuberepro/clusters"
	"github.com/kuberepro/kuberepro/clusters/existing"
	"github.com/kuberepro/kuberepro/internal/action/shrink"
	"github.com/kuberepro/kuberepro/internal/evidence/redact"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/plan"
)

// This file lists the steps that read the live cluster.

// maxNamed bounds how many of the resources that could not be read are named in one sentence.
const maxNamed = 5

// taken is all that has been read for one problem.
type taken struct {
	draft
	selection plan.Selection
	labels    map[string]string
	webhooks  []webhook
}

// read watches the namespace, chooses a problem, and gathers what it needs. It returns nil if there is none to take.
// given is the plan of the programs that the user has named.
func (j *Job) read(ctx context.Context, given *plan.Plan) (*taken, error) {
	live, err := connect(j.Config, j.MaxRequests)
	if err != nil {
		return nil, plan.BadInput(err)
	}
	defer j.reportUnread(live)
	j.Say(fmt.Sprintf("Watching the namespace %s of %s for %s.", j.Namespace, j.Config.Host, j.Watch))
	recorded, err := live.record(ctx, j.Namespace, j.Watch)
	if err != nil {
		return nil, plan.BadInput(err)
	}
	secrets, _ := redact.New() // Only a pattern can fail.
	addSecrets(secrets, slices.Concat(slices.Collect(maps.Values(recorded.first)), slices.Collect(maps.Values(recorded.last))))
	p, err := j.choose(recorded, secrets.Clean)
	if p == nil {
		return nil, err
	}
	j.Result.Captured = secrets.Clean(p.owner.resource.plural() + "/" + p.owner.GetName())
	t := &taken{draft: draft{problem: p, clean: secrets.Clean}, selection: j.Selection}
	namespace, err := live.typed.CoreV1().Namespaces().Get(ctx, j.Namespace, metav1.GetOptions{})
	if !live.noteUnread("the labels of the namespace", err) {
		t.labels = namespace.Labels
	}
	c := &collector{cluster: live, problem: p, recording: recorded, catalog: given.Cells[0].Source.Programs}
	c.collect(ctx)
	c.collectPolicies(ctx, t.labels)
	addSecrets(secrets, c.needed)
	learnSecrets(secrets, append(slices.Clip(c.needed), p.owner))
	t.webhooks, t.addOns = c.webhooks(ctx, t.labels), c.addOns
	j.takeObjects(t, c)
	j.takePrograms(t, c, given.Cells[0].Source)
	if err := j.takeVersions(ctx, t, c, given.Environment); err != nil {
		return nil, plan.BadInput(err)
	}
	if len(live.unread) > 0 {
		t.gaps = append(t.gaps, "without what could not be read in the live cluster")
	}
	return t, nil
}

func (j *Job) reportUnread(live *cluster) {
	for _, reason := range slices.Sorted(maps.Keys(live.unread)) {
		names := slices.Sorted(slices.Values(live.unread[reason]))
		for _, name := range names {
			j.Result.Unread = append(j.Result.Unread, name+": "+reason)
		}
		if len(names) > maxNamed {
			names = append(names[:maxNamed], fmt.Sprint(len(names)-maxNamed, " more"))
		}
		j.Say(fmt.Sprintf("Could not read %s: %s.", english.WordSeries(names, "and"), reason))
	}
}

// choose lists the problems, and returns that of the target, the only one, the user's choice, or nil.
func (j *Job) choose(recorded *recording, clean func(string) string) (*problem, error) {
	found := recorded.problems()
	if j.Target != "" {
		p, err := recorded.named(j.Target, found)
		if err != nil {
			return nil, plan.BadInput(err)
		} else if p.symptom == hidden {
			j.Say(clean("Found nothing wrong with " + p.owner.String() + ". A watch cannot see a panic or a write to no effect, so a clean cluster is checked for those."))
			return p, nil
		}
		found = []*problem{p}
	}
	for i, p := range found {
		finding := Finding{clean(p.owner.resource.plural() + "/" + p.owner.GetName()), p.symptom, clean(p.sentence)}
		j.Result.Found = append(j.Result.Found, finding)
		j.Say(fmt.Sprintf("%d. %s: %s", i+1, finding.Object, finding.Seen))
	}
	choice := min(len(found), 1)
	if len(found) > 1 {
		if j.Choose == nil {
			return nil, errors.New("several things are wrong; name one, as in `capture " + j.Result.Found[0].Object + "`")
		}
		choice = j.Choose(len(found))
	} else if len(found) == 0 {
		j.Say(fmt.Sprintf("Found nothing among %s that loops, keeps changing, crashes or is not ready. Name an object as KIND/NAME, or give a longer --watch.", english.Plural(len(recorded.last), "object", "")))
	}
	return append([]*problem{nil}, found...)[choice], nil
}

func newNamespace(name string, labels map[string]string) *unstructured.Unstructured {
	namespace := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace"}}
	namespace.SetName(name)
	if len(labels) > 0 {
		namespace.SetLabels(labels)
	}
	return namespace
}

// takeObjects makes the manifests, for the namespace of a cell.
func (j *Job) takeObjects(t *taken, c *collector) {
	labels := maps.Clone(t.labels)
	maps.DeleteFunc(labels, func(key, _ string) bool { return key == corev1.LabelMetadataName || key == clusters.OwnerLabel })
	var manifests []*unstructured.Unstructured
	if len(labels) > 0 {
		manifests = append(manifests, newNamespace(j.Namespace, labels))
	}
	namespaces := map[string]bool{"": true, j.Namespace: true, scenario.Namespace: true}
	for _, o := range append(c.needed, c.owner) {
		if !namespaces[o.GetNamespace()] {
			namespaces[o.GetNamespace()], manifests = true, append(manifests, newNamespace(o.GetNamespace(), nil))
		}
		written := manifest(o, c.controllers)
		if o.resource.plural() == "storageclasses.storage.k8s.io" {
			written.Object["provisioner"] = "kuberepro/simulated"
			t.standIns = append(t.standIns, "simulated volumes for the "+o.String())
		}
		manifests = append(manifests, written)
	}
	for _, o := range manifests {
		o = rewrite(o, func(_, text string) string { return t.clean(text) })
		j.Result.Included = append(j.Result.Included, o.GetKind()+" "+path.Join(o.GetNamespace(), o.GetName()))
		t.objects = append(t.objects, moved(o, j.Namespace, scenario.Namespace))
	}
}

// takePrograms chooses the operators: those that the user has named, and those that touch the objects.
func (j *Job) takePrograms(t *taken, c *collector, given *scenario.Scenario) {
	named := given.Programs.Among(given.Axes(), program.Operator)
	t.operators = slices.Compact(slices.Sorted(slices.Values(slices.Concat(named, c.operators(t.webhooks)))))
	t.definitions, j.Gate.Own = given.Files(), named
	for _, file := range j.Programs {
		t.programs = append(t.programs, "programs/"+filepath.Base(file))
	}
	var unknown []string
	for _, hook := range t.webhooks {
		if hook.operator == "" {
			unknown = append(unknown, "the webhook "+hook.name)
		}
	}
	// An operator of the user's own may serve any group.
	if !slices.ContainsFunc(named, func(name string) bool { return c.catalog[name].APIGroups == nil }) {
		for _, o := range slices.Concat(c.family, c.needed) {
			if o.resource.isCustom() && c.operatorOf(o.resource) == "" {
				unknown = append(unknown, "the operator of "+o.resource.GroupVersionResource.Group)
			}
		}
	}
	j.Result.NoDefinition = slices.Compact(slices.Sorted(slices.Values(unknown)))
	for _, name := range j.Result.NoDefinition {
		t.gaps = append(t.gaps, "without "+name)
		j.Say("There is no definition for " + name + ", so it is not installed. Give one with --build or --program.")
	}
}

// takeVersions selects those of the live cluster, or the nearest that can be had, for the programs that the user has not chosen one of.
func (j *Job) takeVersions(ctx context.Context, t *taken, c *collector, environment plan.Environment) error {
	used := program.Catalog{}
	for _, name := range t.operators {
		// Most charts label the Deployment with its name.
		used[name] = new(*c.catalog[name])
		used[name].Detect = cmp.Or(used[name].Detect, "app.kubernetes.io/name="+cmp.Or(used[name].Deployment, name))
	}
	installed, err := existing.Installed(ctx, c.typed, used)
	if err != nil {
		return fmt.Errorf("reading the version of Kubernetes: %w", err)
	}
	j.Result.LiveVersions = map[string]string{}
	t.selection.With, t.selection.Unsupported = slices.Clone(j.Selection.With), true
	for _, name := range append([]string{program.Kubernetes}, t.operators...) {
		running, err := version.Parse(installed[name].Version)
		if err == nil {
			j.Result.LiveVersions[name] = running.String()
		}
		if slices.ContainsFunc(slices.Concat(j.Selection.With, j.Selection.Build), func(flag string) bool { return strings.HasPrefix(flag, name+"=") }) {
			continue
		} else if err != nil {
			j.Say(fmt.Sprintf("The cluster's version of %s cannot be told, so the default one runs. Give --with %[1]s=VERSION. %s", name, installed[name].Evidence))
			continue
		}
		release := nearest(ctx, environment, c.catalog[name], running)
		t.selection.With = append(t.selection.With, name+"="+release.String())
		if release != running {
			j.Say(fmt.Sprintf("The cluster has %s %s. The nearest release that can be had is %s.", name, running, release))
		}
	}
	return nil
}

// describe says what a cut takes out. For a label of the namespace, it names the webhook that selects by it.
func (t *taken) describe(c shrink.Cut) string {
	name, field, _ := strings.Cut(c.String(), " ")
	name = strings.Replace(name, "/", " ", 1)
	label, isLabel := strings.CutPrefix(field, "metadata.labels.")
	switch {
	case field == "":
		return "the " + name
	case name == t.owner.String():
		return field
	case !isLabel || !isOfNamespace(c):
		return field + " of " + name
	}
	text := t.clean("the namespace's label " + label + "=" + t.labels[label])
	if at := slices.IndexFunc(t.webhooks, func(hook webhook) bool { return strings.Contains(hook.selector, label) }); at >= 0 {
		text += fmt.Sprintf(" (which turns on %s)", strings.TrimSuffix("the webhook "+t.webhooks[at].name+" of "+t.webhooks[at].operator, " of "))
	}
	return text
}
