package recovery

import (
	"context"
	"errors"
	"syscall"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
)

// Settle ends a run. If cause has kept the lane from its verdict, the lane becomes
// pending again, and is paused if the conductor should not start it at once.
// A lane that still has its Job goes on running. Settle saves nothing.
func (r *Recoverer) Settle(ctx context.Context, l *lane.Lane, cause error) error {
	// Podman may have finished starting a dead supervisor's container after recovery had looked for it.
	if l.Recovered && r.Containers.RemoveContainers(context.WithoutCancel(ctx), l.ID) == nil {
		l.StraysRemoved()
	}
	if l.Status != lane.Running || l.Job != nil {
		return nil
	}
	trouble, pause := "", StoppedByHand(errors.Join(context.Cause(ctx), cause))
	_, interrupted := errors.AsType[sandbox.Interrupt](cause)
	if cause != nil && !interrupted && ctx.Err() == nil {
		trouble, pause = fault.Line(cause, ": "), errors.Is(cause, container.ErrNeedsPerson)
	}
	if err := l.Interrupt(trouble); err != nil {
		return err
	}
	if pause {
		l.Pause()
	}
	return nil
}

// Finish is Settle, and then saves the lane. It returns cause joined with its own failures.
func (r *Recoverer) Finish(ctx context.Context, locked *store.Locked, cause error) error {
	settleErr := r.Settle(ctx, locked.Lane, cause)
	saveErr := locked.Save()
	return errors.Join(cause, settleErr, saveErr)
}

// StoppedByHand reports whether a person stopped the lane, with `stop` or Ctrl-C. SIGTERM comes from the system.
func StoppedByHand(cause error) bool {
	interrupt, ok := errors.AsType[sandbox.Interrupt](cause)
	return errors.Is(cause, store.ErrStopped) || ok && interrupt.Signal != syscall.SIGTERM
}
