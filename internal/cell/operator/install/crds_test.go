package install

import (
	"strings"
	"testing"
)

func TestOnlyDocumentationIsDropped(t *testing.T) {
	objects, err := decodeObjects([]byte(`
kind: CustomResourceDefinition
spec:
  versions:
  - schema:
      openAPIV3Schema:
        description: prose
        properties:
          description: {type: string, description: prose}
          list: {items: {description: prose, default: {description: kept}}}
`))
	if err != nil {
		t.Fatal(err)
	}
	dropDescriptions(objects[0])
	got, _ := objects[0].MarshalJSON()
	want := `"openAPIV3Schema":{"properties":{"description":{"type":"string"},"list":{"items":{"default":{"description":"kept"}}}}}`
	if !strings.Contains(string(got), want) {
		t.Errorf("got %s", got)
	}
}
