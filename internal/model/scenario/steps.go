package scenario

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/program"
	"github.com/kuberepro/kuberepro/internal/model/version"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

// Verb is a kind of step. The judge is not a verb: it ends every script, and changes nothing.
type Verb struct {
	Name string
	// doc is its sentence in the reference.
	doc   string
	shape reflect.Type
	build func(*Builder, *yaml.Node) Step
}

// NewVerb makes a verb whose YAML has the shape of Format.
func NewVerb[Format any](name string, build func(*Builder, Format) Step, doc string) Verb {
	return Verb{Name: name, doc: doc, shape: reflect.TypeFor[Format](), build: func(b *Builder, node *yaml.Node) Step {
		var format Format
		b.failAt(b.Place, node.Decode(&format))
		return build(b, format)
	}}
}

// commonFormat is the part of a step that does not depend on the verbs.
type commonFormat struct {
	When  whenFormat   `yaml:"when" doc:"The cells that take the step: sets of versions by axis, and names under 'variant', where 'control' counts as one."`
	If    text         `yaml:"if" doc:"A CEL expression over 'values'. The step is taken if it is true."`
	Judge *judgeFormat `yaml:"judge" doc:"Watches until it has seen the healthy behaviour or a symptom. It is the last step."`
}

// writtenStep is a step as the file has it.
type writtenStep struct {
	commonFormat
	line int
	// when is When, parsed.
	when when
	verb Verb
	// node is what stands under the verb.
	node *yaml.Node
}

// stepShape is commonFormat with a field for each verb.
func stepShape(verbs []Verb) reflect.Type {
	shape := reflect.VisibleFields(reflect.TypeFor[commonFormat]())
	for i, verb := range verbs {
		tag := reflect.StructTag(fmt.Sprintf("yaml:%q doc:%q", verb.Name, verb.doc))
		shape = append(shape, reflect.StructField{Name: fmt.Sprint("Verb", i), Type: verb.shape, Tag: tag})
	}
	return reflect.StructOf(shape)
}

func (l *loader) loadSteps() {
	shape := stepShape(l.verbs)
	var names []string
	for _, verb := range l.verbs {
		names = append(names, verb.Name)
	}
	for _, node := range l.format.Steps {
		step, place := writtenStep{line: node.Line}, l.atLine(node.Line)
		if l.fail(yamlfile.CheckShape(place.File, &node, shape, "an item of steps")) {
			return
		}
		var entries data
		l.failAt(place, errors.Join(node.Decode(&step.commonFormat), node.Decode(&entries)))
		entries = slices.DeleteFunc(entries, func(entry yamlfile.Entry[yaml.Node]) bool {
			return entry.Key.Value == "when" || entry.Key.Value == "if"
		})
		if len(entries) != 1 {
			l.failf(place, "this step has %d verbs; give each step one of %s and judge", len(entries), strings.Join(names, ", "))
		} else if step.Judge == nil {
			step.verb, step.node = l.verbs[slices.Index(names, entries[0].Key.Value)], &entries[0].Value
		}
		l.steps = append(l.steps, step)
	}
}

func (b *Builder) buildSteps() {
	var err error
	if b.live, err = condition.New(b.made.Scope); b.fail(err) {
		return
	}
	for i, written := range b.steps {
		b.Place = b.atLine(written.line)
		if written.Judge != nil {
			if i != len(b.steps)-1 || written.When != nil || written.If.Line != 0 {
				b.Failf("judge must be the last step and have no when or if, so that every cell is judged alike")
			}
			b.buildJudge(*written.Judge)
			return
		}
		if b.passes(written.If) && b.runs(written.when) && b.err == nil {
			step := written.verb.build(b, written.node)
			step.Place, step.Index, step.Verb = b.Place, i, written.verb.Name
			b.made.Steps = append(b.made.Steps, step)
		} else {
			b.namePolled(written)
		}
	}
	b.failf(b.atLine(0), "steps must end with a judge step, which says what is healthy and what is a symptom")
}

// passes evaluates a step's "if", which sees only values.
func (b *Builder) passes(test text) bool {
	if test.Line == 0 || b.err != nil {
		return true
	}
	b.made.Tests = append(b.made.Tests, Test{test.Value, b.at(test)})
	holds, err := b.static.Bool(context.Background(), test.Value)
	b.failAt(b.at(test), err)
	return holds
}

// Failf records a mistake in the step that is being built.
func (b *Builder) Failf(format string, args ...any) { b.failf(b.Place, format, args...) }

// OneOf returns a field's value, which must be one of the choices. The advice, if any, ends the message.
func (b *Builder) OneOf(what string, field text, choices []string, advice ...string) string {
	field.Line = cmp.Or(field.Line, b.Place.Line)
	b.among(what, field, choices, advice...)
	return field.Value
}

// Within reads how long something may take, which is a minute if the field was left out.
func (b *Builder) Within(field text) time.Duration { return b.duration(field, time.Minute) }

// AxesOf lists the scenario's axes that have a role.
func (b *Builder) AxesOf(role program.Role) []string { return b.Programs.Among(b.Axes(), role) }

// StartOn records the release of an axis from which a step upgrades. The first is the one on which the cell starts.
func (b *Builder) StartOn(axis string, release version.Version) {
	if b.made.Earlier == nil {
		b.made.Earlier, b.made.Via = map[string]string{}, map[string][]string{}
	}
	if b.made.Earlier[axis] == "" {
		b.made.Earlier[axis] = release.String()
	} else {
		b.made.Via[axis] = append(b.made.Via[axis], release.String())
	}
}

// UseProxy has the operators reach the API server through the fault proxy.
func (b *Builder) UseProxy() { b.made.Proxied = true }
