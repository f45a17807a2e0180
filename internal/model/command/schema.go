package command

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/kuberepro/kuberepro/internal/sys/jsontree"
)

// builtInDraft matches the drafts of JSON Schema that Helm has without a download.
var builtInDraft = regexp.MustCompile(`^https?://json-schema\.org/(draft-0[467]/|draft/2019-09/|draft/2020-12/)?schema#?$`)

// checkSchema refuses a chart's schema for which Helm would read an address or another file.
func checkSchema(content []byte) error {
	var schema any
	if err := json.Unmarshal(bytes.TrimPrefix(content, []byte("\uFEFF")), &schema); err != nil {
		return fmt.Errorf("it is no JSON: %w", err)
	}
	var refers bool
	var base string
	for key, text := range jsontree.All[string]("", schema) {
		isInside := strings.HasPrefix(text, "#")
		switch key {
		case "$ref", "$dynamicRef", "$recursiveRef":
			refers = true
			// A URN is a name, from which nothing can be loaded.
			if !isInside && !strings.HasPrefix(text, "urn:") {
				return fmt.Errorf("%s is %q, which Helm would read from outside this file; copy that schema into it, and refer to it with #", key, text)
			}
		case "$schema":
			if !builtInDraft.MatchString(text) {
				return fmt.Errorf("$schema is %q, which Helm would download; remove it, or name a draft from json-schema.org", text)
			}
		case "$id", "id":
			if !isInside {
				base = text
			}
		}
	}
	if refers && base != "" {
		return fmt.Errorf("the id %q would make an address of each $ref; remove it", base)
	}
	return nil
}
