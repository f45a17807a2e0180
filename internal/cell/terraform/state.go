package terraform

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// state is the part of a state file that is read.
type state struct {
	Outputs map[string]struct {
		Value     any
		Sensitive bool
	}
	Resources []struct {
		Module, Mode, Type, Name string
		Instances                []struct {
			Index      json.RawMessage `json:"index_key"`
			Attributes json.RawMessage
			Sensitive  [][]struct{ Value any } `json:"sensitive_attributes"`
		}
	}
}

// readState reads the file, since terraform show would start every provider again. There is none before the first apply.
func (w *Workspace) readState() (saved state, _ error) {
	content, err := os.ReadFile(w.path("work", "terraform.tfstate"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(content) == 0 {
		return saved, nil
	}
	err = cmp.Or(err, json.Unmarshal(content, &saved))
	return saved, err
}

// State maps the address of each resource in the state to its attributes.
func (w *Workspace) State() (map[string]json.RawMessage, error) {
	saved, err := w.readState()
	if err != nil {
		return nil, fmt.Errorf("reading Terraform's state: %w", err)
	}
	resources := map[string]json.RawMessage{}
	for _, resource := range saved.Resources {
		address := resource.Type + "." + resource.Name
		if resource.Mode == "data" {
			address = "data." + address
		}
		address = strings.TrimPrefix(resource.Module+"."+address, ".")
		for _, instance := range resource.Instances {
			resources[strings.TrimSuffix(address+"["+string(instance.Index)+"]", "[]")] = instance.Attributes
		}
	}
	return resources, nil
}
