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

// A tempState is a state directory that lasts for one replay, so that the replay leaves the person's own alone.
type tempState struct {
	runner *runner.Runner
	unlock func()
}

// tempRoot returns the directory in which temporary states are made. The default
// is not /tmp, which is often in memory, where an overlay mount cannot be made.
func tempRoot() (string, error) {
	dir, err := filepath.EvalSymlinks(cmp.Or(os.Getenv("TMPDIR"), "/var/tmp"))
	if err != nil {
		return "", err
	}
	return filepath.Abs(dir)
}

// newTempState makes a temporary state. The caller must discard it.
func newTempState(ctx context.Context, o Options) (*tempState, error) {
	parent, err := tempRoot()
	if err != nil {
		return nil, fault.Host("there is no place for the replay's state: %w", err).Hint("set TMPDIR to a directory on disk")
	}
	discardAbandoned(ctx, parent, o)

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

// discardAbandoned removes the states that this user's killed replays have left in parent.
//
// It looks only at states that have a database. A replay takes its lock before it
// makes that, so if such a state's lock is free, its replay has died.
func discardAbandoned(ctx context.Context, parent string, o Options) {
	databaseName := filepath.Base(home.Dirs{}.Database())
	databases, _ := filepath.Glob(filepath.Join(parent, tempPrefix+"*", databaseName)) // if parent spoils the pattern, none is found
	for _, database := range databases {
		dir := filepath.Dir(database)
		if !isOwnDir(dir) {
			continue
		}
		if t, err := openTempState(ctx, dir, o); err == nil {
			_ = t.discard(ctx) // the next replay tries again
		}
	}
}

// isOwnDir reports whether path is a directory, and not a link to one, that this user owns.
func isOwnDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir() && info.Sys().(*syscall.Stat_t).Uid == uint32(os.Geteuid())
}

// openTempState locks the state in dir and opens it. It fails at once if another replay has the lock.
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
	closeErr := t.runner.Close()
	if err := errors.Join(failures, closeErr); err != nil {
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
