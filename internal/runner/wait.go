package runner

import (
	"context"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/poll"
)

// The methods here keep a lane from starting while its API turns its key away.

// waitPollInterval is how soon a `run` that waits notices a `retry`.
const waitPollInterval = 500 * time.Millisecond

// awaitAPI returns once no lane has a wait for that account, and reports whether any had.
func (r *Runner) awaitAPI(ctx context.Context, locked *store.Locked, account string) (hasWaited bool, err error) {
	l := locked.Lane
	if account == "" || l.Judging {
		return false, nil
	}
	var told time.Time
	for {
		now := time.Now()
		waits, err := r.Store.Waits(ctx, now)
		wait, isHeld := waits[account]
		if err != nil || !isHeld {
			return !told.IsZero(), err
		}
		if !wait.Until.Equal(told) {
			told = wait.Until
			if wait, err = joinWait(locked, wait); err != nil {
				return true, err
			}
			r.say(l.ID).Step("%s (no attempt is spent; to try sooner: laneward retry %s)", wait.Sentence(now), l.ID)
		}
		if err := poll.Pause(ctx, min(waitPollInterval, wait.Until.Sub(now))); err != nil {
			return true, err
		}
	}
}

// holdForAPI gives a queued lane the wait that another lane has for the same key, if there is one.
func (r *Runner) holdForAPI(ctx context.Context, locked *store.Locked) (isHeld bool, err error) {
	l := locked.Lane
	if l.Spec.Agent == "" || l.Judging {
		return false, nil
	}
	waits, err := r.Store.Waits(ctx, time.Now())
	if err != nil || len(waits) == 0 {
		return false, err
	}
	// Only a plan tells which key the lane would use. If there can be none, the lane's run will say why.
	p, planErr := r.Planner.Plan(ctx, l)
	if planErr != nil {
		return false, context.Cause(ctx)
	}
	// Planning takes a while. To join a wait that `retry` has ended meanwhile would bring it back for every lane.
	waits, err = r.Store.Waits(ctx, time.Now())
	wait, isHeld := waits[p.Agent.Account]
	if err != nil || !isHeld {
		return false, err
	}
	_, err = joinWait(locked, wait)
	return true, err
}

// joinWait records on a lane the wait that Store.Waits gave for its key, and returns that as the lane has it.
func joinWait(locked *store.Locked, wait lane.Wait) (lane.Wait, error) {
	l := locked.Lane
	if wait.MetBy == l.ID {
		wait.MetBy = ""
	}
	if l.Status != lane.Pending || l.Paused { // `run` has taken it up again
		if err := l.Requeue(); err != nil {
			return wait, err
		}
	}
	l.SetWait(&wait)
	return wait, locked.Save()
}

// liftWait ends any wait of a locked lane, and that of the others with its key.
func (r *Runner) liftWait(ctx context.Context, l *lane.Lane) error {
	if l.Wait == nil {
		return nil
	}
	account := l.Wait.Account
	l.SetWait(nil)
	return r.Store.LiftWaits(ctx, account)
}
