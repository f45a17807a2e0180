package plan

import "errors"

type badInput struct{ error }

// BadInput marks a mistake in a command's input or flags that shows only once the command is at work.
func BadInput(err error) error { return badInput{err} }

// IsBadInput reports whether an error was marked by BadInput.
func IsBadInput(err error) bool { return errors.As(err, new(badInput)) }
