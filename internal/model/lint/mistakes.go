package lint

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/scenario"
	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// positions is how many items of a list are tried in place of the one that was written.
const positions = 4

var likelyMistakes = sync.OnceValue(func() []likelyMistake {
	constant := regexp.MustCompile(`'[^'\\]*'|"[^"\\]*"|\bvalues\.\w+`)
	return []likelyMistake{
		{pattern: constant, instead: ofText(storedForms), spelling: true},
		{pattern: constant, instead: ofText(inBase64), spelling: true, about: regexp.MustCompile(`(?i)secret|binaryData`), cause: "with its text in base64, as a Secret's data is"},
		{pattern: constant, instead: ofText(declaredAddresses), spelling: true, about: regexp.MustCompile(`\bterraform\(`)},
		{pattern: constant, instead: ofText(shortActor), spelling: true},
		{pattern: constant, instead: ofText(otherReasons)},
		{pattern: regexp.MustCompile(`(?:\bobject\([^()]*\)|\b\w+)\.data(?:\.\w+|\[[^\]]+\])`), instead: decoded, about: regexp.MustCompile(`(?i)secret`)},
		{pattern: regexp.MustCompile(`\.(?:type|reason|phase)\s*==\s*'(?:[A-Z][a-z]+)+'`), instead: otherEndings, shared: true},
		{pattern: constant, instead: ofText(otherLogs), about: regexp.MustCompile(`\blogLines\([^,]+,[^,]*\w\W+\w+\W+\w`)},
		{pattern: regexp.MustCompile(`\bterraform\(['"][\w-]+['"]`), instead: laterSteps},
		{pattern: regexp.MustCompile(`\brejected\(['"][\w.]+['"]`), instead: refusedInstead},
		{pattern: regexp.MustCompile(`\.message\s*==\s*'[^'\\]*'`), instead: partOfMessage},
		{pattern: regexp.MustCompile(`\b[45]\d\d\b`), instead: oneOf("400", "403", "409", "422", "429", "500"), about: regexp.MustCompile(`\.code\b`), shared: true},
		{pattern: regexp.MustCompile(`\w+\[\d\]`), instead: otherPositions, shared: true},
		{pattern: regexp.MustCompile(`\bcommand\(['"][\w-]+['"]`), instead: otherCommands},
		{pattern: regexp.MustCompile(`\.(?:stdout|stderr)\b`), instead: oneOf(".output"), about: regexp.MustCompile(`\bcommand\(`)},
		{pattern: regexp.MustCompile(`\.(?:text|stdout|stderr|output)\s*==\s*'[^'\\]+'`), instead: partOfMessage},
		{pattern: regexp.MustCompile(`'Warning: [^'\\]*'|"Warning: [^"\\]*"`), instead: ofText(withoutLabel), spelling: true, about: regexp.MustCompile(`\bwarnings\b`)},
		field("labels", "annotations"),
		field("containers", "initContainers"),
		field("containerStatuses", "initContainerStatuses"),
		field("state", "lastState"),
		field("type", "reason"),
	}
})

// field is the mistake of writing one field of an object for another.
func field(a, b string) likelyMistake {
	other := strings.NewReplacer(a, b, b, a)
	return likelyMistake{
		pattern: regexp.MustCompile(`\.\??(?:` + a + `|` + b + `)\b`), shared: true,
		instead: func(written string, _ *scenario.Script) []string { return []string{other.Replace(written)} },
	}
}

func oneOf(choices ...string) func(string, *scenario.Script) []string {
	return func(string, *scenario.Script) []string { return choices }
}

// ofText applies a change to the text of a literal, or of one of the scenario's values.
func ofText(change func(string, *scenario.Script) []string) func(string, *scenario.Script) []string {
	return func(written string, script *scenario.Script) (literals []string) {
		text := written[1 : len(written)-1]
		if name, isValue := strings.CutPrefix(written, "values."); isValue {
			text, _ = script.Scope.Values[name].(string)
		}
		if text == "" {
			return nil
		}
		for _, changed := range change(text, script) {
			if changed != text {
				literals = append(literals, strconv.Quote(changed))
			}
		}
		return literals
	}
}

