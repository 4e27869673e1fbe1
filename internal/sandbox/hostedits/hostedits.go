// Package hostedits shows a container what is done on the host to a directory that it sees through an overlay.
//
// An overlay remembers which file each name stands for, and does not look again. If the host replaces a file, as
// an editor does when it saves, the container keeps the old one, and what it writes there is lost. Follow prevents that:
//
//   - It watches the directory for names that change (watch.go).
//   - It compares each with what the container sees, which tells the host's edits from the container's own (stale.go).
//   - If they differ, it has the kernel drop the names that the overlay remembers (namecache.go).
//
// The kernel keeps a name that is in use, such as that of an open file. Follow then makes the
// old file read-only, so that opening it for writing fails, and tries again until the name is free.
//
// Nothing runs in the container for this, and no link is followed in what it can write.
package hostedits

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/util/poll"
)

const (
	// startDelay spares a brief command the cost of watching. What changes meanwhile is found afterwards.
	startDelay = 50 * time.Millisecond
	// pausePerChange and burstPause let changes gather between two rounds, so that a burst of them costs little.
	pausePerChange = time.Millisecond
	burstPause     = 50 * time.Millisecond
	// maxPause bounds the time between two rounds while there is work for them.
	maxPause = 250 * time.Millisecond
	// sweepDelay is how soon after any change the names are dropped, even if none seemed stale.
	// That covers what no comparison shows, such as a new mode or owner.
	sweepDelay = 500 * time.Millisecond
	// sweepsPerChange is more than one because a sweep passes over a name that is in use at that instant.
	sweepsPerChange = 3
	// maxOthers is how many new names one round compares. More are the work of an install or a build, and are left to the sweep.
	maxOthers = 20
	// warnAfter is how long a name may stay stale before the person is told.
	warnAfter = 2 * time.Second
)

// Overlay describes an overlay that is mounted in a container.
type Overlay struct {
	// Dir is the host's directory that may be edited, and Layers are those beneath it.
	Dir    string
	Layers []string
	// Mounted is a path by which the host reaches the container's mount, and UserNamespace is that of the container's namespace.
	Mounted, UserNamespace string
	ReadOnly               bool
	// Warn tells the person of an edit that the container does not get. It is called at most once.
	Warn func(format string, args ...any)
}

// A follower keeps one overlay up to date.
type follower struct {
	sides *sides
	cache *nameCache
	// warn is nil once it has been called.
	warn func(format string, args ...any)

	// stale has the names that dropping has not put right, each with the time at which it was found.
	stale map[string]time.Time
	// sweepAt is when the names are next dropped in any case, or zero.
	sweepAt time.Time
	// sweepsLeft counts that sweep and those that follow it.
	sweepsLeft int
}

// Follow keeps the container's view up to date until stop is called, which also lets go of
// the mount. Call it before anything untrusted runs in the container.
func Follow(o Overlay) (stop func(), err error) {
	began := fileClock()
	sides, err := openSides(o)
	if err != nil {
		return nil, err
	}
	userNamespace, err := os.Open(o.UserNamespace)
	if err != nil {
		sides.close()
		return nil, err
	}
	cache := &nameCache{mount: sides.container, userNamespace: userNamespace, readOnly: o.ReadOnly}
	f := &follower{sides: sides, cache: cache, warn: o.Warn, stale: map[string]time.Time{}}

	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		defer sides.close()
		defer cache.close()
		if poll.Pause(ctx, startDelay) != nil {
			return
		}
		err := f.followChanges(ctx, began)
		if ctx.Err() == nil {
			slog.Debug("cannot watch for edits from the host", "too_many_directories", errors.Is(err, errOverBudget))
			f.dropRegularly(ctx)
		}
	}()
	return func() {
		cancel()
		<-stopped
	}, nil
}

