package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"syscall"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/fault"
)

// notCounted are the parts of a lane's directory that no container can write:
// hard links to shared packs and to mounts, and the overlay's own scratch space.
var notCounted = []string{"git", "copy/git", "box/mounts", "box/overlay"}

// watchDisk returns the session's watch on the disk, for a container that has that HOME.
func (s *session) watchDisk(home string) *disk.Watch {
	if s.disk == nil {
		// A lane that is not running is open in exec or shell, which is how the person makes room in it.
		tidying := s.lane.Status != lane.Running && !s.lane.Partial
		if tidying {
			s.store.ReleaseReserve()
		}
		s.disk = &disk.Watch{Dir: s.lane.Dir, Limit: cmp.Or(s.plan.Limits.Disk, config.DefaultDisk), Tidying: tidying}
	}
	dir := s.lane.Dir
	s.disk.Measure = func(ctx context.Context) (int64, error) {
		paths := disk.Except(dir, notCounted...)
		if home != "" && !mounts.Within(home, dir) {
			paths = append(paths, home) // a snapshot in the making
		}
		return disk.Usage(ctx, paths, s.du)
	}
	return s.disk
}

// startWithinLimits starts a container, unless the lane is past its limit on the
// disk. The lane is measured while the container starts, which takes longer.
func (s *session) startWithinLimits(ctx context.Context, watch *disk.Watch, spec sandbox.Spec) (*sandbox.Sandbox, error) {
	admitted := make(chan error, 1)
	go func() { admitted <- watch.Admit(ctx) }()
	started, err := s.startSandbox(ctx, s.lane.ID, s.plan, spec)
	refusal := explainDisk(s.lane.ID, <-admitted)
	switch {
	case err != nil:
		return nil, cmp.Or(refusal, err)
	case refusal != nil:
		return nil, errors.Join(refusal, started.Close())
	}
	return started, nil
}

// du runs where a lane's permissions keep nothing from it: as root, or in the engine's user namespace.
func (s *session) du(ctx context.Context, args ...string) (*exec.Cmd, error) {
	if os.Geteuid() == 0 {
		return exec.CommandContext(ctx, "du", args...), nil
	}
	return s.plan.engine.Command(ctx, append([]string{"unshare", "du"}, args...)...)
}

// explainDisk gives an error of the watch its fix. Waiting may bring free space
// back, but only the person can deal with a lane that is past its limit.
func explainDisk(id string, err error) error {
	if _, ok := errors.AsType[*disk.LimitError](err); ok {
		return fault.Host("%w, with its work kept: %w", errNeedsPerson, err).
			Hint("raise limits.disk in your config.json, or delete files with: laneward exec %s -- rm -r PATH", id)
	}
	if _, ok := errors.AsType[*disk.FloorError](err); ok {
		return fault.Host("%w", err).Hint("free some space, as with laneward gc, or: laneward exec %s -- rm -r PATH", id)
	}
	return err
}

// Run is Sandbox.Run under the watch on the disk. A command that ran past the
// limit or under the floor gives an error whatever its exit code, since a
// failure then says nothing of the lane, and a success may have lost writes.
func (b *box) Run(ctx context.Context, c sandbox.Command) (int, error) {
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// No grace period: a command can write gigabytes in one.
	end := b.disk.During(ctx, func() { cancel(sandbox.Interrupt{Signal: syscall.SIGKILL}) })
	code, err := b.Sandbox.Run(running, c)
	if diskErr := end(); diskErr != nil {
		return code, explainDisk(b.laneID, diskErr)
	}
	return code, err
}
