package stall

import (
	"context"
	"time"
)

// Every calls remind after each interval, with the time so far in whole seconds, until
// stop is called. Use it to tell the person that a quiet step is still going on.
func Every(ctx context.Context, interval time.Duration, remind func(elapsed time.Duration)) (stop func()) {
	began := time.Now()
	return Watch(ctx, func(ctx context.Context) {
		for Sleep(ctx, interval, nil) {
			remind(time.Since(began).Round(time.Second))
		}
	})
}
