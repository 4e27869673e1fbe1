package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/progress"
)

// temporaryDir has an empty file for each temporary lane, named by its id. It leads the next command to one that a kill has left.
func (r *Runner) temporaryDir() string { return filepath.Join(r.Dirs.State, "temporary") }

// reportingTo returns a Runner on the same state whose messages go elsewhere.
func (r *Runner) reportingTo(reporter progress.Reporter) *Runner {
	options := r.options
	options.Progress = reporter
	return assemble(r.Store, options)
}

// inTemporaryLane calls work with a new lane, and removes that afterwards. The lane stays
// partial, so nothing lists it. Its id is purpose with a random ending, in place of req.ID.
func (r *Runner) inTemporaryLane(ctx context.Context, purpose string, req Request, work func(context.Context, *store.Locked, *plan.Plan) error) (err error) {
	req.ID = purpose + "-" + strings.ToLower(rand.Text()[:8])
	locked, err := r.Recovery.LockID(ctx, req.ID, store.LockTimeout)
	if err != nil {
		return err
	}
	defer locked.Unlock()
	ctx, done := locked.UntilStopped(ctx)
	defer done()

	if err := os.MkdirAll(r.temporaryDir(), 0o700); err != nil {
		return err
	}
	marker := filepath.Join(r.temporaryDir(), req.ID)
	if err := os.WriteFile(marker, nil, 0o600); err != nil {
		return err
	}
	defer func() {
		if locked.Lane != nil {
			err = errors.Join(err, r.Remover.Destroy(ctx, locked))
		}
		if locked.Lane == nil {
			_ = os.Remove(marker) // or else the next command does
		}
	}()

	p, err := r.createPartial(ctx, locked, req, func(*plan.Plan) error { return nil })
	if err != nil {
		return err
	}
	return work(ctx, locked, p)
}

// removeAbandonedLanes removes the temporary lanes whose process was killed.
func (r *Runner) removeAbandonedLanes(ctx context.Context) {
	markers, _ := os.ReadDir(r.temporaryDir()) // there may be none yet
	for _, marker := range markers {
		// Locking a partial lane removes it. One that is in use, or cannot be removed now, waits for a later command.
		locked, err := r.Recovery.LockID(ctx, marker.Name(), 0)
		if err != nil {
			continue
		}
		_ = os.Remove(filepath.Join(r.temporaryDir(), marker.Name()))
		locked.Unlock()
	}
}
