// Package poll is for code that waits for another process by looking again.
package poll

import (
	"context"
	"time"
)

// Interval is how soon one process notices what another has done.
const Interval = 100 * time.Millisecond

// Pause waits for d. If ctx ends first, it returns the context's cause.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
