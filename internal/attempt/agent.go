package attempt

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/worktree"
)

// runAgent runs the agent in a container of its own, and records on the lane what it did.
func (s *Session) runAgent(ctx context.Context, streams container.Streams, began time.Time) (err error) {
	l := s.lane
	prompt, err := s.prompt(ctx, streams.Stdin != nil)
	if err != nil {
		return err
	}
	l.StartAgent(s.logs.Sizes().Guard)
	if err := s.locked.Enter("agent"); err != nil {
		return err
	}
	s.refused = nil
	defer func() {
		// A container that would not end may be refused more. Recovery then reads them all from the guard log.
		if !errors.Is(err, sandbox.ErrStillRunning) {
			recovery.RecordRefusals(l, s.refused)
		}
	}()

	c, err := s.startInWorktree(ctx, forAgent)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	l.SetUnenforced(c.Unenforced)
	s.announce(time.Since(began))
	// Creating the lane left garbage on the heap. Go would keep that memory for minutes in a process that only waits.
	defer time.AfterFunc(time.Second, func() {
		worktree.ForgetBaselines()
		debug.FreeOSMemory()
	}).Stop()

	log := s.logs.Section(fmt.Sprintf("attempt %d", l.Begun), s.plan.Agent.Command)
	command, output := connectAgent(s.plan.Agent, streams, prompt, log)
	command.Timeout = s.plan.Timeout
	exit, err := c.RunToExit(ctx, command)
	question := output.finish()
	if err != nil {
		return err
	}
	if err := interruption(ctx, exit, command.Terminal != nil); err != nil {
		return err
	}
	failed := l.EndAgent(exit, question)
	l.SetSummary(s.lastMessage(output))
	if !failed {
		c.WarnOfMemory("the agent", exit)
	}
	return log.Err()
}

// interruption returns an error if the agent's end was not its own doing, so that it costs no attempt.
func interruption(ctx context.Context, exit lane.Exit, onTerminal bool) error {
	if exit.SandboxEnded {
		// At a shutdown the container may end a moment before our own signal comes.
		return poll.Pause(ctx, poll.Interval)
	}
	if onTerminal && exit.Code == 128+int(syscall.SIGINT) {
		return sandbox.Interrupt{Signal: syscall.SIGINT} // Ctrl-C went straight to the agent
	}
	return nil
}

// prompt is what the agent reads on its stdin, or "" if it gets the caller's.
func (s *Session) prompt(ctx context.Context, attended bool) (string, error) {
	l, preset := s.lane, s.plan.Agent.Preset
	if attended && l.Spec.Brief == "" && len(l.Decisions) == 0 && len(l.Revisions) == 0 {
		return "", nil
	}
	if preset == nil {
		return l.Prompt(), nil
	}
	allowed, err := s.supervisor.Allowlists.Of(ctx, l.Subject(), s.plan.Settings)
	if err != nil {
		return "", err
	}
	rules := agent.Rules{
		Lane: l.ID, Owned: l.Spec.Owned, ReadOnly: l.Spec.ReadOnly, Allowed: allowed.Entries,
		Submodules:     s.locked.Tree.Submodules().Paths(),
		MayChangeTests: slices.Contains(l.Spec.Accept, lane.AcceptTests), StrictGit: s.plan.Settings.GitStrict,
	}
	for _, check := range s.plan.Settings.Checks {
		rules.Checks = append(rules.Checks, plain.Command(check.Command))
	}
	return preset.Prompt(l.Prompt(), rules), nil
}

// announce tells the person what the agent's sandbox is like.
func (s *Session) announce(took time.Duration) {
	policy := s.plan.Network.Policy
	facts := []string{
		"rootless",
		plain.Count(rule.CountHosts(slices.Concat(policy.Allowed, policy.API.Reachable())), "domain") + " allowed",
		plain.Count(s.lane.Masked, "secret") + " masked",
	}
	if n := len(s.plan.Secrets); n > 0 {
		facts = append(facts, plain.Count(n, "secret")+" bound")
	}
	if len(s.lane.Unenforced) > 0 {
		facts = append(facts, "not enforced on this host: "+strings.Join(s.lane.Unenforced, ", "))
	}
	s.say.Step("sandbox ready in %.1fs (%s)", took.Seconds(), strings.Join(facts, ", "))
}
