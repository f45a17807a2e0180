// Package await waits for programs that announce their readiness only when asked.
package await

import (
	"context"
	"fmt"
	"time"
)

const (
	// StartLimit is how long any one part of a cluster may take to come up.
	StartLimit = 2 * time.Minute

	interval = 50 * time.Millisecond
)

// Success calls check until it returns nil. Past the limit, the error holds the last one of check.
func Success(ctx context.Context, limit time.Duration, what string, check func(context.Context) error) error {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var lastError error
	for {
		err := check(limited)
		if err == nil {
			return nil
		}
		if lastError == nil || limited.Err() == nil {
			lastError = err
		}
		select {
		case <-time.After(interval):
		case <-limited.Done():
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			return fmt.Errorf("waited %s for %s: %w", limit, what, lastError)
		}
	}
}
