package stall

import (
	"context"
	"time"
)

const (
	// step is the unit in which time is counted.
	step = 250 * time.Millisecond
	// A step that ends this late was not spent running, and does not count.
	late = time.Second
)

// Sleep waits until this process has been awake for d, and reports whether it
// did so before ctx ended. If excused is not nil, it is asked several times a
// second, and time does not count while it says true.
func Sleep(ctx context.Context, d time.Duration, excused func() bool) bool {
	for d > 0 {
		next := min(d, step)
		began := time.Now()
		select {
		case <-ctx.Done():
			return false
		case <-time.After(next):
		}
		wasSuspended := time.Since(began) > next+late
		if wasSuspended || excused != nil && excused() {
			continue
		}
		d -= next
	}
	return true
}

// WithTimeout is like context.WithTimeout, but counts only the time for which
// this process is awake. At the limit the context's Err is context.Canceled,
// and its Cause is context.DeadlineExceeded.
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

// Deadline makes the reads and writes of conn fail with os.ErrDeadlineExceeded
// once this process has been awake for d. After lift, conn has no deadline.
func Deadline(conn interface{ SetDeadline(time.Time) error }, d time.Duration) (lift func()) {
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

// Watch runs watcher in the background. stop ends its context and waits for it.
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
