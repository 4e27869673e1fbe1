package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/stall"
)

const (
	// pollInterval is how soon a holder notices what other processes ask of it.
	pollInterval = 100 * time.Millisecond
	// Stop names the holder that it waits for after quietStopSeconds, and gives up after stopSeconds.
	quietStopSeconds = 3
	stopSeconds      = 60
)

var errStopped = fmt.Errorf("%w by request", sandbox.Interrupt{Signal: syscall.SIGTERM})

// Stop interrupts whatever is running in a lane, in any process, and waits for
// it. It reports whether anything was. The conductor then leaves the lane alone.
//
// A new lane can be stopped before it has a record, and then none is made.
func (r *Runner) Stop(ctx context.Context, id string) (bool, error) {
	if _, err := r.store.Get(ctx, id); err != nil && !r.beingMade(id) {
		return false, err
	}
	h, err := r.holdID(ctx, id, 0)
	busy := errors.Is(err, ErrBusy)
	if busy {
		h, err = r.takeOver(ctx, id)
	}
	if err != nil {
		return false, err
	}
	defer h.release()
	r.withdrawStop(id)
	if h.lane != nil && h.lane.Status == lane.Pending {
		h.lane.Paused = true
		err = h.save()
	}
	return busy, err
}

// beingMade reports whether a process holds an id, as one does while it builds a new lane's image.
func (r *Runner) beingMade(id string) bool {
	if lane.CheckID(id) != nil {
		return false
	}
	_, held := stall.Holder(r.lockOf(id).Path())
	return held
}

// takeOver asks the holder of id to stop, and takes the id once it has. If it
// does not, the error names it, and the request stands.
func (r *Runner) takeOver(ctx context.Context, id string) (*hold, error) {
	for seconds := 1; ; seconds++ {
		// Asked again each time, since a holder that has only just come withdraws the request.
		if err := os.WriteFile(r.stopRequest(id), nil, 0o600); err != nil {
			return nil, err
		}
		h, err := r.holdID(ctx, id, time.Second)
		if !errors.Is(err, ErrBusy) {
			return h, err
		}
		holder, known := stall.Holder(r.lockOf(id).Path())
		switch {
		case known && holder.Suspended():
			return nil, fault.Input("lane %s %w: %s, which is suspended", id, ErrBusy, holder).
				Hint("the lane stops when you resume it: %s", holder.Resume())
		case known && seconds >= stopSeconds:
			return nil, fault.Input("lane %s %w: %s, which has not stopped after %d seconds", id, ErrBusy, holder, seconds).
				Hint("wait for it, or end it: kill %d", int(holder))
		case seconds >= stopSeconds:
			return nil, err
		case known && seconds == quietStopSeconds:
			say(r.progress.Step, id)("waiting for %s to stop", holder)
		}
	}
}

// stopRequest is the file that asks the holder of id to stop. It is not in the
// store, because a lane that is being made has no record. No id starts with a dot.
func (r *Runner) stopRequest(id string) string {
	return filepath.Join(r.dirs.Locks(), ".stop-"+id)
}

func (r *Runner) withdrawStop(id string) {
	_ = os.Remove(r.stopRequest(id)) // usually there is none
}

// heedStop returns a context that ends when Stop is called for the held lane, in any process.
func (h *hold) heedStop(ctx context.Context) (_ context.Context, done func()) {
	h.withdrawStop(h.id) // it was meant for an earlier holder
	ctx, cancel := context.WithCancelCause(ctx)
	stopPolling := poll(ctx, func(context.Context) {
		if _, err := os.Stat(h.stopRequest(h.id)); err == nil {
			cancel(errStopped)
		}
	})
	return ctx, func() {
		cancel(nil)
		stopPolling()
		h.withdrawStop(h.id)
	}
}

// until returns streams whose output no longer holds anything up once ctx has
// ended, so that a lane can be stopped while nobody reads what it prints.
func (s Streams) until(ctx context.Context) Streams {
	s.Stdout = stall.Writer(ctx, s.Stdout)
	if s.Stderr != nil {
		s.Stderr = stall.Writer(ctx, s.Stderr)
	}
	return s
}

// poll calls look at every pollInterval until stop is called, whether or not ctx has ended.
func poll(ctx context.Context, look func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	var polling sync.WaitGroup
	polling.Go(func() {
		for pause(ctx, pollInterval) == nil {
			look(ctx)
		}
	})
	return func() {
		cancel()
		polling.Wait()
	}
}
