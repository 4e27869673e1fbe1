package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
)

// Check judges a lane again without its agent, after adding to its owned paths and to what the person accepts.
func (r *Runner) Check(ctx context.Context, id string, own, accept []string) (*report.Lane, error) {
	began := time.Now()
	if err := lane.CheckAccept(accept, lane.AcceptTests, lane.AcceptGit, lane.AcceptSettings); err != nil {
		return nil, err
	}
	locked, err := r.Recovery.Lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer locked.Unlock()
	ctx, done := locked.UntilStopped(ctx)
	defer done()

	if err := checkStarted(ctx, locked); err != nil {
		return nil, err
	}
	return r.checkLocked(ctx, locked, Request{Spec: lane.Spec{Owned: own}, Accept: accept}, began)
}

func (r *Runner) checkLocked(ctx context.Context, locked *store.Locked, req Request, began time.Time) (*report.Lane, error) {
	p, err := r.planAgain(ctx, locked, req, "check")
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	session, err := r.Supervisor.Open(ctx, locked, p)
	if err != nil {
		return r.Reports.Of(locked.Lane), err
	}
	err = session.Check(ctx, began)
	err = session.Close(ctx, err)
	return r.Reports.Of(locked.Lane), err
}

// checkStarted refuses to judge a lane whose work has not begun. It would
// complete, and the lanes that come after it would start without that work.
func checkStarted(ctx context.Context, locked *store.Locked) error {
	l := locked.Lane
	if len(l.Spec.After) > 0 && !l.Stacked {
		return fault.Input("lane %s comes after %s, and has not started", l.ID, l.Spec.After[0]).Hint("laneward run %s", l.ID)
	}
	if l.HasUnreadRevision() {
		return fault.Input("lane %s has a revision that its agent has not read", l.ID).Hint("laneward run %s", l.ID)
	}
	if l.Begun > 0 || l.Verdict != nil || l.Judging {
		return nil
	}
	if l.Spec.HasAgent() {
		return fault.Input("no agent has run in lane %s, so there is nothing to judge", l.ID).Hint("laneward run %s", l.ID)
	}
	// A lane that was given no agent is the person's own to work in.
	evidence, err := locked.Tree.Evidence(ctx)
	if err == nil && len(evidence.Changes) == 0 {
		return fault.Input("no agent has run in lane %s and nothing has changed there, so there is nothing to judge", l.ID).
			Hint("laneward run %s -- COMMAND...; to check the base itself: laneward baseline", l.ID)
	}
	return nil // the judge meets any error again, and knows what to make of it
}
