// Package poll is for code that waits for another process by looking again.
package poll

import (
	"context"
	"time"
)

// Interval is how soon one process notices what another has done.
const Interval = 100 * time.Millisecond

// IdleInterval is how often a process whose lanes sleep may wake. Waking costs more than most of what it wakes for.
const IdleInterval = 4 * time.Second

// NextBeat returns the next time at which the clock is a multiple of period. Loops that wait
// for it, with periods that are multiples of one another, wake their process once for all.
func NextBeat(period time.Duration) time.Time {
	now := time.Now()
	return now.Add(period - now.Sub(now.Truncate(period)))
}

// Pause waits for d. If ctx ends first, it returns the context's cause.
func Pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
