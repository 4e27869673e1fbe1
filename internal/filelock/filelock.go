// Package filelock waits for locks that hold across processes.
package filelock

import (
	"context"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/laneward/laneward/internal/stall"
)

// quietSeconds is how long a wait for a process that is at work goes unmentioned.
const quietSeconds = 10

// Wait takes the lock on path, unless ctx ends first; then it returns the
// context's cause. If the wait is long, or the holder is suspended, it tells
// the person which process it waits for.
//
// It waits in the kernel: thirty processes that polled would take the holder's time.
func Wait(ctx context.Context, path string, options ...flock.Option) (unlock func(), err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	lock, taken := flock.New(path, options...), make(chan error)
	go func() {
		select {
		case taken <- lock.Lock():
		case <-ctx.Done():
			lock.Close() // nothing interrupts the wait, so an abandoned one ends here
		}
	}()
	stopExplaining := stall.Watch(ctx, func(ctx context.Context) { explain(ctx, path) })
	defer stopExplaining()
	select {
	case err := <-taken:
		return func() { lock.Close() }, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// explain says who holds the lock on path, until ctx ends. It mentions a long
// wait once, and each suspended holder once.
func explain(ctx context.Context, path string) {
	var mentioned bool
	var lastSuspended stall.Process
	for seconds := 1; stall.Sleep(ctx, time.Second, nil); seconds++ {
		holder, found := stall.Holder(path)
		switch {
		case found && holder.Suspended():
			if holder != lastSuspended {
				stall.Say("waiting for %s, which holds %s and is suspended; to resume it: %s", holder, path, holder.Resume())
			}
			lastSuspended, mentioned = holder, true
		case mentioned || seconds < quietSeconds || int(holder) == os.Getpid():
		case found:
			stall.Say("waiting for %s, which holds %s", holder, path)
			mentioned = true
		default:
			stall.Say("waiting for another process, which holds %s", path)
			mentioned = true
		}
	}
}
