package store

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/laneward/laneward/internal/sandbox"
)

// ErrStopped is the cause of a context that ended because someone asked for its lane to stop.
var ErrStopped = fmt.Errorf("%w by request", sandbox.Interrupt{Signal: syscall.SIGTERM})

// stopFile asks whoever has locked id to stop. It is a file and not a row, because
// a lane that is being made has no record yet. No lane's id starts with a dot.
func (s *Store) stopFile(id string) string { return filepath.Join(s.dirs.Locks(), ".stop-"+id) }

// RequestStop asks the process that has locked id to stop. It does not wait.
func (s *Store) RequestStop(id string) error {
	defer s.watcher.ring()
	return os.WriteFile(s.stopFile(id), nil, 0o600)
}

// ClearStop withdraws any request to stop this lane.
func (locked *Locked) ClearStop() {
	_ = os.Remove(locked.store.stopFile(locked.ID)) // usually there is none
}

// UntilStopped returns a context that ends with ErrStopped when any process
// calls RequestStop for this lane. Call done before Unlock.
func (locked *Locked) UntilStopped(ctx context.Context) (_ context.Context, done func()) {
	locked.ClearStop() // it was meant for the process that had the lock before
	ctx, cancel := context.WithCancelCause(ctx)
	unsubscribe := locked.store.watcher.subscribe(func(int64) {
		if _, err := os.Stat(locked.store.stopFile(locked.ID)); err == nil {
			cancel(ErrStopped)
		}
	})
	return ctx, func() {
		cancel(nil)
		unsubscribe()
		locked.ClearStop()
	}
}
