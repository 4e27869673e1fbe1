package store

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/stall"
	"github.com/laneward/laneward/internal/worktree"
)

// LockTimeout outlasts a process that has locked a lane only to look at it.
const LockTimeout = 2 * time.Second

// ErrBusy is wrapped by the error for a lane that another process has locked.
var ErrBusy = errors.New("is in use by another laneward command")

// Locked is the sole right to change one lane and save it. It
// rests on a file lock, which the kernel releases however the process ends.
type Locked struct {
	ID string
	// Lane and Tree are nil while no lane has that id.
	Lane *lane.Lane
	Tree *worktree.Worktree

	store  *Store
	unlock func()
	// storedWait is the lane's Wait as it was last loaded or saved; see dropLiftedWait.
	storedWait *lane.Wait
}

// LockPath is the file that is locked for the lane with that id.
func LockPath(dirs home.Dirs, id string) string { return filepath.Join(dirs.Locks(), id) }

// Lock locks an id, waiting up to timeout, and loads its lane if there is one.
// It does not clear up after a process that died; recovery.Recoverer.Lock does.
func (s *Store) Lock(ctx context.Context, id string, timeout time.Duration) (*Locked, error) {
	if err := lane.CheckID(id); err != nil {
		return nil, err
	}
	unlock, err := filelock.TryFor(ctx, LockPath(s.dirs, id), timeout)
	if errors.Is(err, filelock.ErrTaken) {
		return nil, s.busy(id, timeout)
	} else if err != nil {
		return nil, err
	}
	locked := &Locked{ID: id, store: s, unlock: unlock}
	l, err := s.Get(ctx, id)
	if err == nil {
		locked.SetLane(l)
		locked.storedWait = l.Wait
	} else if !errors.Is(err, ErrNotFound) {
		unlock()
		return nil, err
	}
	return locked, nil
}

// busy is the error for a lock that stayed taken. A caller that would not wait
// only wanted to look, so no time is spent on finding out who has the lock.
func (s *Store) busy(id string, waited time.Duration) error {
	if waited > 0 {
		if holder, known := stall.Holder(LockPath(s.dirs, id)); known && holder.Suspended() {
			return fault.Input("lane %s %w: %s, which is suspended", id, ErrBusy, holder).Hint("to resume it: %s", holder.ResumeCommand())
		}
	}
	return fault.Input("lane %s %w", id, ErrBusy).Hint("wait for it, or: laneward stop %s", id)
}

// Unlock gives the lane up. It saves nothing.
func (locked *Locked) Unlock() { locked.unlock() }

// SetLane sets Lane and Tree. Call it with a new lane, and after a lane's base or checkout has changed.
func (locked *Locked) SetLane(l *lane.Lane) {
	locked.Lane, locked.Tree = l, files.Worktree(locked.store.dirs, l)
}

// Save stores the lane. It takes no context, because it matters most after an interrupt.
func (locked *Locked) Save() error {
	if locked.Lane.Partial {
		if err := locked.store.CheckRoom(); err != nil {
			return err
		}
		locked.markUnflushed()
	}
	if locked.Lane.Status != lane.Running {
		locked.Lane.Enter(string(locked.Lane.Status), time.Now())
	}
	return locked.put()
}

func (locked *Locked) put() error {
	ctx := context.Background()
	if err := locked.dropLiftedWait(ctx); err != nil {
		return err
	}
	if err := locked.store.Put(ctx, locked.Lane); err != nil {
		return err
	}
	locked.storedWait = locked.Lane.Wait
	return nil
}

// Enter adds a phase to the lane's timeline, and saves the lane.
func (locked *Locked) Enter(phase string) error {
	locked.Lane.Enter(phase, time.Now())
	return locked.Save()
}

// Start makes the lane running and saves it. If a running lane owns overlapping
// paths, it returns that one and changes nothing.
func (locked *Locked) Start() (rival *lane.Lane, err error) {
	return locked.store.Start(context.Background(), locked.Lane)
}

// Delete removes the lane's record and its history.
func (locked *Locked) Delete() error {
	if err := locked.store.Delete(context.Background(), locked.ID); err != nil {
		return err
	}
	locked.Lane, locked.Tree = nil, nil
	return nil
}
