package sandbox

import (
	"context"
	"fmt"
	"time"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/stall"
)

// The first process of a service's container is the guest in its role "service".
// It runs nothing of the image's until the host has verified the container and
// sent control.GoAhead, and shows by its process name that it waits for that.

func waitsForGoAhead(pid int) bool { return stall.Process(pid).Name() == layout.WaitingName }

// awaitWaiting waits until a guest that has just started is ready for the go-ahead.
func awaitWaiting(ctx context.Context, guest *process) error {
	ctx, cancel := stall.WithTimeoutCause(ctx, guestTimeout, fmt.Errorf("the container's guest did not begin within %s", guestTimeout))
	defer cancel()
	for !waitsForGoAhead(guest.pid) {
		if guest.ended() {
			return ErrNotRunning
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// Waiting reports whether the named container is seen to wait for the go-ahead, as
// one does that systemd has restarted. AdoptContainer lets it go on. An error of
// Podman's counts as no, because it gives one for a container that is being removed.
func Waiting(ctx context.Context, e *engine.Engine, name string) bool {
	client, err := e.Connect(ctx)
	if err != nil {
		return false
	}
	defer client.Close()
	found, err := client.Inspect(ctx, name)
	return err == nil && waitsForGoAhead(found.State.Pid)
}
