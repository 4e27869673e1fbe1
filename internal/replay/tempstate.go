package replay

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
)

const tempPrefix = "laneward-replay-"

// A tempState is a state directory that lasts for one replay.
type tempState struct {
	runner *runner.Runner
	unlock func()
}

// tempRoot holds them. /tmp is often in memory, where an overlay cannot be.
func tempRoot() string { return cmp.Or(os.Getenv("TMPDIR"), "/var/tmp") }

// newTempState makes one, and removes those of replays that were killed.
func newTempState(ctx context.Context, o Options) (*tempState, error) {
	parent, err := filepath.EvalSymlinks(tempRoot())
	if err == nil {
		parent, err = filepath.Abs(parent)
	}
	if err != nil {
		return nil, fault.Host("there is no place for the replay's state: %w", err).Hint("set TMPDIR to a directory on disk")
	}
	// The database is made under the lock, so with it a free lock means a dead owner.
	left, _ := filepath.Glob(filepath.Join(parent, tempPrefix+"*", filepath.Base(home.Dirs{}.Database()))) // a path that is no pattern finds none
	for _, database := range left {
		dir := filepath.Dir(database)
		if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Sys().(*syscall.Stat_t).Uid == uint32(os.Geteuid()) {
			if t, _ := openTempState(ctx, dir, o); t != nil {
				_ = t.discard(ctx) // the next replay tries again
			}
		}
	}

	dir, err := os.MkdirTemp(parent, tempPrefix)
	if err != nil {
		return nil, err
	}
	t, err := openTempState(ctx, dir, o)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return t, nil
}

func openTempState(ctx context.Context, dir string, o Options) (*tempState, error) {
	unlock, err := filelock.Try(filepath.Join(dir, "replay.lock"))
	if err != nil {
		return nil, err
	}
	r, err := runner.Open(ctx, runner.Options{Dirs: home.At(dir), Progress: o.Progress, Version: o.Version})
	if err != nil {
		unlock()
		return nil, err
	}
	return &tempState{runner: r, unlock: unlock}, nil
}

// discard removes the state, with its lane's containers and database. After a
// failure the directory stays, so that the next replay can try again.
func (t *tempState) discard(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	defer t.unlock()
	ids, failures := t.runner.Store.IDs(ctx)
	for _, id := range ids {
		failures = errors.Join(failures, t.destroyLane(ctx, id))
	}
	if err := errors.Join(failures, t.runner.Close()); err != nil {
		return err
	}
	if err := os.RemoveAll(t.runner.Dirs.Data); err != nil {
		return err
	}
	return os.RemoveAll(t.runner.Dirs.State)
}

func (t *tempState) destroyLane(ctx context.Context, id string) error {
	locked, err := t.runner.Recovery.LockID(ctx, id, 0)
	if err != nil {
		return err
	}
	defer locked.Unlock()
	if locked.Lane == nil {
		return nil // it was half made, and recovery has removed it
	}
	return t.runner.Remover.Destroy(ctx, locked)
}
