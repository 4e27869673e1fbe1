package container

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/stall"
)

// reminderInterval is how often the person is told that a step is still running.
const reminderInterval = 30 * time.Second

// RunStep runs one of the person's commands, such as a check. Its output goes
// to the log under title, and if it fails, the lines that say why are in the Exit.
func (c *Container) RunStep(ctx context.Context, title string, argv []string, limit time.Duration) (lane.Exit, error) {
	slog.Debug("step began", "lane", c.spec.Template.Owner, "step", title)
	log := c.spec.Logs.Section(title, argv)
	stopReminding := stall.Every(ctx, reminderInterval, func(elapsed time.Duration) {
		c.say.Step("%s: %s is still running (%s)", title, argv[0], elapsed)
	})
	defer stopReminding()
	var excerpt logs.Excerpt
	exit, err := c.RunToExit(ctx, sandbox.Command{Argv: argv, Stdout: io.MultiWriter(log, &excerpt), Timeout: limit})
	if err != nil {
		return exit, err
	}
	exit.Output = excerpt.End() // which shows how far it got, if it was stopped
	if exit.Exited() && exit.Code != 0 {
		exit.Output = excerpt.Cause()
	}
	if !exit.Passed() {
		return exit, nil
	}
	c.WarnOfMemory(title, exit)
	return exit, log.Err()
}

// SetupError is a setup command or a migration that did not pass. It counts
// against the lane, where any other error is Laneward's or the engine's.
type SetupError struct{ Reason lane.Reason }

func (e *SetupError) Error() string { return e.Reason.Detail }

// RunSetup runs commands in order. It returns a *SetupError for the first that fails.
func (c *Container) RunSetup(ctx context.Context, title string, commands [][]string, limit time.Duration) error {
	for _, argv := range commands {
		exit, err := c.RunStep(ctx, title, argv, limit)
		if err != nil {
			return err
		}
		if !exit.Passed() {
			return &SetupError{Reason: lane.SetupFailure(argv, exit)}
		}
	}
	return nil
}

// CloseAfterSetup closes a container whose commands ended with err, and returns
// the errors of both. If closing fails, it leaves out a *SetupError, which
// SetupFailure would take for the whole error: the container may still be running.
func (c *Container) CloseAfterSetup(err error) error {
	closeErr := c.Close()
	if closeErr == nil {
		return err
	}
	_, otherErr := SetupFailure(err)
	return errors.Join(otherErr, closeErr)
}

// SetupFailure splits an error in two: the reason if it is a *SetupError, or else the error as it is.
func SetupFailure(err error) (*lane.Reason, error) {
	if failed, ok := errors.AsType[*SetupError](err); ok {
		return &failed.Reason, nil
	}
	return nil, err
}
