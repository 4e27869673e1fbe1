// Package attempt takes a lane from its start to its verdict: setup, the agent,
// the judge, and again if the agent may retry.
//
// Call Supervisor.Open with a locked lane and its plan, then Session.Run, then
// Session.Close. Session.Run, in this file, is the whole path.
package attempt

import (
	"context"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
)

// Options say how a lane is run.
type Options struct {
	// Streams show the agent's output. With no Stdin the agent is unattended.
	Streams     container.Streams
	MaxAttempts int
	// Began is when the person asked. The first verdict's duration counts from it.
	Began time.Time
}

// Run runs the lane until it has a verdict that stands. After an error the lane
// is pending again, with its work kept. So it is after a limit of the agent's API, with a Wait.
//
// If the lane is running already, as under Runner.RunQueued, Run calls neither
// Start nor Finish. The caller must then call Recoverer.Settle and save the lane.
func (s *Session) Run(ctx context.Context, o Options) (err error) {
	l := s.lane

	// Wait for the lanes that come first, and for any whose paths overlap.
	if l.Status != lane.Running {
		if err := s.Start(ctx); err != nil {
			return err
		}
		defer func() { err = s.Finish(ctx, err) }()
	}
	if err := s.stackOnEarlierLanes(ctx); err != nil {
		return err
	}

	for began := o.Began; ; began = time.Now() {
		// A lane that was interrupted after its agent had ended goes straight to the judge.
		if !l.Judging {
			if err := s.beginAttempt(ctx); err != nil {
				return err
			}
			setupFailure, err := s.setUpForAgent(ctx)
			if err != nil {
				return err
			}
			if setupFailure != nil {
				l.FailSetup(*setupFailure)
			} else if err := s.runAgent(ctx, o.Streams, began); err != nil {
				return err
			}
			if l.Wait != nil { // the API has turned the agent away, so this attempt is made again later
				return nil
			}
			l.BeginJudging()
		}

		verdict, err := s.judge(ctx, began)
		if err != nil {
			return err
		}
		if err := s.locked.LoadRevisions(context.WithoutCancel(ctx)); err != nil {
			return err
		}
		again, err := l.EndAttempt(verdict, o.MaxAttempts)
		if err != nil || !again {
			return err
		}
		s.announceNextAttempt(verdict)
	}
}

func (s *Session) announceNextAttempt(last *lane.Verdict) {
	if s.lane.HasUnreadRevision() {
		s.say.Step("attempt %d is judged; going on with the revision that you sent", s.lane.Attempts)
		return
	}
	s.say.Step("attempt %d failed: %s; trying again", s.lane.Attempts, last.Reasons[0].Sentence())
}

func (s *Session) beginAttempt(ctx context.Context) error {
	if s.plan.NotReady != nil {
		return s.plan.NotReady
	}
	if err := s.locked.LoadRevisions(ctx); err != nil {
		return err
	}
	s.lane.BeginAttempt()
	if err := s.logs.BeginAttempt(s.lane.Begun); err != nil {
		return err
	}
	return s.locked.Enter("prepare")
}

// setUpForAgent is SetUp, but returns no failure that only the agent can mend.
func (s *Session) setUpForAgent(ctx context.Context) (failure *lane.Reason, err error) {
	failure, err = s.SetUp(ctx)
	switch {
	case err != nil:
		return nil, err
	case failure == nil:
		s.lane.SetupSucceeded()
	case s.lane.MayMendSetup:
		s.say.Warn("%s; the agent runs all the same, since the lane's change may be the cause", failure.Detail)
		return nil, nil
	}
	return failure, nil
}
