package attempt

import (
	"context"
	"errors"
	"io"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/meter"
	"github.com/laneward/laneward/internal/sandbox"
)

const (
	// quitGrace is how long an agent gets to end by itself, once its calls cannot succeed.
	quitGrace = 5 * time.Second
	// An agent may sit out a limit by itself for a while, which keeps its subagents alive. Past
	// that it is stopped, so that it uses up neither its time limit nor a slot.
	patienceWithTime    = time.Minute      // if the API has named a time
	patienceWithoutTime = 20 * time.Second // if it has not
)

// errCallsFail is the cause with which an agent is stopped because its calls cannot succeed.
var errCallsFail = errors.New("the agent's calls to its API cannot succeed")

// A metering follows the meter of one container, and keeps the lane's record up to date with it.
type metering struct {
	session *Session
	meter   *meter.Meter
	// attempt is the one that the tokens count for, or 0 for a command of the person's.
	attempt int
	// counted is what the lane has been given of the meter's tokens.
	counted map[string]meter.Tokens

	// outcome gives what the agent has said of its run. It is nil for a command of the person's.
	outcome func() agent.Outcome
	// printed rings when the agent has printed something, which may be the name of its session.
	printed bell
	// resumed says that the agent was started in the lane's session, and inSession that it is known to be in one.
	resumed, inSession bool
	// earlier is the session that the lane had before this run.
	earlier lane.AgentSession
	// hasStopped says that the agent was stopped because its calls could not succeed.
	hasStopped bool
}

// A bell is a channel that gets a value when it is written to. Several writes may share one value.
type bell chan struct{}

func (b bell) Write(p []byte) (int, error) {
	select {
	case b <- struct{}{}:
	default:
	}
	return len(p), nil
}

// startMetering gives the next container of the agent's a meter with what is left of the lane's budget.
func (s *Session) startMetering(attempt int) *metering {
	s.lane.SetBudget(s.plan.Budget)
	allowance := int64(meter.Unlimited)
	if ceiling := s.lane.Budget.Ceiling(); ceiling > 0 {
		allowance = ceiling - s.lane.Usage.Tokens().Spent()
	}
	s.meter = meter.New(allowance)
	return &metering{session: s, meter: s.meter, attempt: attempt, earlier: s.lane.AgentSession}
}

// watchAgent has m record the session that the agent names in its output. resumed says that it is started in the lane's.
func (m *metering) watchAgent(command *sandbox.Command, output *agentOutput, resumed bool) {
	m.outcome, m.resumed, m.printed = output.outcome, resumed, make(bell, 1)
	command.Stdout = io.MultiWriter(command.Stdout, m.printed)
}

// run is Container.RunToExit while the meter is followed. With mayStop, a command whose calls cannot succeed is stopped.
func (m *metering) run(ctx context.Context, c *container.Container, command sandbox.Command, mayStop bool) (lane.Exit, error) {
	running, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	end := m.follow(func() {
		if mayStop {
			stop(errCallsFail)
		}
	})
	exit, err := c.RunToExit(running, command)
	end()
	if errors.Is(err, errCallsFail) {
		m.hasStopped = true
		return lane.Exit{Code: 128 + int(syscall.SIGTERM)}, context.Cause(ctx)
	}
	return exit, err
}

// follow saves the lane after each of the meter's changes, so that a kill loses no count. If the
// calls cannot succeed, it calls stop. Nothing else may touch the lane until end has returned.
func (m *metering) follow(stop func()) (end func()) {
	ending, ended := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(ended)
		var overdue <-chan time.Time
		for {
			select {
			case <-ending:
				return
			case <-overdue:
				stop()
			case <-m.printed:
				m.saveNewSession()
			case <-m.meter.Changed():
				reading := m.record()
				m.holdOtherLanes(reading)
				_ = m.session.locked.Save() // the save that ends the run reports any error
				patience, isStuck := patienceWith(reading, time.Now())
				if !isStuck {
					overdue = nil
				} else if overdue == nil || reading.Stalled {
					overdue = time.After(patience)
				}
			}
		}
	}()
	return func() {
		close(ending)
		<-ended
	}
}

// patienceWith reports whether the agent's calls are failing, and if so how long it may go on trying.
func patienceWith(reading meter.Reading, now time.Time) (patience time.Duration, isStuck bool) {
	switch {
	case reading.OverBudget, reading.KeyRefused:
		return quitGrace, true
	case !reading.Stalled:
		return 0, false
	}
	limit := reading.Limit
	if limit.Until.IsZero() {
		return max(0, limit.Since.Add(patienceWithoutTime).Sub(now)), true
	}
	if isTooLongToSitOut(limit) {
		return 0, true
	}
	return limit.Until.Add(patienceWithoutTime).Sub(now), true
}

func isTooLongToSitOut(limit *meter.Limit) bool {
	return limit.Until.Sub(limit.Since) > patienceWithTime
}

// record gives the lane what is new on the meter, and returns the reading.
func (m *metering) record() meter.Reading {
	l, reading := m.session.lane, m.meter.Reading()
	for model, now := range reading.ByModel {
		if before := m.counted[model]; now != before {
			more := lane.Tokens{Input: now.Input - before.Input, Output: now.Output - before.Output, Cached: now.Cached - before.Cached}
			l.AddTokens(m.attempt, model, more)
		}
	}
	m.counted = reading.ByModel
	if reading.Answered > 0 {
		m.enterSession()
	} else if m.inSession { // what looked like the first answer has turned out to be a side call
		l.RestoreSession(m.earlier)
		m.inSession = false
	}
	return reading
}

// saveNewSession is for an agent that names its session only after the model's answer, and may then work for long without a call.
func (m *metering) saveNewSession() {
	if m.inSession {
		return
	}
	m.record()
	if m.inSession {
		_ = m.session.locked.Save() // as in follow
	}
}

// enterSession records the agent's session, if it has named one. Call it only once a model has
// spoken: until then the session is empty, and must not replace one that is worth resuming.
func (m *metering) enterSession() {
	if m.outcome == nil {
		return
	}
	if id := m.outcome().Session; id != "" {
		m.session.lane.EnterSession(id, m.resumed || m.inSession)
		m.inSession = true
	}
}

// holdOtherLanes keeps lanes with the same key from starting while the agent sits out a limit by itself.
func (m *metering) holdOtherLanes(reading meter.Reading) {
	s := m.session
	if m.attempt == 0 {
		return
	}
	if !reading.Stalled {
		s.lane.SetWait(nil)
		return
	}
	wait := s.waitFor(reading.Limit)
	isNews := s.lane.Wait == nil || !s.lane.Wait.Until.Equal(wait.Until)
	if wait.Until.IsZero() {
		wait.Until = reading.Limit.Since.Add(patienceWithoutTime)
	} else if isNews && !isTooLongToSitOut(reading.Limit) {
		s.say.Step("%s", wait.Sentence(time.Now()))
	}
	s.lane.SetWait(&wait)
}

func (s *Session) waitFor(limit *meter.Limit) lane.Wait {
	return lane.Wait{Cause: string(limit.Cause), Until: limit.Until, Account: s.plan.Agent.Account}
}