// storedForms gives a quantity and a duration as Kubernetes writes them.
func storedForms(text string, _ *scenario.Script) []string {
	var forms []string
	// A huge exponent takes long to write out.
	if len(text) <= 20 && !strings.ContainsAny(text, "eE") {
		if quantity, err := resource.ParseQuantity(text); err == nil {
			quantity.Add(resource.Quantity{}) // This forgets how it was written.
			forms = append(forms, quantity.String())
		}
	}
	if duration, err := time.ParseDuration(text); err == nil {
		forms = append(forms, duration.String())
	}
	return forms
}

func inBase64(text string, _ *scenario.Script) []string {
	return []string{base64.StdEncoding.EncodeToString([]byte(text))}
}

func decoded(written string, _ *scenario.Script) []string {
	return []string{"string(base64.decode(" + written + "))"}
}

func shortActor(text string, _ *scenario.Script) []string { return []string{timeline.ShortActor(text)} }

// wordEnding matches what follows the first four letters of a word in a name such as FailedCreate.
var wordEnding = regexp.MustCompile(`([A-Z][a-z]{3})[a-z]*`)

// otherEndings takes Failed for Failure. It leaves a state such as Updating, of which Updated is the opposite.
func otherEndings(written string, _ *scenario.Script) []string {
	field, literal, _ := strings.Cut(written, "==")
	name := strings.Trim(literal, "' \t\n")
	if strings.HasSuffix(name, "ing") {
		return nil
	}
	return []string{strings.TrimSpace(field) + ".matches('^" + wordEnding.ReplaceAllString(name, "${1}[a-z]*") + "$')"}
}

// declaredAddresses gives the addresses that share a type or a name with one that no resource has, or its first instance.
func declaredAddresses(text string, script *scenario.Script) []string {
	kind, name, isAddress := strings.Cut(text, ".")
	declared := script.TerraformAddresses()
	switch {
	case !isAddress:
		return nil
	case slices.Contains(declared, text):
		return []string{text + "[0]"}
	case strings.Contains(name, "["):
		return nil
	}
	return slices.DeleteFunc(declared, func(address string) bool {
		return !strings.HasPrefix(address, kind+".") && !strings.HasSuffix(address, "."+name)
	})
}

// otherReasons gives the words that an Event, a condition and a container's state have for the same thing.
// For Terraform's actions it gives replace, which a plan's own JSON calls delete and create.
func otherReasons(text string, _ *scenario.Script) []string {
	if text == "delete" || text == "create" {
		return []string{"replace"}
	}
	for _, alike := range [][]string{
		{"Unschedulable", "FailedScheduling"},
		{"CrashLoopBackOff", "BackOff"},
		{"ErrImagePull", "ImagePullBackOff"},
		{"Complete", "Completed"},
		{"ReplicaFailure", "FailedCreate"},
	} {
		if slices.Contains(alike, text) {
			return alike
		}
	}
	return nil
}

func otherLogs(text string, _ *scenario.Script) []string {
	if programs := condition.ControlPlane(); slices.Contains(programs, text) {
		return programs
	}
	return nil
}

func laterSteps(written string, script *scenario.Script) (calls []string) {
	steps := script.Scope.TerraformSteps
	for _, later := range steps[slices.Index(steps, strings.Trim(strings.TrimPrefix(written, "terraform("), `'"`))+1:] {
		calls = append(calls, "terraform('"+later+"'")
	}
	return calls
}

// refusedInstead gives the pods, since it is their creation that a quota or a policy refuses, and not the workload's.
func refusedInstead(written string, _ *scenario.Script) []string {
	kind := strings.ToLower(strings.Trim(strings.TrimPrefix(written, "rejected("), `'"`))
	if slices.ContainsFunc(workloads[1:], func(workload string) bool { return strings.HasPrefix(workload, kind) }) {
		return []string{"rejected('Pod'"}
	}
	return nil
}

func partOfMessage(written string, _ *scenario.Script) []string {
	_, quoted, _ := strings.Cut(written, "'")
	field, _, _ := strings.Cut(written, "==")
	return []string{strings.TrimSpace(field) + ".contains('" + quoted + ")"}
}

// withoutLabel gives a warning as the API server sends it, and not as kubectl prints it.
func withoutLabel(text string, _ *scenario.Script) []string {
	return []string{strings.TrimPrefix(text, "Warning: ")}
}

func otherPositions(written string, _ *scenario.Script) (items []string) {
	list, _, _ := strings.Cut(written, "[")
	for i := range positions {
		items = append(items, fmt.Sprintf("%s[%d]", list, i))
	}
	return items
}
