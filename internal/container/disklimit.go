package container

import (
	"context"
	"errors"
	"os"
	"os/exec"

	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/util/fault"
)

// ErrNeedsPerson is wrapped by an error that waiting does not mend. It pauses the lane until the person retries it.
var ErrNeedsPerson = errors.New("the lane is stopped")

// ExplainDisk adds the fix to an error of a disk.Watch. Waiting may bring free
// space back, but only the person can deal with a lane that is past its limit.
func ExplainDisk(laneID string, err error) error {
	if _, ok := errors.AsType[*disk.LimitError](err); ok {
		return fault.Host("%w, with its work kept: %w", ErrNeedsPerson, err).
			Hint("raise limits.disk in your config.json, or delete files with: laneward exec %s -- rm -r PATH", laneID)
	}
	if _, ok := errors.AsType[*disk.FloorError](err); ok {
		return fault.Host("%w", err).Hint("free some space, as with laneward gc, or: laneward exec %s -- rm -r PATH", laneID)
	}
	return err
}

// Du prepares a du that can read all of a lane's files, whatever their
// permissions: it runs as root, or in the engine's user namespace.
func (h *Host) Du(ctx context.Context, args ...string) (*exec.Cmd, error) {
	if os.Geteuid() == 0 {
		return exec.CommandContext(ctx, "du", args...), nil
	}
	e, err := h.Runtime.Engine()
	if err != nil {
		return nil, err
	}
	return e.Command(ctx, append([]string{"unshare", "du"}, args...)...)
}
