package attempt

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
)

// ExitTimeout is the exit code of a command that Exec had to stop, as timeout(1) gives it.
const ExitTimeout = 124

// Exec runs a command where the agent would run, and returns its exit code. It gives no verdict.
func (s *Session) Exec(ctx context.Context, argv []string, streams container.Streams) (int, error) {
	// The person may be here to find out why a step fails, or to make room on the disk.
	if len(s.layers.installs) == 0 {
		if err := s.installBeneathWorktree(ctx); ctx.Err() != nil {
			return 0, context.Cause(ctx)
		} else if err != nil {
			s.say.Warn("nothing is installed: %v", err)
		}
	}
	code, err := s.execInWorktree(ctx, argv, streams)
	s.warnOfBlocked()
	return code, errors.Join(err, s.locked.Save())
}

func (s *Session) warnOfBlocked() {
	shown, more := lane.FewBlocked(s.Blocked())
	for _, blocked := range shown {
		what := blocked.Host
		if blocked.Method != "" {
			what = blocked.Name()
		}
		if blocked.Reason != "" {
			what += " (" + blocked.Reason + ")"
		}
		s.say.Warn("blocked %s: %s", what, blocked.Fix)
	}
	if more > 0 {
		s.say.Warn("blocked %d more: laneward net log %s", more, s.locked.Lane.ID)
	}
}

func (s *Session) execInWorktree(ctx context.Context, argv []string, streams container.Streams) (_ int, err error) {
	metered := s.startMetering(0)
	c, err := s.startInWorktree(ctx, forAgent)
	if err != nil {
		return 0, err
	}
	defer func() {
		err = errors.Join(err, c.Close())
		if metered.record().OverBudget {
			s.say.Warn("a model call was refused, because the lane's budget is spent")
		}
	}()
	command := streams.Command(argv)
	if attended := streams.Terminal != nil && streams.Terminal.Stdin; !attended {
		command.Timeout = s.plan.Timeout
	}
	exit, err := metered.run(ctx, c, command, false)
	c.WarnOfMemory("the command", exit)
	switch {
	case exit.TimedOutAfter > 0:
		s.say.Warn("stopped the command after %s, the lane's time limit", exit.TimedOutAfter)
		return ExitTimeout, nil
	case exit.SandboxEnded:
		return 0, sandbox.ErrEndedEarly
	}
	return exit.Code, err
}
