package container

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/progress"
)

// Container is a running container with all that is attached to it. It runs one command at a time.
type Container struct {
	// Unenforced names the limits that this host cannot enforce.
	Unenforced []string

	sandbox Sandbox
	spec    Spec
	say     progress.Printer
	detach  []Detach
	cleanUp func(closeErr error) error
}

// Run runs a command and returns its exit code, as sandbox.Sandbox.Run does. The
// command gets the container's environment, with its own Env on top.
//
// A command that goes past the disk limit gives an error whatever its exit code:
// a failure then says nothing of the lane, and a success may have lost writes.
func (c *Container) Run(ctx context.Context, command sandbox.Command) (code int, err error) {
	began := time.Now()
	defer func() {
		slog.Debug("command ended", "lane", c.spec.Template.Owner, "exit_code", code, "ok", err == nil,
			"timed_out", errors.Is(err, sandbox.ErrTimeout), "out_of_memory", c.sandbox.OutOfMemory(), "took", time.Since(began))
	}()
	command.Env = environ.Merge(c.spec.Template.Env, command.Env)
	if c.spec.Disk == nil {
		return c.sandbox.Run(ctx, command)
	}
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	// No grace period, because a command can write gigabytes in one.
	endWatch := c.spec.Disk.During(ctx, func() { cancel(sandbox.Interrupt{Signal: syscall.SIGKILL}) })
	code, err = c.sandbox.Run(running, command)
	if diskErr := endWatch(); diskErr != nil {
		return code, ExplainDisk(c.spec.Template.Owner, diskErr)
	}
	return code, err
}

// RunToExit is Run for a caller that judges the command. A timeout and the end of
// the container are in the Exit, so an error is never the command's own fault.
func (c *Container) RunToExit(ctx context.Context, command sandbox.Command) (lane.Exit, error) {
	code, err := c.Run(ctx, command)
	var exit lane.Exit
	if c.sandbox.OutOfMemory() {
		exit.OutOfMemoryAt = c.spec.Template.Limits.Memory
	}
	switch {
	case errors.Is(err, sandbox.ErrTimeout):
		exit.TimedOutAfter = command.Timeout
	case errors.Is(err, sandbox.ErrEndedEarly):
		exit.SandboxEnded = true
	case err != nil:
		return exit, err
	default:
		exit.Code = code
	}
	return exit, nil
}

// WarnOfMemory tells the person if the kernel killed a process for lack of
// memory. It is for a kill that fails nothing, and would otherwise go unexplained.
func (c *Container) WarnOfMemory(what string, exit lane.Exit) {
	if note := exit.MemoryNote(); note != "" {
		c.say.Warn("%s had a process killed%s; --memory raises it", what, note)
	}
}

// Idle reports whether the last command is known to have ended, so that another can run.
func (c *Container) Idle() bool { return c.sandbox.Idle() }

// Dial connects to a TCP port on the container's loopback.
func (c *Container) Dial(port uint16) (net.Conn, error) { return c.sandbox.Dial(port) }

// AfterClose has Close call cleanUp last, with the error that closing has met so
// far. That error wraps sandbox.ErrStillRunning if the container may still be running.
func (c *Container) AfterClose(cleanUp func(closeErr error) error) { c.cleanUp = cleanUp }

// Close ends the container, then detaches what served it.
func (c *Container) Close() error {
	began := time.Now()
	err := c.sandbox.End()
	var removing errgroup.Group // it starts a program, so it goes on beside the rest
	if err == nil {
		removing.Go(c.sandbox.RemoveFiles)
	}
	for _, detach := range slices.Backward(c.detach) {
		err = errors.Join(err, detach())
	}
	if c.cleanUp != nil {
		err = errors.Join(err, c.cleanUp(err))
	}
	err = errors.Join(err, removing.Wait())
	slog.Debug("container closed", "lane", c.spec.Template.Owner, "ok", err == nil, "took", time.Since(began))
	return err
}
