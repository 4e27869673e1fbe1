package attempt

import (
	"context"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/poll"
)

// Start makes the lane running, once the lanes that it comes after are completed
// and no running lane owns overlapping paths. If it succeeds, call Finish.
func (s *Session) Start(ctx context.Context) error {
	if err := s.awaitEarlierLanes(ctx); err != nil {
		return err
	}
	for told := ""; ; {
		rival, err := s.locked.Start()
		if err != nil || rival == nil {
			return err
		}
		news := "waiting for lane " + rival.ID + ", whose paths overlap"
		// This recovers the rival if its supervisor has died, or we would wait for ever.
		if rival, err = s.supervisor.Recovery.Refresh(ctx, rival); err != nil {
			return err
		}
		if rival != nil && s.supervisor.Store.IsUnfollowed(rival) {
			news += ", and whose Job nothing follows: laneward run " + rival.ID
		}
		if news != told {
			told = news
			s.say.Step("%s", news)
		}
		if err := poll.Pause(ctx, poll.Interval); err != nil {
			return err
		}
	}
}

// TakeTurn does for a lane that runs on another machine what Session.Run does before the first attempt: it makes
// the lane running, and puts it on the changes of the lanes that it comes after. The caller must then call Recoverer.Settle.
func (sv *Supervisor) TakeTurn(ctx context.Context, locked *store.Locked, p *plan.Plan) error {
	if err := locked.Tree.Reattach(ctx); err != nil {
		return err
	}
	s := &Session{supervisor: sv, locked: locked, lane: locked.Lane, plan: p, say: sv.Progress.For(locked.ID)}
	if s.lane.Status != lane.Running {
		if err := s.Start(ctx); err != nil {
			return err
		}
	}
	return s.stackOnEarlierLanes(ctx)
}

// Finish saves the lane after its run, which ended with err. A lane that has
// no verdict becomes pending again. It returns err joined with its own failures.
func (s *Session) Finish(ctx context.Context, err error) error {
	return s.supervisor.Recovery.Finish(ctx, s.locked, err)
}

func (s *Session) awaitEarlierLanes(ctx context.Context) error {
	l := s.lane
	for told := ""; ; {
		id, status := l.Awaits(s.supervisor.Store.Statuses(ctx))
		switch {
		case id == "":
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case status == "":
			return fault.Input("lane %s comes after %s, which is gone", l.ID, id).Hint("add that again, or: laneward rm %s", l.ID)
		case status == lane.Failed:
			return fault.Input("lane %s comes after %s, which failed", l.ID, id).Hint("laneward show %s", id)
		}
		// Get also recovers it if its supervisor has died, or we would wait for ever.
		earlier, err := s.supervisor.Recovery.Get(ctx, id)
		if err != nil {
			return err
		}
		if news := s.describeWait(earlier); news != told && earlier.Status == status {
			told = news
			s.say.Step("%s", news)
		}
		if err := poll.Pause(ctx, poll.Interval); err != nil {
			return err
		}
	}
}

// describeWait says what an earlier lane is doing, and what it takes if it will not go on by itself.
func (s *Session) describeWait(earlier *lane.Lane) string {
	news := "waiting for lane " + earlier.ID + ", which "
	switch {
	case earlier.Status == lane.WaitingApproval:
		return news + "waits for approval: laneward show " + earlier.ID
	case earlier.Waiting(time.Now()) != nil && !earlier.Paused:
		return news + "waits for its API: laneward show " + earlier.ID
	case earlier.Status == lane.Pending && s.supervisor.Store.Conductor() == nil:
		return news + "no conductor is running to start: laneward run " + earlier.ID
	case s.supervisor.Store.IsUnfollowed(earlier):
		return news + "is in a Job that nothing follows: laneward run " + earlier.ID
	case earlier.Paused:
		return news + "is stopped: laneward retry " + earlier.ID
	}
	return news + earlier.Status.Predicate()
}
