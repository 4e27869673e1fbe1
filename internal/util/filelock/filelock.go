// Package filelock takes locks that hold across processes. The kernel releases
// them however their holder ends. Call Wait to queue for a lock, or Try to take
// one only if it is free.
package filelock

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/util/stall"
)

// quietSeconds is how long a wait for a process that is at work goes unmentioned.
const quietSeconds = 10

// retryInterval is how often TryFor tries.
const retryInterval = 10 * time.Millisecond

// ErrTaken says that another holder has the lock.
var ErrTaken = errors.New("the lock is taken")

// Wait takes the lock on the file at path, unless ctx ends first; then it returns
// the context's cause. If the wait is long, or the holder is suspended, it tells
// the person which process it waits for.
func Wait(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	return explainedWait(ctx, lock, lock.Lock)
}

// WaitDir is Wait for a lock on a directory that exists. It leaves no file behind.
func WaitDir(ctx context.Context, dir string) (unlock func(), err error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	return explainedWait(ctx, lock, lock.Lock)
}

// WaitShared is Wait for a lock that many may hold at once. While any does, Wait and Try cannot take it.
func WaitShared(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	return explainedWait(ctx, lock, lock.RLock)
}

// WaitDirShared is WaitShared for a lock on a directory that exists.
func WaitDirShared(ctx context.Context, dir string) (unlock func(), err error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	return explainedWait(ctx, lock, lock.RLock)
}

// Try takes the lock on path if it is free, and else returns ErrTaken.
func Try(path string) (unlock func(), err error) {
	lock := flock.New(path)
	return try(lock, lock.TryLock)
}

// TryDir is Try for a lock on a directory that exists.
func TryDir(dir string) (unlock func(), err error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	return try(lock, lock.TryLock)
}

// TryDirShared is TryDir for a lock that many may hold at once. It waits a moment for a
// holder of TryDir, who may only be looking.
func TryDirShared(dir string) (unlock func(), err error) {
	lock := flock.New(dir, flock.SetFlag(os.O_RDONLY))
	ctx, cancel := context.WithTimeoutCause(context.Background(), 10*retryInterval, ErrTaken)
	defer cancel()
	return try(lock, func() (bool, error) { return lock.TryRLockContext(ctx, retryInterval) })
}

func try(lock *flock.Flock, take func() (bool, error)) (unlock func(), err error) {
	locked, err := take()
	if err != nil {
		return nil, err
	}
	if !locked {
		return nil, ErrTaken
	}
	return func() { lock.Close() }, nil
}

// IsTaken reports whether Wait, Try or TryFor has the lock on path now. Callers of IsTaken do not see each other.
func IsTaken(path string) bool {
	lock := flock.New(path)
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && err == nil
}

// TryFor is Try that gives the holder up to timeout to let go. It tells the person nothing.
func TryFor(ctx context.Context, path string, timeout time.Duration) (unlock func(), err error) {
	unlock, err = Try(path)
	if !errors.Is(err, ErrTaken) || timeout <= 0 {
		return unlock, err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, ErrTaken)
	defer cancel()
	// It polls, because a wait in the kernel cannot be given up: each timeout would leave a thread behind.
	for errors.Is(err, ErrTaken) {
		if err := poll.Pause(ctx, retryInterval); err != nil {
			return nil, err
		}
		unlock, err = Try(path)
	}
	return unlock, err
}

func explainedWait(ctx context.Context, lock *flock.Flock, take func() error) (unlock func(), err error) {
	stopExplaining := stall.Watch(ctx, func(ctx context.Context) { explain(ctx, lock.Path()) })
	defer stopExplaining()
	return wait(ctx, lock, take)
}

// wait blocks in the kernel and does not poll: thirty processes that polled would take the holder's time.
func wait(ctx context.Context, lock *flock.Flock, take func() error) (unlock func(), err error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	taken := make(chan error)
	go func() {
		select {
		case taken <- take():
		case <-ctx.Done():
			lock.Close() // nothing interrupts the wait, so an abandoned one ends here
		}
	}()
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
				stall.Say("waiting for %s, which holds %s and is suspended; to resume it: %s", holder, path, holder.ResumeCommand())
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
