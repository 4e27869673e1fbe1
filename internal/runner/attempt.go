package runner

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/plain"
)

// attempt is a straight line: setup, agent, evidence, checks, verdict.
func (s *session) attempt(ctx context.Context, streams Streams, began time.Time) (*lane.Verdict, error) {
	l := s.lane
	if l.Judging {
		return s.judge(ctx, began)
	}
	if s.plan.unready != nil {
		return nil, s.plan.unready
	}
	// This stands if we are interrupted or killed, so that `check` does not
	// pass work that the agent never finished. Nor does that clear a broken rule.
	standing := l.AgentResult.Standing()
	if l.Attempts == l.Begun {
		standing = lane.AgentResult{} // it has had its verdict
	}
	l.Begun, l.AgentResult = l.Attempts+1, standing
	l.AgentResult.Fail(lane.KindAgent, "the agent did not run to its end")
	if err := errors.Join(s.logs.begin(l), s.enter("prepare")); err != nil {
		return nil, err
	}

	reason, err := setupReason(s.setUp(ctx), "")
	if reason != nil {
		l.AgentResult = l.AgentResult.Standing()
		l.AgentResult.Reasons = append(l.AgentResult.Reasons, *reason)
	} else if err == nil {
		err = s.runAgent(ctx, streams, began)
	}
	if err != nil {
		return nil, err
	}
	l.Judging = true
	return s.judge(ctx, began)
}

// runAgent runs the agent in a container of its own and records its conduct.
func (s *session) runAgent(ctx context.Context, streams Streams, began time.Time) error {
	prompt, err := s.prompt(ctx, streams.Stdin != nil)
	if err != nil {
		return err
	}
	s.lane.GuardFrom = new(sizeOf(s.logs.guard))
	if err := s.enter("agent"); err != nil {
		return err
	}
	refusals, err := s.inWorktree(ctx, false, func(b *box) error {
		s.announce(b, time.Since(began))
		log := s.logs.section(fmt.Sprintf("attempt %d", s.lane.Begun), s.plan.command)
		command, finish := s.agentCommand(streams, prompt, log)
		command.Env, command.Limit = b.env, s.plan.timeout

		// Making the lane left garbage, which an idle process would keep for minutes.
		defer time.AfterFunc(time.Second, debug.FreeOSMemory).Stop()
		code, err := b.Run(ctx, command)
		question := finish()
		conduct := s.lane.AgentResult.Standing()
		switch {
		case errors.Is(err, sandbox.ErrTimeout):
			conduct.Fail(lane.KindTimeout, "the agent was stopped after %s", s.plan.timeout)
		// At a shutdown the container may end a moment before our own signal comes.
		case errors.Is(err, sandbox.ErrVanished) && pause(ctx, pollInterval) == nil:
			conduct.Fail(lane.KindAgent, "%v", err)
		case err != nil:
			return err
		case command.Terminal != nil && code == 128+int(syscall.SIGINT):
			return sandbox.Interrupt{Signal: syscall.SIGINT} // Ctrl-C went straight to the agent
		default:
			conduct.Exited(code, question)
		}
		if last := len(conduct.Reasons) - 1; last >= 0 && conduct.Reasons[last].Kind != lane.KindGit {
			conduct.Reasons[last].Detail += s.memoryNote(b)
		} else {
			s.warnOfMemory(b, "the agent")
		}
		s.lane.AgentResult = conduct
		return log.err
	})
	if !errors.Is(err, sandbox.ErrUndead) { // which gives no refusals, so they are left to the guard log
		s.noteRefusals(refusals)
	}
	return err
}

// agentCommand connects the agent. With a brief it is unattended: it reads the
// brief, and its output is shown as plain text. Without one it has the
// caller's stdin and terminal. finish ends its output and returns its question, if any.
func (s *session) agentCommand(streams Streams, brief string, log io.Writer) (c sandbox.Command, finish func() string) {
	c = sandbox.Command{Argv: s.plan.command, Stdin: streams.Stdin, Terminal: streams.Terminal, Signals: streams.Signals}
	if brief != "" {
		c.Stdin, c.Terminal = strings.NewReader(brief), nil
	}
	var watchers []*lane.Markers
	output := func(to io.Writer) io.Writer {
		markers := &lane.Markers{Brief: brief}
		watchers = append(watchers, markers)
		screen := &capped{w: to, left: math.MaxInt} // a closed pager does not end the lane
		if c.Terminal != nil {
			return io.MultiWriter(log, screen, plain.NewWriter(markers))
		}
		return io.MultiWriter(log, plain.NewWriter(io.MultiWriter(screen, markers)))
	}
	c.Stdout = output(streams.Stdout)
	if streams.Stderr != nil {
		c.Stderr = output(streams.Stderr)
	}
	flush := func() error { return nil }
	if s.plan.preset != nil {
		// Apart from stderr, whose lines could otherwise land inside an event.
		if c.Stderr == nil {
			c.Stderr = output(streams.Stdout)
		}
		progress := s.plan.preset.Progress(c.Stdout)
		c.Stdout, flush = progress, progress.Close
	}
	return c, func() string {
		_ = flush() // the writers beneath it do not fail
		for _, markers := range watchers {
			if q := markers.Question(); q != "" {
				return q
			}
		}
		return ""
	}
}

func (s *session) announce(b *box, took time.Duration) {
	facts := []string{"rootless", plain.Count(len(s.plan.policy.Allowed), "domain") + " allowed", plain.Count(s.lane.Masked, "secret") + " masked"}
	if n := len(s.plan.swaps); n > 0 {
		facts = append(facts, plain.Count(n, "secret")+" bound")
	}
	if len(b.Unenforced) > 0 {
		facts = append(facts, "not enforced on this host: "+strings.Join(b.Unenforced, ", "))
	}
	s.lane.Unenforced = b.Unenforced
	s.step("sandbox ready in %.1fs (%s)", took.Seconds(), strings.Join(facts, ", "))
}
