package runner

import (
	"context"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
)

// QueueCheck has the conductor judge a lane again as its worktree now is, without its agent.
// As Check does, it first adds to the lane's owned paths and to what the person accepts.
func (r *Runner) QueueCheck(ctx context.Context, id string, own, accept []string) error {
	if err := lane.CheckAccept(accept, lane.AcceptTests, lane.AcceptGit); err != nil {
		return err
	}
	locked, err := r.Recovery.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer locked.Unlock()
	l := locked.Lane
	if l.Verdict == nil {
		return fault.Input("lane %s is %s, and has no verdict to renew", id, l.Status).Hint("laneward show %s", id)
	}
	// What would keep the judge from starting is refused now, while the lane still has its verdict.
	if _, err := r.planAgain(ctx, locked, Request{Spec: lane.Spec{Owned: own}, Accept: accept}, "check"); err != nil {
		return err
	}
	if err := l.WithdrawVerdict(time.Now()); err != nil {
		return err
	}
	return locked.Save()
}
