package runner

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/util/fault"
)

const temporaryPrefix = "laneward-replay-"

// A temporary is a state directory that lasts for one replay.
type temporary struct {
	*Runner
	lock *flock.Flock
}

// temporaries holds them. /tmp is often in memory, where an overlay cannot be.
func temporaries() string { return cmp.Or(os.Getenv("TMPDIR"), "/var/tmp") }

// newTemporary makes one, and removes those of replays that were killed.
func newTemporary(ctx context.Context, progress Progress) (*temporary, error) {
	parent, err := filepath.EvalSymlinks(temporaries())
	if err == nil {
		parent, err = filepath.Abs(parent)
	}
	if err != nil {
		return nil, fault.Host("there is no place for the replay's state: %w", err).Hint("set TMPDIR to a directory on disk")
	}
	// The database is made under the lock, so with it a free lock means a dead owner.
	left, _ := filepath.Glob(filepath.Join(parent, temporaryPrefix+"*", filepath.Base(home.Dirs{}.Database()))) // a path that is no pattern finds none
	for _, database := range left {
		dir := filepath.Dir(database)
		if info, err := os.Lstat(dir); err == nil && info.IsDir() && info.Sys().(*syscall.Stat_t).Uid == uint32(os.Geteuid()) {
			if t, _ := openTemporary(ctx, dir, progress); t != nil {
				_ = t.discard(ctx) // the next replay tries again
			}
		}
	}

	dir, err := os.MkdirTemp(parent, temporaryPrefix)
	if err != nil {
		return nil, err
	}
	t, err := openTemporary(ctx, dir, progress)
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(dir))
	}
	return t, nil
}

func openTemporary(ctx context.Context, dir string, progress Progress) (*temporary, error) {
	lock := flock.New(filepath.Join(dir, "replay.lock"))
	if free, err := lock.TryLock(); !free {
		return nil, cmp.Or(err, ErrBusy)
	}
	r, err := Open(ctx, home.At(dir), progress)
	if err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return &temporary{r, lock}, nil
}

// discard removes the state, with its lane's containers and database.
func (t *temporary) discard(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	defer t.lock.Close()
	ids, err := t.IDs(ctx)
	for _, id := range ids {
		h, holdErr := t.holdID(ctx, id, 0)
		if err = errors.Join(err, holdErr); holdErr == nil {
			if h.lane != nil {
				err = errors.Join(err, h.destroy(ctx))
			}
			h.release()
		}
	}
	if err = errors.Join(err, t.Close()); err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(t.dirs.Data), os.RemoveAll(t.dirs.State))
}
