// Package eval evaluates an expression on what a finished cell saved.
package eval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/kuberepro/kuberepro/internal/evidence/redact"
	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/model/snapshot"
)

// Answer is the result of an expression, with the cell's secrets redacted.
type Answer struct {
	// Value is JSON.
	Value string
	// Parts gives the value of each part of a condition. It is empty for any other expression.
	Parts string
}

// OnCell evaluates an expression on the folder of a cell.
func OnCell(ctx context.Context, dir, expression string) (Answer, error) {
	state, err := snapshot.Read(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return Answer{}, fmt.Errorf("there is no %s; name a folder under out/cells whose cluster started. A bundle and the results of an earlier release have none, so run those again", snapshot.FileName)
	} else if err != nil {
		return Answer{}, err
	}
	evaluator, err := condition.New(state.Scope)
	if err != nil {
		return Answer{}, err
	}
	if err := evaluator.Check(expression, condition.Anything); err != nil {
		return Answer{}, err
	}
	secrets, _ := redact.New() // Only a pattern can fail.
	if _, err := secrets.Load(dir); err != nil {
		return Answer{}, err
	}
	evaluator.Observe(state)
	parts := func() string { return evaluator.Parts(ctx, expression).Sentence(secrets.CleanValue) }
	value, err := evaluator.Value(ctx, expression)
	if err != nil && condition.IsMissing(err) {
		return Answer{}, errors.New(parts())
	} else if err != nil {
		return Answer{}, errors.New(secrets.Clean(err.Error()))
	}
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err = encoder.Encode(value)
	secrets.Learn("value.json", []byte(encoded.String()))
	answer := Answer{Value: strings.TrimSpace(secrets.Clean(encoded.String()))}
	if _, isCondition := value.(bool); isCondition {
		answer.Parts = parts()
	}
	return answer, err
}
