package condition

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// placeholder is ${{ CEL }}. Manifests often hold ${...} and {{ ... }} of their own, and seldom this.
var placeholder = regexp.MustCompile(`(?s)\$\{\{(.*?)\}\}`)

// CheckTemplate compiles each placeholder in a text.
func (e *Evaluator) CheckTemplate(text string) error {
	if strings.Contains(placeholder.ReplaceAllString(text, ""), "${{") {
		return fmt.Errorf("%q opens ${{ and does not close it with }}", folded(text))
	}
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		if err := e.Check(match[1], Anything); err != nil {
			return err
		}
	}
	return nil
}

// Text fills in the placeholders of a text. One that fails becomes "?".
func (e *Evaluator) Text(ctx context.Context, text string) (string, error) {
	failures := e.CheckTemplate(text)
	filled := placeholder.ReplaceAllStringFunc(text, func(match string) string {
		source := placeholder.FindStringSubmatch(match)[1]
		if typed, is := e.scope.Typed[strings.TrimSpace(source)]; is {
			return typed
		}
		value, err := e.Value(ctx, source)
		if err != nil {
			if failures == nil {
				failures = err
			}
			return "?"
		}
		if plain, is := value.(string); is {
			return plain
		}
		encoded, err := json.Marshal(value)
		failures = errors.Join(failures, err)
		return string(encoded)
	})
	return filled, failures
}

// Fill is Text, except that a text which is one placeholder yields its value, of whatever type.
func (e *Evaluator) Fill(ctx context.Context, text string) (any, error) {
	if match := placeholder.FindStringSubmatch(text); match != nil && match[0] == text {
		return e.Value(ctx, match[1])
	}
	return e.Text(ctx, text)
}
