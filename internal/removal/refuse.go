package removal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/drafts"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// checkRemovable gives every reason to refuse a removal, since one use of force overrides them all.
func (r *Remover) checkRemovable(ctx context.Context, locked *store.Locked) error {
	unsent := checkSent(locked.Lane)
	if holdsOnlyItsBundle(ctx, locked) {
		return unsent
	}
	pending, err := r.Store.In(ctx, lane.Pending)
	if err != nil {
		return err
	}
	needed := checkUnneeded(locked.ID, pending)
	unsaved := checkSaved(ctx, locked)
	return errors.Join(needed, unsaved, unsent, checkNoKeptJob(locked.Lane))
}

// checkNoKeptJob refuses a remote lane whose pod was kept for files that could not come home.
func checkNoKeptJob(l *lane.Lane) error {
	if l.KeptJob == nil || time.Now().After(l.KeptJob.Deadline) {
		return nil
	}
	return fault.Input("removing lane %s would lose the files that are only in its pod %s", l.ID, l.KeptJob.Pod).Hint("laneward rm --force %s", l.ID)
}

// holdsOnlyItsBundle reports whether the lane came from a bundle, and has not been changed since.
func holdsOnlyItsBundle(ctx context.Context, locked *store.Locked) bool {
	if locked.Lane.Pin == nil {
		return false
	}
	evidence, err := locked.Tree.Evidence(ctx)
	return err == nil && evidence.Tree == locked.Lane.Pin.Tree
}

// checkUnneeded refuses a lane that another has yet to start from.
func checkUnneeded(id string, pending []*lane.Lane) error {
	for _, l := range pending {
		if !l.Stacked && slices.Contains(l.Spec.After, id) {
			return fault.Input("lane %s comes after %s, and has not started", l.ID, id).Hint("remove that first, or: laneward rm --force %s", id)
		}
	}
	return nil
}

func checkSaved(ctx context.Context, locked *store.Locked) error {
	unsaved, err := locked.Tree.Unsaved(ctx)
	if err != nil {
		return fault.Input("cannot tell whether lane %s holds unsaved work: %w", locked.ID, err).Hint("laneward rm --force %s", locked.ID)
	}
	if len(unsaved) > 0 {
		return fault.Input("removing lane %s would lose work: %s", locked.ID, plain.Line(strings.Join(unsaved, "; "))).
			Hint("take it with laneward apply %s or merge %s; to remove it all the same: laneward rm --force %[1]s", locked.ID, locked.Lane.Branch())
	}
	return nil
}

// checkSent refuses a lane to which the person has written something in the dashboard, and not sent it.
func checkSent(l *lane.Lane) error {
	unsent, err := drafts.Unsent(l)
	if err != nil {
		return fault.Input("cannot tell whether lane %s has unsent drafts: %w", l.ID, err).Hint("laneward rm --force %s", l.ID)
	}
	if len(unsent) > 0 {
		return fault.Input("removing lane %s would lose what you wrote in the dashboard and have not sent: %s", l.ID, plain.Some(unsent)).
			Hint("send or delete that on the lane's page; to remove it all the same: laneward rm --force %s", l.ID)
	}
	return nil
}
