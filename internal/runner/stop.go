package runner

import (
	"context"
	"errors"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/stall"
)

// Stop names the process that it waits for after quietStopSeconds, and gives up after stopSeconds.
const (
	quietStopSeconds = 3
	stopSeconds      = 60
)

// Stop interrupts whatever is running in a lane, in any process, and waits for
// it. It reports whether anything was. The conductor then leaves the lane alone.
//
// A new lane can be stopped before it has a record, and then none is made.
// A remote lane's work is brought home first.
func (r *Runner) Stop(ctx context.Context, id string) (wasBusy bool, err error) {
	return r.stop(ctx, id, false)
}

// ForceStop is Stop, but gives up a remote lane's pod if that does not hand over its work.
func (r *Runner) ForceStop(ctx context.Context, id string) (wasBusy bool, err error) {
	return r.stop(ctx, id, true)
}

func (r *Runner) stop(ctx context.Context, id string, force bool) (wasBusy bool, err error) {
	if _, err := r.Store.Get(ctx, id); err != nil && !r.beingCreated(id) {
		return false, err
	}
	locked, err := r.Recovery.LockToFollow(ctx, id, 0)
	wasBusy = errors.Is(err, store.ErrBusy)
	if wasBusy {
		locked, err = r.stopAndLock(ctx, id)
	}
	if err != nil {
		return false, err
	}
	defer locked.Unlock()
	locked.ClearStop()
	if locked.Lane != nil && locked.Lane.Job != nil {
		wasBusy = true
		if err := r.stopJob(ctx, locked, force); err != nil {
			return true, err
		}
	}
	if locked.Lane == nil || locked.Lane.Status != lane.Pending {
		return wasBusy, nil
	}
	locked.Lane.Pause()
	return wasBusy, locked.Save()
}

// beingCreated reports whether a process has locked an id, as one has while it builds a new lane's image.
func (r *Runner) beingCreated(id string) bool {
	if lane.CheckID(id) != nil {
		return false
	}
	_, locked := stall.Holder(store.LockPath(r.Dirs, id))
	return locked
}

// stopAndLock asks the process that has locked id to stop, and locks the id once
// it has. If it does not stop, the error names it, and the request stands.
func (r *Runner) stopAndLock(ctx context.Context, id string) (*store.Locked, error) {
	for seconds := 1; ; seconds++ {
		// Ask each time, because a process that has only just taken the lock clears the request.
		if err := r.Store.RequestStop(id); err != nil {
			return nil, err
		}
		locked, err := r.Recovery.LockToFollow(ctx, id, time.Second)
		if !errors.Is(err, store.ErrBusy) {
			return locked, err
		}
		holder, known := stall.Holder(store.LockPath(r.Dirs, id))
		switch {
		case known && holder.Suspended():
			return nil, fault.Input("lane %s %w: %s, which is suspended", id, store.ErrBusy, holder).
				Hint("the lane stops when you resume it: %s", holder.ResumeCommand())
		case known && seconds >= stopSeconds:
			return nil, fault.Input("lane %s %w: %s, which has not stopped after %d seconds", id, store.ErrBusy, holder, seconds).
				Hint("wait for it, or end it: kill %d", int(holder))
		case seconds >= stopSeconds:
			return nil, err
		case known && seconds == quietStopSeconds:
			r.say(id).Step("waiting for %s to stop", holder)
		}
	}
}
