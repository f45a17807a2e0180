package harness

import "github.com/kuberepro/kuberepro/internal/plan/library"

// Scenario describes a scenario.
type Scenario struct {
	Name        string   `json:"name"`
	Title       string   `json:"title"`
	Requirement string   `json:"requirement"`
	Upstream    []string `json:"upstream"`
	Variants    []string `json:"variants"`
	Axes        []string `json:"axes"`
}

// Scenarios loads and checks scenarios, named as in Selection.Scenarios.
func Scenarios(names ...string) ([]Scenario, error) {
	loaded, err := library.Load(names)
	described := make([]Scenario, len(loaded))
	for i, s := range loaded {
		described[i] = Scenario{s.Name, s.Title, s.Requirement, s.Upstream, s.Variants(), s.Axes()}
	}
	return described, err
}

// Problem is something that Lint found.
type Problem struct {
	// Message starts with the file and line, and says how to fix it.
	Message string
	// Warning is set for a weakness, and not a mistake.
	Warning bool
}

// Lint checks scenarios, named as in Selection.Scenarios. Of one that does not load, it gives the first mistake.
func Lint(names ...string) (problems []Problem) {
	for _, problem := range library.Lint(names...) {
		problems = append(problems, Problem{Message: problem.Message, Warning: problem.Warning})
	}
	return problems
}
