// Package recovery puts right what has happened to a lane while no process had
// it locked: its supervisor was killed, the power was cut, its repository moved,
// or the person rebased it with git.
//
// Nothing runs in the background. Operations get their lanes through
// Recoverer.Lock and Recoverer.Get, which recover each first if it needs that.
package recovery

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
)

// Recoverer recovers one person's lanes.
type Recoverer struct {
	Dirs       home.Dirs
	Store      *store.Store
	Containers *container.Host
	Services   *services.Host
	Planner    *plan.Planner
	Remover    *removal.Remover
	Progress   progress.Reporter
}

// Lock locks and recovers a lane that exists.
func (r *Recoverer) Lock(ctx context.Context, id string) (*store.Locked, error) {
	return r.LockWithin(ctx, id, store.LockTimeout)
}

// LockWithin is Lock, and waits up to timeout for a lane that is in use.
func (r *Recoverer) LockWithin(ctx context.Context, id string, timeout time.Duration) (*store.Locked, error) {
	for {
		if _, err := r.Store.Get(ctx, id); err != nil {
			return nil, err
		}
		locked, err := r.LockID(ctx, id, timeout)
		if err != nil || locked.Lane != nil {
			return locked, err
		}
		locked.Unlock() // it was removed meanwhile, which the next Get reports
	}
}

// LockID locks an id, which need not have a lane, and recovers its lane if it has one.
// A lane that is on a cluster counts as in use, whether or not a process follows it.
func (r *Recoverer) LockID(ctx context.Context, id string, timeout time.Duration) (*store.Locked, error) {
	locked, err := r.LockToFollow(ctx, id, timeout)
	if err != nil || locked.Lane == nil || locked.Lane.Job == nil {
		return locked, err
	}
	locked.Unlock()
	// %.0w wraps ErrBusy without its text, which speaks of another command.
	return nil, fault.Input("lane %s is on the cluster, in the Job %s%.0w", id, locked.Lane.Job.Name, store.ErrBusy).
		Hint("to wait for its result: laneward run %s; or: laneward stop %[1]s", id)
}

// LockToFollow is LockID for a caller that knows what to do with a lane that has a Job.
func (r *Recoverer) LockToFollow(ctx context.Context, id string, timeout time.Duration) (*store.Locked, error) {
	locked, err := r.Store.Lock(ctx, id, timeout)
	if err != nil || locked.Lane == nil {
		return locked, err
	}
	if err := r.recover(ctx, locked); err != nil {
		locked.Unlock()
		return nil, err
	}
	return locked, nil
}

// Get returns a lane to look at, after any recovery that is due.
func (r *Recoverer) Get(ctx context.Context, id string) (*lane.Lane, error) {
	l, err := r.Store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	l, err = r.Refresh(ctx, l)
	if l == nil && err == nil {
		return r.Store.Get(ctx, id) // for its error
	}
	return l, err
}

// Refresh returns l as it is after any recovery that is due, or nil if it was
// only ever half made. A lane that a live process has locked needs none.
func (r *Recoverer) Refresh(ctx context.Context, l *lane.Lane) (*lane.Lane, error) {
	if !r.looksInUse(l) && !r.mayHavePowerCutDamage(l) && !checkoutIsGone(l) && !r.mayBeRebasedByGit(ctx, l) {
		return l, nil
	}
	locked, err := r.LockID(ctx, l.ID, 0)
	switch {
	case errors.Is(err, store.ErrBusy):
		return l, nil
	case errors.Is(err, errCannotFollowGit):
		r.Progress.Warn(l.ID, err.Error())
		return r.Store.Get(ctx, l.ID)
	case err != nil:
		return nil, err
	}
	defer locked.Unlock()
	return locked.Lane, nil
}

// looksInUse reports whether the lane looks as it does only while a process works
// on it. If its lock is free all the same, that process has died.
func (r *Recoverer) looksInUse(l *lane.Lane) bool {
	runsHere := l.Status == lane.Running && l.Job == nil
	return l.Partial || l.Rebasing || runsHere || files.Worktree(r.Dirs, l).IsLent()
}

// recover does whatever recovery is due. It leaves locked.Lane nil if the lane was only half made.
func (r *Recoverer) recover(ctx context.Context, locked *store.Locked) error {
	if locked.Lane.Partial {
		slog.Debug("removing a half-made lane", "lane", locked.ID)
		return r.Remover.Destroy(ctx, locked)
	}
	stranded := r.looksInUse(locked.Lane)
	if stranded {
		slog.Debug("recovering a stranded lane", "lane", locked.ID, "status", locked.Lane.Status)
		// A container ends with its supervisor. This makes sure of it.
		if err := r.Containers.RemoveContainers(ctx, locked.ID); err != nil {
			return err
		}
	}
	if checkoutIsGone(locked.Lane) {
		if err := r.leaveCheckout(ctx, locked); err != nil {
			return err
		}
	}
	if err := r.resumeRebase(ctx, locked); err != nil {
		return err
	}
	if r.mayHavePowerCutDamage(locked.Lane) {
		if err := r.repairPowerCut(ctx, locked); err != nil {
			return err
		}
	}
	if stranded {
		if err := r.takeOver(locked); err != nil {
			return err
		}
	}
	if !r.mayBeRebasedByGit(ctx, locked.Lane) {
		return nil
	}
	if err := r.followGit(ctx, locked); err != nil {
		return fmt.Errorf("lane %s %w: %w", locked.ID, errCannotFollowGit, err)
	}
	return nil
}

// takeOver clears up after a supervisor that died.
func (r *Recoverer) takeOver(locked *store.Locked) error {
	reclaimErr := r.Reclaim(locked, true)
	databaseErr := r.Services.Release(locked.Lane) // even if that failed, or a server would keep running
	if err := errors.Join(reclaimErr, databaseErr); err != nil {
		return err
	}
	wasRunning := locked.Lane.Status == lane.Running && locked.Lane.Job == nil
	if err := locked.Lane.SupervisorDied(); err != nil {
		return err
	}
	if err := locked.Save(); err != nil {
		return err
	}
	if wasRunning {
		r.Progress.Warn(locked.ID, "its supervisor died; the lane is pending again, with its work kept")
	}
	return nil
}

// Reclaim takes the worktree back from a container that has ended, and moves aside
// what would be a danger to the person's git. With blameAgent, that counts against the lane.
func (r *Recoverer) Reclaim(locked *store.Locked, blameAgent bool) error {
	hazards, err := locked.Tree.Reclaim(context.Background())
	if locked.Lane.Boot == store.ThisBoot() { // otherwise repairPowerCut has yet to read the old canary
		locked.Tree.RenewCanary()
	}
	for _, hazard := range hazards {
		what := DescribeHazard(hazard)
		if blameAgent && hazard.Fails {
			locked.Lane.RecordHazard(hazard.Path, what)
		}
		r.Progress.Warn(locked.ID, what)
	}
	return err
}

// DescribeHazard says what was found in a worktree, and where it is now.
func DescribeHazard(hazard worktree.Hazard) string {
	what := hazard.Path + " " + hazard.Why
	if hazard.MovedTo != "" {
		what += "; moved aside to " + hazard.MovedTo
	}
	return what
}
