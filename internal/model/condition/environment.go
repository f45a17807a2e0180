package condition

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	kubejson "k8s.io/apimachinery/pkg/util/json"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// Environment is what conditions read: a running cell, or what was saved of one.
type Environment interface {
	// Object returns nil when the API server says that there is no such object, and an error when it cannot say.
	Object(kind, name string) (map[string]any, error)
	Objects(kind string, where Where) ([]map[string]any, error)
	History(kind, name string) (timeline.History, error)
	Rejected(kind string, where Where) ([]timeline.Rejection, error)
	Churn() timeline.Churn
	LogLines(program, pattern string) ([]string, error)
	Crashed(operator string) (bool, error)
	// Audited is false where histories come from watches.
	Audited() bool
	// Terraform returns the result of a step as JSON.
	Terraform(step string) (json.RawMessage, error)
	Command(step string) (CommandResult, error)
	Warnings() []Warning
	ClusterEvents() ([]Event, error)
}

// CommandResult is what command() gives.
type CommandResult struct {
	OK       bool   `json:"ok"`
	ExitCode int    `json:"exitCode"`
	Stdout   string `json:"stdout"`
	Stderr   string `json:"stderr"`
	// Output is Stdout and then Stderr.
	Output   string   `json:"output"`
	Warnings []string `json:"warnings"`
}

// Warning is an item of warnings().
type Warning struct {
	Text string `json:"text"`
	// Step is the summary of the step that got it.
	Step string `json:"step"`
}

// Event is an item of events(). Kind, Namespace and Name are those of the object that it is about.
type Event struct {
	Reason    string `json:"reason"`
	Message   string `json:"message"`
	Type      string `json:"type" enum:"Normal Warning"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Count     int    `json:"count"`
}

// ControlPlane lists the parts of Kubernetes whose logs a condition can read.
func ControlPlane() []string {
	return []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}
}

// MatchingLines returns the lines of a log that match a pattern, without the white space around them.
func MatchingLines(log, pattern string) ([]string, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	lines := []string{}
	for line := range strings.Lines(log) {
		if line = strings.TrimSpace(line); wanted.MatchString(line) {
			lines = append(lines, strings.Clone(line))
		}
	}
	return lines, nil
}

// IsMissing reports whether an error says only that an object, a field or an item is not there, as may be so when all is well.
func IsMissing(err error) bool {
	// CEL's errors have no types.
	return errors.Is(err, errNoObject) || slices.ContainsFunc([]string{"no such key", "out of bounds", "out of range", "optional.none()"}, func(words string) bool {
		return strings.Contains(err.Error(), words)
	})
}

// Decode reads JSON so that whole numbers are integers, as they are in live objects.
func Decode(encoded []byte) (value any, err error) {
	err = kubejson.Unmarshal(encoded, &value)
	return value, err
}

// Plain converts a value that has a JSON form to the maps and lists that a condition sees.
func Plain(value any) any {
	encoded, _ := json.Marshal(value)
	decoded, _ := Decode(encoded)
	return decoded
}
