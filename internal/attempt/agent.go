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
	"github.com/laneward/laneward/internal/netgate/meter"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/worktree"
)

// headway is how long an agent must work before it meets a limit, for the back-off to start afresh.
const headway = 5 * time.Minute

// An agentRun is one start of the agent, as it ended.
type agentRun struct {
	began    time.Time
	exit     lane.Exit
	question string
	summary  string
	// outcome is the agent's own account, and reading is the gate's.
	outcome agent.Outcome
	reading meter.Reading
	// isPreset says that the command was the preset's own, and not one of the person's.
	isPreset bool
	// attended says that the person was talking to the agent, and so saw whatever its API said.
	attended bool
	// inSession says that the lane's AgentSession is the one that it worked in.
	inSession bool
	// wasStopped says that Laneward ended it, because its calls could not succeed.
	wasStopped bool
}

// gaveUp reports whether the agent ended on an error, whatever its exit code. One whose
// last call was turned away or broke off has, even if it does not say so.
func (r agentRun) gaveUp() bool {
	return r.outcome.GaveUp || r.isPreset && (r.reading.Stalled || r.reading.KeyRefused || r.reading.BrokeOff)
}

func (r agentRun) failed() bool {
	return r.gaveUp() || !r.exit.Passed() && r.exit.Code != lane.ExitApproval
}

// metLimit reports whether the run failed because the API turned it away for now.
func (r agentRun) metLimit() bool {
	if r.reading.Limit == nil || r.reading.OverBudget || r.reading.KeyRefused || r.attended {
		return false
	}
	// An agent that was at work when its time ran out has failed, whatever some other model said.
	return r.failed() && (r.exit.Exited() || r.reading.Stalled)
}

// neverBegan reports whether the run failed before any model had spoken, and not because of the API's terms.
func (r agentRun) neverBegan() bool {
	isTurnedAway := r.reading.Limit != nil || r.reading.OverBudget || r.reading.KeyRefused
	return r.failed() && r.exit.Exited() && r.reading.Answered == 0 && r.summary == "" && !isTurnedAway
}

// runAgent runs the agent, in its own session if it has one, and records on the lane what it did.
// If a limit of the API ended the run, the lane has a Wait, and its attempt is still to be made.
func (s *Session) runAgent(ctx context.Context, streams container.Streams, began time.Time) error {
	l := s.lane
	resume := s.plan.Agent.Resume != nil && l.CanResume()
	run, err := s.startAgent(ctx, streams, began, resume)
	if err == nil && resume && run.neverBegan() {
		s.say.Step("the agent could not resume its session, so it starts from the brief")
		run, err = s.startAgent(ctx, streams, time.Now(), false)
	}
	if err != nil {
		return err
	}
	if run.metLimit() {
		limit := run.reading.Limit
		l.BeginWait(s.waitFor(limit), limit.Since.Sub(run.began) > headway, time.Now())
		return nil
	}

	end := lane.AgentEnd{
		Exit: run.exit, Question: run.question, Summary: run.summary,
		GaveUp: run.gaveUp(), WasStopped: run.wasStopped, OverBudget: run.reading.OverBudget, BrokeOff: run.reading.BrokeOff,
	}
	if run.reading.KeyRefused {
		end.RefusedKey, end.KeyFix = s.plan.Agent.Key, s.plan.Agent.KeyFix
	}
	failed := l.EndAgent(end)
	if run.inSession && !end.OverBudget && !failed {
		l.LeaveSession()
	}
	if note := run.exit.MemoryNote(); note != "" && !failed {
		s.say.Warn("the agent had a process killed%s; --memory raises it", note)
	}
	return nil
}

// startAgent runs the agent once, in a container of its own.
func (s *Session) startAgent(ctx context.Context, streams container.Streams, began time.Time, resume bool) (run agentRun, err error) {
	l := s.lane
	prompt, err := s.prompt(ctx, streams.Stdin != nil, resume)
	if err != nil {
		return run, err
	}
	planned := s.plan.Agent
	if resume {
		planned.Command = planned.Resume(l.AgentSession.ID)
	}
	l.StartAgent(s.logs.Sizes().Guard, resume)
	if err := s.locked.Enter("agent"); err != nil {
		return run, err
	}
	s.refused = nil
	defer func() {
		// A container that would not end may be refused more. Recovery then reads them all from the guard log.
		if !errors.Is(err, sandbox.ErrStillRunning) {
			recovery.RecordRefusals(l, s.refused)
		}
	}()

	metered := s.startMetering(l.Begun)
	c, err := s.startInWorktree(ctx, forAgent)
	if err != nil {
		return run, err
	}
	l.SetUnenforced(c.Unenforced)
	s.announce(time.Since(began))
	if resume {
		s.say.Step("the agent resumes its session")
	}
	// Creating the lane left garbage on the heap. Go would keep that memory for minutes in a process that only waits.
	defer time.AfterFunc(time.Second, func() {
		worktree.ForgetBaselines()
		debug.FreeOSMemory()
	}).Stop()

	log := s.logs.Section(fmt.Sprintf("attempt %d", l.Begun), planned.Command)
	command, output := connectAgent(planned, streams, prompt, log)
	command.Timeout = s.plan.Timeout
	metered.watchAgent(&command, output, resume)
	run = agentRun{began: time.Now(), isPreset: planned.Preset != nil, attended: command.Terminal != nil && command.Terminal.Stdin}
	run.exit, err = metered.run(ctx, c, command, !run.attended)
	run.question = output.finish()
	if err == nil {
		err = interruption(ctx, run.exit, command.Terminal != nil)
	}
	err = errors.Join(err, c.Close())

	// What was spent counts, however the run has ended.
	run.reading, run.outcome, run.summary = metered.record(), output.outcome(), s.lastMessage(output)
	if run.outcome.Recovered && run.exit.Code == 1 {
		run.exit.Code = 0
	}
	if run.summary != "" { // a model has spoken, even if the gate does not know its API
		metered.enterSession()
	}
	run.inSession, run.wasStopped = metered.inSession, metered.hasStopped
	l.AddCost(run.outcome.CostUSD, run.outcome.CostOfSession && (resume || run.inSession))
	if err != nil {
		return run, err
	}
	return run, log.Err()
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
