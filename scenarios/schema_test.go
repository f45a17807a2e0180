package scenarios_test

import (
	"bytes"
	"errors"
	"io/fs"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"sigs.k8s.io/yaml"

	"github.com/kuberepro/kuberepro/scenarios"
)

func TestThePublishedSchemaTakesEveryBuiltInScenario(t *testing.T) {
	const file = "../docs/scenario.schema.json"
	schema := jsonschema.NewCompiler().MustCompile(file)
	validate := func(content []byte) error {
		encoded, _ := yaml.YAMLToJSON(content)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
		return errors.Join(err, schema.Validate(value))
	}
	names, _ := fs.Glob(scenarios.Files(), "*/scenario.yaml")
	for _, name := range names {
		content, _ := fs.ReadFile(scenarios.Files(), name)
		if err := validate(content); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		if validate(bytes.Replace(content, []byte("symptoms:"), []byte("symptom:"), 1)) == nil {
			t.Errorf("%s passes with a misspelt field", name)
		}
	}
}
