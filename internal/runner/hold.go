package runner

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/stall"
	"github.com/laneward/laneward/internal/worktree"
)

// lockPatience outlasts a process that holds a lock only to look at the lane.
const lockPatience = 2 * time.Second

// A hold is the sole right to change a lane. It rests on a file lock, which
// the kernel releases however the process ends.
type hold struct {
	*Runner
	id   string
	lock *flock.Flock
	// lane and tree are nil while no lane has that id.
	lane *lane.Lane
	tree *worktree.Worktree

	step, warn func(format string, args ...any)
}

// Errors that callers tell apart.
var (
	ErrBusy     = errors.New("is in use by another laneward command")
	ErrExists   = errors.New("exists already")
	ErrNotFound = store.ErrNotFound
)

// hold takes an existing lane.
func (r *Runner) hold(ctx context.Context, id string) (*hold, error) {
	if _, err := r.store.Get(ctx, id); err != nil {
		return nil, err
	}
	h, err := r.holdID(ctx, id, lockPatience)
	if err == nil && h.lane == nil {
		h.release()
		_, err = r.store.Get(ctx, id) // removed meanwhile
	}
	return h, err
}

// holdID takes an id, and clears up after a holder that died.
func (r *Runner) holdID(ctx context.Context, id string, patience time.Duration) (*hold, error) {
	h, err := r.lockID(ctx, id, patience)
	if err != nil || h.lane == nil {
		return h, err
	}
	if err := h.recover(ctx); err != nil {
		h.release()
		return nil, err
	}
	return h, nil
}

// lockID takes an id, and changes nothing.
func (r *Runner) lockID(ctx context.Context, id string, patience time.Duration) (*hold, error) {
	if err := lane.CheckID(id); err != nil {
		return nil, err
	}
	h := &hold{Runner: r, id: id, lock: r.lockOf(id), step: say(r.progress.Step, id), warn: say(r.progress.Warn, id)}
	for deadline := time.Now().Add(patience); ; {
		locked, err := h.lock.TryLock()
		if err != nil {
			return nil, err
		}
		if locked {
			break
		}
		if !time.Now().Before(deadline) {
			return nil, h.busy(patience)
		}
		if err := pause(ctx, 10*time.Millisecond); err != nil {
			return nil, err
		}
	}

	l, err := r.store.Get(ctx, id)
	if err == nil {
		h.lane, h.tree = l, r.worktree(l)
	} else if !errors.Is(err, ErrNotFound) {
		h.release()
		return nil, err
	}
	return h, nil
}

// busy is the error for a lock that stayed taken. A caller with no patience
// only wanted to look, so nothing is spent on finding the holder.
func (h *hold) busy(patience time.Duration) error {
	if patience > 0 {
		if holder, known := stall.Holder(h.lock.Path()); known && holder.Suspended() {
			return fault.Input("lane %s %w: %s, which is suspended", h.id, ErrBusy, holder).Hint("to resume it: %s", holder.Resume())
		}
	}
	return fault.Input("lane %s %w", h.id, ErrBusy).Hint("wait for it, or: laneward stop %s", h.id)
}

func (r *Runner) lockOf(id string) *flock.Flock {
	return flock.New(filepath.Join(r.dirs.Locks(), id))
}

func (h *hold) release() { h.lock.Close() }

// save outlives an interrupt, which is when it matters most.
func (h *hold) save() error {
	if h.lane.Partial {
		if err := h.store.CheckRoom(); err != nil {
			return err
		}
		h.noteUnflushed()
	}
	if h.lane.Status != lane.Running {
		h.lane.Enter(string(h.lane.Status), time.Now())
	}
	return h.store.Put(context.Background(), h.lane)
}

// enter puts the start of a phase on record.
func (h *hold) enter(phase string) error {
	h.lane.Enter(phase, time.Now())
	return h.save()
}

// inUse reports whether the lane looks as it does only under a holder.
func (r *Runner) inUse(l *lane.Lane) bool {
	return l.Partial || l.Status == lane.Running || r.worktree(l).Lent()
}

// needsRecovery reports whether recover may have something to do for l.
func (r *Runner) needsRecovery(l *lane.Lane) bool {
	return r.inUse(l) || r.mayBeCut(l) || checkoutIsGone(l)
}

// recover puts right what has happened to the lane while nobody held it.
func (h *hold) recover(ctx context.Context) error {
	if h.lane.Partial {
		return h.destroy(ctx)
	}
	stranded := h.inUse(h.lane)
	if stranded {
		// The guest ends with its supervisor. This makes sure of it.
		if err := h.removeContainers(ctx); err != nil {
			return err
		}
	}
	if checkoutIsGone(h.lane) {
		if err := h.leaveCheckout(ctx); err != nil {
			return err
		}
	}
	if h.mayBeCut(h.lane) {
		if err := h.mend(ctx); err != nil {
			return err
		}
	}
	if stranded {
		return h.takeOver(ctx)
	}
	return nil
}

// takeOver clears up after a holder that died.
func (h *hold) takeOver(ctx context.Context) error {
	if err := errors.Join(h.reclaim(true), h.releaseDatabases(ctx)); err != nil {
		return err
	}
	h.lane.Published, h.lane.Recovered = nil, true
	if h.lane.Status != lane.Running {
		return h.save()
	}
	if err := errors.Join(h.lane.MoveTo(lane.Pending), h.save()); err != nil {
		return err
	}
	h.warn("its supervisor died; the lane is pending again, with its work kept")
	return nil
}

func (h *hold) removeContainers(ctx context.Context) error {
	e, err := h.engine()
	if err == nil {
		_, err = sandbox.Prune(ctx, e, h.dirs.ID(), func(id string) bool { return id == h.lane.ID })
	}
	return err
}

// reclaim takes the worktree back from a container that has ended. With blame,
// what had to be moved aside counts against the lane.
func (h *hold) reclaim(blame bool) error {
	hazards, err := h.tree.Reclaim(context.Background())
	if h.lane.Boot == thisBoot() { // otherwise mend has yet to read the old one
		h.tree.RenewWitness()
	}
	for _, hazard := range hazards {
		what := describeHazard(hazard)
		if blame && hazard.Fails {
			h.lane.AgentResult.Fail(lane.KindGit, "%s", what)
		}
		h.warn("%s", what)
	}
	return err
}

func describeHazard(hazard worktree.Hazard) string {
	what := hazard.Path + " " + hazard.Why
	if hazard.MovedTo != "" {
		what += "; moved aside to " + hazard.MovedTo
	}
	return what
}

// refresh returns l as it is after any recovery that is due, or nil if it was
// only ever half made.
func (r *Runner) refresh(ctx context.Context, l *lane.Lane) (*lane.Lane, error) {
	if !r.needsRecovery(l) {
		return l, nil
	}
	h, err := r.holdID(ctx, l.ID, 0)
	if errors.Is(err, ErrBusy) {
		return l, nil
	} else if err != nil {
		return nil, err
	}
	defer h.release()
	return h.lane, nil
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
