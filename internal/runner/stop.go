package runner

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/stall"
)

const (
	// pollInterval is how soon a holder notices what other processes ask of it.
	pollInterval = 100 * time.Millisecond
	stopPatience = time.Minute
)

var errStopped = fmt.Errorf("%w by request", sandbox.Interrupt{Signal: syscall.SIGTERM})

// Stop interrupts whatever is running in a lane, in any process, and waits for
// it. It reports whether anything was. The conductor then leaves the lane alone.
func (r *Runner) Stop(ctx context.Context, id string) (bool, error) {
	if _, err := r.store.Get(ctx, id); err != nil {
		return false, err
	}
	h, err := r.holdID(ctx, id, 0)
	busy := errors.Is(err, ErrBusy)
	for deadline := time.Now().Add(stopPatience); errors.Is(err, ErrBusy) && time.Now().Before(deadline); {
		// Asked again each time, since a holder that has only just come lowers the flag.
		if err = r.store.RequestStop(ctx, id, true); err == nil {
			h, err = r.holdID(ctx, id, time.Second)
		}
	}
	if err != nil {
		return false, err
	}
	defer h.release()
	if h.lane != nil && h.lane.Status == lane.Pending {
		h.lane.Paused = true
		err = h.save()
	}
	return busy, err
}

// heedStop returns a context that ends when Stop is called for the held lane, in any process.
func (h *hold) heedStop(ctx context.Context) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stopPolling := poll(ctx, func(ctx context.Context) {
		// A failed read is tried again at the next turn.
		if stop, _ := h.store.StopRequested(context.WithoutCancel(ctx), h.id); stop {
			cancel(errStopped)
		}
	})
	return ctx, func() {
		cancel(nil)
		stopPolling()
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
