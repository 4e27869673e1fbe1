package stall

import (
	"context"
	"time"
)

const (
	// Sleep counts time in ticks. Each is a hundredth of what is left, within these bounds,
	// so that a long limit seldom wakes the process and is still nearly exact.
	shortestTick = 250 * time.Millisecond
	longestTick  = 30 * time.Second
	// If a tick ends more than suspendedAfter late, the process was suspended, and the
	// tick does not count.
	suspendedAfter = time.Second
)

// Sleep waits for d, not counting time during which this process is suspended. It
// returns false if ctx ends first. If paused is not nil, Sleep calls it after each
// tick, and does not count that tick if it returns true.
func Sleep(ctx context.Context, d time.Duration, paused func() bool) bool {
	for d > 0 {
		next := min(d, max(d/100, shortestTick), longestTick)
		began := time.Now()
		select {
		case <-ctx.Done():
			return false
		case <-time.After(next):
		}
		wasSuspended := time.Since(began) > next+suspendedAfter
		if wasSuspended || paused != nil && paused() {
			continue
		}
		d -= next
	}
	return true
}

// WithTimeout is like context.WithTimeout, but does not count time during which this
// process is suspended. At the limit the context's Err is context.Canceled, and its
// Cause is context.DeadlineExceeded.
func WithTimeout(ctx context.Context, d time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutCause(ctx, d, context.DeadlineExceeded)
}

// WithTimeoutCause is WithTimeout with a cause of the caller's choice.
func WithTimeoutCause(ctx context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		if Sleep(ctx, d, nil) {
			cancel(cause)
		}
	}()
	return ctx, func() { cancel(nil) }
}

// Deadline makes the reads and writes of conn fail with os.ErrDeadlineExceeded after
// d, counted as Sleep counts it. Calling cancel removes the deadline.
func Deadline(conn interface{ SetDeadline(time.Time) error }, d time.Duration) (cancel func()) {
	// SetDeadline fails only on a closed connection, where nothing can wait.
	stop := Watch(context.Background(), func(ctx context.Context) {
		if Sleep(ctx, d, nil) {
			_ = conn.SetDeadline(time.Now())
		}
	})
	return func() {
		stop()
		_ = conn.SetDeadline(time.Time{})
	}
}

// Watch runs watcher in a goroutine. stop cancels watcher's context and waits for it
// to return.
func Watch(ctx context.Context, watcher func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		watcher(ctx)
	}()
	return func() {
		cancel()
		<-ended
	}
}
