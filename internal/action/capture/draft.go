package capture

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	yamlv3 "go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/internal/action/importer"
	"github.com/kuberepro/kuberepro/internal/action/shrink"
	"github.com/kuberepro/kuberepro/internal/model/loop"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/reports"
)

// This file writes the scenario.

const (
	// minHold is how long health or a loop must last, and stallHold how long an object must stay unready.
	minHold, stallHold = 5 * time.Second, 10 * time.Second
	panicLines         = `^panic: |^fatal error: |Observed a panic`
)

// draft is all that goes into the scenario.
type draft struct {
	*problem
	// objects has the owner last. Those of its namespace are in scenario.Namespace.
	objects []*unstructured.Unstructured
	// uncut is set once the trials have changed the draft. It holds the objects from before any cut.
	uncut []*unstructured.Unstructured
	// trigger is what the control lacks, and triggerText says what that is. It is nil if there is no control.
	trigger     *shrink.Cut
	triggerText string
	operators   []string
	addOns      map[string][]string
	// definitions are the files of the programs that the user has named.
	definitions map[string][]byte
	programs    []string
	standIns    []string
	// gaps say what the clean cluster may lack.
	gaps []string
	// clean hides secrets in a text.
	clean func(string) string
}

func (d draft) title() string {
	title := strings.ToUpper(d.sentence[:1]) + d.sentence[1:]
	if d.trigger != nil {
		title += ", with " + d.triggerText
	}
	return title
}

// condition is one of the judge's.
type condition struct {
	CEL    string        `yaml:"cel"`
	Rising string        `yaml:",omitempty"`
	Hold   time.Duration `yaml:",omitempty"`
	Say    string
}

func (d draft) judge() map[string]any {
	// Health must outlast the time that the loop would take to show.
	hold := max(minHold, (d.period * time.Duration(d.rounds) * 3 / 2).Round(time.Second))
	healthy := condition{CEL: strings.Join(d.ready, "\n&& "), Hold: hold, Say: "the " + d.owner.String() + " is healthy"}
	symptoms := map[string]condition{d.symptom: {CEL: d.seen, Rising: d.rising, Hold: minHold, Say: d.sentence}}
	switch d.symptom {
	case notReady:
		symptoms[notReady] = condition{CEL: d.seen, Hold: stallHold, Say: d.sentence}
	case hidden:
		healthy.Hold = stallHold
		symptoms = map[string]condition{scenario.WriteLoop: {
			fmt.Sprint("mostNoopWrites() >= ", loop.ManyNoOps), "mostNoopWrites()", stallHold, "an object is updated to no effect again and again",
		}}
		var logs []string
		for _, operator := range d.operators {
			logs = append(logs, "logLines('"+operator+"', '"+panicLines+"')")
		}
		if logs != nil {
			symptoms[scenario.Panic] = condition{CEL: "size(" + strings.Join(logs, " + ") + ") > 0", Say: "an operator panics"}
		}
	}
	if d.calm != "" {
		healthy.CEL += "\n&& " + d.calm
	}
	finish := func(c condition) condition {
		return condition{d.clean(inNamespace(c.CEL, "")), d.clean(inNamespace(c.Rising, "")), c.Hold, literal(d.clean(c.Say))}
	}
	for name, symptom := range symptoms {
		symptoms[name] = finish(symptom)
	}
	return map[string]any{"healthy": finish(healthy), "symptoms": symptoms, "within": max(time.Minute, 2*hold)}
}

// literal keeps a text from being read as a placeholder.
func literal(text string) string { return strings.ReplaceAll(text, "${{", "${{ '${{' }}") }

// steps applies what the owner needs, and then the owner. A file that the trigger is in has a twin for the control.
func (d draft) steps(files map[string][]byte) (steps []map[string]any) {
	control := d.objects
	if d.trigger != nil {
		control = d.trigger.From(d.objects)
	}
	apply := func(name string, own, others []*unstructured.Unstructured) {
		variant, inControl := encode(own), encode(others)
		add := func(file string, content []byte, when map[string]string) {
			if len(content) > 0 {
				files[file], steps = content, append(steps, map[string]any{"apply": file})
				if when != nil {
					steps[len(steps)-1]["when"] = when
				}
			}
		}
		if bytes.Equal(variant, inControl) {
			add(name+".yaml", variant, nil)
		} else {
			add(name+".yaml", variant, map[string]string{"variant": scenario.DefaultVariant})
			add(name+"-control.yaml", inControl, map[string]string{"variant": reports.ControlVariant})
		}
	}
	apply("needed", d.objects[:len(d.objects)-1], control[:len(control)-1])
	if steps != nil {
		steps = append(steps, map[string]any{"settle": map[string]bool{"mayLag": true}})
	}
	apply("owner", d.objects[len(d.objects)-1:], control[len(control)-1:])
	return append(steps, map[string]any{"judge": d.judge()})
}

func encode(objects []*unstructured.Unstructured) []byte {
	var documents [][]byte
	for _, o := range objects {
		o = rewrite(o, func(_, text string) string { return literal(text) })
		if o.GetNamespace() == scenario.Namespace {
			o.SetNamespace("")
		}
		document, _ := yaml.Marshal(o.Object) // It was made from JSON.
		documents = append(documents, document)
	}
	return bytes.Join(documents, []byte("---\n"))
}

// files returns the scenario's folder.
func (d draft) files() map[string][]byte {
	files := maps.Clone(d.definitions)
	file := struct {
		APIVersion                     string `yaml:"apiVersion"`
		Kind, Name, Title, Requirement string
		StandIns                       []string            `yaml:"standIns,omitempty"`
		Draft                          map[string][]string `yaml:",omitempty"`
		Needs                          map[string]string   `yaml:",omitempty,flow"`
		Programs                       []string            `yaml:",omitempty"`
		Install                        map[string]any      `yaml:",omitempty"`
		Control                        map[string]struct{} `yaml:",omitempty,flow"`
		Steps                          []map[string]any
	}{
		APIVersion: "kuberepro/v1alpha1", Kind: "Scenario", Name: importer.NameOf(d.clean(d.owner.GetKind() + "-" + d.owner.GetName())), Title: d.clean(d.title()),
		Requirement: d.clean("The " + d.owner.String() + " becomes ready, and its objects come to rest."),
		StandIns:    slices.Concat(d.standIns, d.gaps), Needs: map[string]string{}, Programs: d.programs, Install: map[string]any{}, Steps: d.steps(files),
	}
	for _, operator := range d.operators {
		install := map[string]any{"mayCrashWith": "(?m)" + panicLines}
		if charts := d.addOns[operator]; charts != nil {
			install["addOns"] = charts
		}
		file.Needs[operator], file.Install[operator] = "*", install
	}
	if d.trigger != nil {
		file.Control = map[string]struct{}{"values": {}}
	} else if d.symptom == notReady && d.gaps != nil {
		// With no control, an object may be unready only for want of what is missing here.
		file.StandIns, file.Draft = d.standIns, map[string][]string{"gaps": d.gaps}
	}
	var text bytes.Buffer
	encoder := yamlv3.NewEncoder(&text)
	encoder.SetIndent(2)
	_ = encoder.Encode(file) // It holds only texts, durations and maps of them.
	files[scenario.FileName] = text.Bytes()
	return files
}