// followChanges deals with each change made after since. It returns when ctx ends, or if it cannot watch every directory.
func (f *follower) followChanges(ctx context.Context, since time.Time) error {
	watch, err := newTreeWatch(f.sides.host, since, watchBudget())
	if err != nil {
		return err
	}
	defer watch.close()
	if err := watch.addAll(ctx); err != nil {
		return err
	}
	for {
		if err := watch.wait(ctx, f.nextRound()); err != nil {
			return err
		}
		began := time.Now()
		changed, err := watch.takeChanged(ctx)
		if err != nil {
			return err
		}
		f.findStale(ctx, changed)
		pause := pauseAfter(changed.count(), time.Since(began))
		f.dropIfDue(ctx)
		if err := poll.Pause(ctx, pause); err != nil {
			return err
		}
	}
}

// pauseAfter returns how long to rest after a round. That is as long as the round took, up to
// maxPause, so that a container that floods us with changes does not get a whole core.
func pauseAfter(changes int, took time.Duration) time.Duration {
	gather := min(time.Duration(changes+1)*pausePerChange, burstPause)
	return min(max(gather, took), maxPause)
}

// nextRound returns when there is work even if nothing changes, or zero if there is none.
func (f *follower) nextRound() time.Time {
	next := f.sweepAt
	for _, found := range f.stale {
		// Most names are in use only for a moment, so the first tries come quickly.
		retry := time.Now().Add(min(time.Since(found)/4, maxPause))
		if next.IsZero() || retry.Before(next) {
			next = retry
		}
	}
	return next
}

// findStale notes which of the changed names stand for something else in the container.
func (f *follower) findStale(ctx context.Context, changed changes) {
	if changed.count() > 0 {
		f.planSweeps(sweepsPerChange)
	}
	names := changed.displaced
	if len(changed.others) <= maxOthers {
		names = append(names, changed.others...)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if ctx.Err() != nil {
			return
		}
		_, isKnown := f.stale[name]
		if !isKnown && f.sides.differ(name) {
			f.stale[name] = time.Now()
		}
	}
}

// planSweeps arranges for n more sweeps. It does not put off one that is planned already.
func (f *follower) planSweeps(n int) {
	f.sweepsLeft = n
	if n > 0 && f.sweepAt.IsZero() {
		f.sweepAt = time.Now().Add(sweepDelay)
	}
}

// dropIfDue drops the overlay's names if one is stale or a sweep is due.
func (f *follower) dropIfDue(ctx context.Context) {
	sweep := !f.sweepAt.IsZero() && time.Now().After(f.sweepAt)
	if sweep {
		f.sweepAt = time.Time{}
		f.planSweeps(f.sweepsLeft - 1)
	}
	f.recheckStale() // one may have differed only because the container was changing it
	if !sweep && len(f.stale) == 0 {
		return
	}
	err := f.cache.drop(ctx)
	f.recheckStale()
	for name, found := range f.stale {
		switch {
		case time.Since(found) < warnAfter || ctx.Err() != nil:
		case err != nil:
			f.warnOfFailure(err)
		default:
			f.warnOnce("%q was changed on the host while a program in the lane has it open; the lane gets the new one when that closes it", name)
		}
	}
}

// recheckStale forgets the names that are right again, and guards the others against writes that would be lost.
func (f *follower) recheckStale() {
	for name := range f.stale {
		if f.sides.differ(name) {
			f.sides.protectIfDeleted(name)
		} else {
			delete(f.stale, name)
		}
	}
}

// dropRegularly takes the place of watching until ctx ends.
func (f *follower) dropRegularly(ctx context.Context) {
	for {
		err := f.cache.drop(ctx)
		if err != nil && ctx.Err() == nil {
			f.warnOfFailure(err)
		}
		if poll.Pause(ctx, poll.Interval) != nil {
			return
		}
	}
}

func (f *follower) warnOfFailure(err error) {
	f.warnOnce("edits from the host may not reach the lane until its next container starts: %v", err)
}

func (f *follower) warnOnce(format string, args ...any) {
	if f.warn != nil {
		f.warn(format, args...)
		f.warn = nil
	}
}
