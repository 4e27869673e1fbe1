package runner

import (
	"cmp"
	"context"
	"errors"
	"io"
	"reflect"
	"time"

	"github.com/laneward/laneward/internal/attempt"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/remote"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
)

// The methods here take a remote lane through the steps that attempt.Session takes a local one through.

// runOnCluster is runAttempts for a remote lane.
func (r *Runner) runOnCluster(ctx context.Context, locked *store.Locked, p *plan.Plan, o attempt.Options) error {
	if err := remote.Check(locked.Lane, p); err != nil {
		return err
	}
	wasRunning := locked.Lane.Status == lane.Running
	err := r.Supervisor.TakeTurn(ctx, locked, p)
	if err == nil {
		err = r.Remote.Run(ctx, locked, remote.Options{
			Plan:        func(context.Context) (*plan.Plan, error) { return p, nil },
			MaxAttempts: o.MaxAttempts, Output: o.Streams.Stdout, Began: o.Began,
		})
	}
	if wasRunning {
		return err // as in Session.Run, the caller settles it
	}
	return r.settle(ctx, locked, err)
}

// followJob goes on with a lane whose Job some earlier process has made.
func (r *Runner) followJob(ctx context.Context, locked *store.Locked, output io.Writer) (*report.Lane, error) {
	l := locked.Lane
	err := r.Remote.Run(ctx, locked, remote.Options{
		Plan:        func(ctx context.Context) (*plan.Plan, error) { return r.planToGoOn(ctx, locked, "retry") },
		MaxAttempts: l.Job.MaxAttempts, Output: output, Began: time.Now(),
	})
	err = r.settle(ctx, locked, err)
	return r.Reports.Of(l), err
}

// rejoin is Run for a lane that is on the cluster already. It refuses a request that would change the lane.
func (r *Runner) rejoin(ctx context.Context, locked *store.Locked, req Request, output io.Writer) (*report.Lane, error) {
	l := locked.Lane
	if err := r.checkSameLane(ctx, locked, req); err != nil {
		return nil, err
	}
	amended := *l
	if err := r.amend(ctx, &amended, req.Spec); err != nil {
		return nil, err
	}
	if !reflect.DeepEqual(amended.Spec, l.Spec.With(lane.Spec{})) {
		return nil, fault.Input("lane %s is running on the cluster, so its flags cannot change", l.ID).
			Hint("to wait for its result: laneward run %s; or first: laneward stop %[1]s", l.ID)
	}
	r.say(l.ID).Step("following its Job %s", l.Job.Name)
	return r.followJob(ctx, locked, output)
}

// stopJob stops a lane that has a Job. With force it gives up a pod that does not hand over its work.
func (r *Runner) stopJob(ctx context.Context, locked *store.Locked, force bool) error {
	err := r.Remote.Stop(ctx, locked)
	if force && locked.Lane.Job != nil {
		r.Remote.Abandon(ctx, locked)
		err = store.ErrStopped
	}
	if errors.Is(err, store.ErrStopped) {
		return r.settle(ctx, locked, nil) // Stop pauses it
	}
	return r.settle(ctx, locked, err)
}

// settle saves a lane after its run, which ended with err. It returns err joined with its own failures.
func (r *Runner) settle(ctx context.Context, locked *store.Locked, err error) error {
	if err != nil && ctx.Err() != nil && locked.Lane.Job == nil {
		err = context.Cause(ctx)
	}
	return r.Recovery.Finish(ctx, locked, err)
}

// DescribeJob returns the manifest of the Job that would run the lane of req. It changes no lane, and asks the cluster nothing.
func (r *Runner) DescribeJob(ctx context.Context, req Request, isQueued bool) ([]byte, error) {
	if err := lane.CheckID(req.ID); err != nil {
		return nil, err
	}
	l, err := r.Store.Get(ctx, req.ID)
	if errors.Is(err, store.ErrNotFound) {
		l, _, err = r.newLane(ctx, req)
	} else if err == nil {
		err = r.amend(ctx, l, req.Spec)
	}
	if err != nil {
		return nil, err
	}
	if !l.Spec.IsRemote() {
		return nil, fault.Input("--dry-run prints the Job of a remote lane").Hint("pass --remote too")
	}
	p, err := r.Planner.Plan(ctx, l)
	if err != nil {
		return nil, err
	}
	if err := remote.Check(l, p); err != nil {
		return nil, err
	}
	attempts := 1
	if isQueued {
		attempts = unattendedAttempts
	}
	return remote.Manifest(l, p, cmp.Or(l.Spec.Attempts, attempts))
}
