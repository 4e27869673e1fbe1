package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"time"

	"github.com/laneward/laneward/internal/attempt"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/worktree"
)

// unattendedAttempts is how many a lane gets under the conductor, unless its flags say otherwise.
const unattendedAttempts = 3

// Run creates the lane if it is new, runs its agent and judges the result.
// After an error the lane is pending again, and is reported too if it exists.
// attempt.Session.Run has the steps from its start to its verdict.
func (r *Runner) Run(ctx context.Context, req Request, streams container.Streams) (*report.Lane, error) {
	began := time.Now()
	locked, err := r.Recovery.LockToFollow(ctx, req.ID, store.LockTimeout)
	if err != nil {
		return nil, err
	}
	defer locked.Unlock()
	return r.runLocked(ctx, locked, req, streams, began)
}

func (r *Runner) runLocked(ctx context.Context, locked *store.Locked, req Request, streams container.Streams, began time.Time) (_ *report.Lane, err error) {
	ctx, done := locked.UntilStopped(ctx)
	defer done()

	hasRejoined := false
	if locked.Lane != nil && locked.Lane.Job != nil {
		if result, err := r.rejoin(ctx, locked, req, streams.Stdout); err != nil || locked.Lane.Wait == nil {
			return result, err
		}
		hasRejoined = true // and its pod has left it waiting for its API
	}
	var p *plan.Plan
	switch {
	case locked.Lane == nil:
		p, err = r.create(ctx, locked, req, func(p *plan.Plan) error { return r.checkCanStart(ctx, req, p) })
	case hasRejoined:
		p, err = r.planToGoOn(ctx, locked, "run")
	default:
		p, err = r.prepareRerun(ctx, locked, req)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	l := locked.Lane
	if len(l.Spec.Owned) == 0 && !l.Spec.ReadOnly {
		r.say(l.ID).Warn("it owns no paths, so any change fails it; name them with --own")
	}

	err = r.runThroughLimits(ctx, locked, p, attempt.Options{Streams: streams.Until(ctx), MaxAttempts: cmp.Or(l.Spec.Attempts, 1), Began: began})
	if l.Status == lane.Pending && !l.Paused && recovery.StoppedByHand(err) { // while it waited for its turn
		l.Pause()
		err = errors.Join(err, locked.Save())
	}
	return r.Reports.Of(l), err
}

// checkCanStart refuses to make a lane for `run` that could not start.
func (r *Runner) checkCanStart(ctx context.Context, req Request, p *plan.Plan) error {
	if p.NotReady != nil || !req.Spec.IsRemote() {
		return p.NotReady
	}
	return r.Remote.CheckAccess(ctx, p.Settings.Kubernetes)
}

// runThroughLimits is runAttempts, again after each wait for the agent's API. Nothing of the lane runs during one.
func (r *Runner) runThroughLimits(ctx context.Context, locked *store.Locked, p *plan.Plan, o attempt.Options) error {
	for {
		hasWaited, err := r.awaitAPI(ctx, locked, p.Agent.Account)
		if hasWaited && err == nil {
			p, err = r.planToGoOn(ctx, locked, "run") // the person may have stored another key, or changed the settings
		}
		if err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		if !hasWaited {
			if err := r.runAttempts(ctx, locked, p, o); err != nil || locked.Lane.Wait == nil {
				return err
			}
		}
		o.Began = time.Now()
	}
}

func (r *Runner) runAttempts(ctx context.Context, locked *store.Locked, p *plan.Plan, o attempt.Options) error {
	if locked.Lane.Spec.IsRemote() {
		return r.runOnCluster(ctx, locked, p, o)
	}
	session, err := r.Supervisor.Open(ctx, locked, p)
	if err != nil {
		return err
	}
	err = session.Run(ctx, o)
	return session.Close(ctx, err)
}

// prepareRerun readies an existing lane for another run, with all its attempts ahead of it.
func (r *Runner) prepareRerun(ctx context.Context, locked *store.Locked, req Request) (*plan.Plan, error) {
	l := locked.Lane
	if l.Status == lane.WaitingApproval {
		return nil, errUnanswered(l)
	}
	if err := lane.CheckAccept(req.Accept, lane.AcceptTests, lane.AcceptSettings); err != nil {
		return nil, err
	}
	before := l.Spec
	l.ReviewEndpoint()
	p, err := r.planAgain(ctx, locked, req, "run")
	if err != nil {
		return nil, err
	}
	l.RenewAttempts()
	if !l.Spec.SameTask(before) {
		l.ChangeTask()
	}
	if l.Judging {
		r.say(l.ID).Step("its agent had finished, so it goes on to its verdict")
		return p, nil
	}
	return p, p.NotReady
}

// RunQueued runs a pending lane unattended, for the conductor. It waits for no
// other lane, and returns no report if this one is no longer free to start.
// It also follows a remote lane whose Job no process does.
//
// An error that is not the lane's doing goes on its record, and into the report's
// HeldBy. It also pauses the lane if lastTry is set, or if waiting cannot mend it.
func (r *Runner) RunQueued(ctx context.Context, id string, lastTry bool) (*report.Lane, error) {
	began := time.Now()
	locked, err := r.Recovery.LockToFollow(ctx, id, 2*poll.Interval)
	if err != nil {
		return nil, err
	}
	defer locked.Unlock()
	ctx, done := locked.UntilStopped(ctx)
	defer done()

	l := locked.Lane
	if l != nil && l.Job != nil {
		return r.followJob(ctx, locked, io.Discard)
	}
	alone := lane.Queue{Slots: 1, Status: r.Store.Statuses(ctx)} // the conductor counts the slots
	if l == nil || alone.BlockedBy(l) != "" {
		return nil, nil
	}
	if isHeld, err := r.holdForAPI(ctx, locked); err != nil {
		return nil, err
	} else if isHeld {
		return r.Reports.Of(l), nil
	}
	// The lane is running before it is planned, which may have to start the engine or build an image.
	l.Enter("prepare", began)
	if rival, err := locked.Start(); rival != nil || err != nil {
		return nil, err
	}
	err = r.runUnattended(ctx, locked, began)
	err = errors.Join(err, r.Recovery.Settle(ctx, l, err))
	if l.Trouble != "" && (lastTry || errors.Is(err, worktree.ErrConflict)) {
		l.Pause()
	}
	if saveErr := locked.Save(); saveErr != nil {
		return nil, cmp.Or(err, saveErr) // the record still says running, so the lane will be recovered
	}
	result := r.Reports.Of(l)
	result.HeldBy = cmp.Or(l.Troubled(), result.HeldBy)
	return result, err
}

func (r *Runner) runUnattended(ctx context.Context, locked *store.Locked, began time.Time) error {
	p, err := r.planToGoOn(ctx, locked, "retry")
	if err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return r.runAttempts(ctx, locked, p, attempt.Options{
		Streams: container.Streams{Stdout: io.Discard}, MaxAttempts: cmp.Or(locked.Lane.Spec.Attempts, unattendedAttempts), Began: began,
	})
}

// planToGoOn plans a lane as it stands, and refuses it if its agent is due and cannot start.
func (r *Runner) planToGoOn(ctx context.Context, locked *store.Locked, command string) (*plan.Plan, error) {
	p, err := r.planAgain(ctx, locked, Request{}, command)
	if err != nil || locked.Lane.Judging {
		return p, err
	}
	return p, p.NotReady
}

// planAgain adds req to an existing lane and plans it. It refuses whatever would keep the judge
// from starting. command is the one that a refusal suggests.
func (r *Runner) planAgain(ctx context.Context, locked *store.Locked, req Request, command string) (*plan.Plan, error) {
	if err := locked.Tree.CheckNoGitOperation(); err != nil {
		return nil, err
	}
	p, err := r.resume(ctx, locked, req)
	if err != nil {
		return nil, err
	}
	return p, r.Planner.FollowSettings(ctx, locked.Lane, p.Settings, command, req.Accept)
}
