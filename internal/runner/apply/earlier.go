package apply

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

// checkEarlier refuses to apply a lane without the changes that it was judged on
// top of. Those are the changes of the lanes that it comes after, directly or not.
func (j Job) checkEarlier(ctx context.Context) error {
	if len(j.Locked.Lane.Spec.After) == 0 {
		return nil
	}
	// The lane's base commit records those changes, even if their lanes have been removed.
	stacked, err := j.Locked.Tree.StackedChanges(ctx, j.Locked.Lane.AskedBase())
	if err != nil {
		return err
	}
	lanes, err := j.earlierLanes(ctx, stacked)
	if err != nil {
		return err
	}
	for _, earlier := range lanes {
		if err := j.checkUnchanged(ctx, earlier, stacked); err != nil {
			return err
		}
	}
	return j.checkApplied(ctx, stacked, lanes)
}

// checkApplied refuses a checkout that lacks any of the stacked changes, and says
// how to apply each. existing has the earlier lanes that have not been removed.
func (j Job) checkApplied(ctx context.Context, stacked []worktree.JudgedChange, existing []*lane.Lane) error {
	var missing, fixes []string
	for _, change := range stacked {
		applied, err := j.Locked.Tree.Taken().IsApplied(ctx, change, j.Into)
		if err != nil {
			return err
		}
		if applied {
			continue
		}
		id := change.LaneID()
		if slices.ContainsFunc(existing, func(l *lane.Lane) bool { return l.ID == id }) {
			missing = append(missing, id)
			fixes = append(fixes, "laneward apply "+id)
		} else {
			missing = append(missing, id+" (removed since)")
			fixes = append(fixes, "git diff-tree -p --binary "+change.Base[:12]+" "+change.Tree[:12]+" | git apply")
		}
	}
	if len(missing) == 0 {
		return nil
	}
	which := "which is"
	if len(missing) > 1 {
		which = "which are"
	}
	return fault.Input("lane %s comes after %s, %s not applied to %s", j.Locked.ID, strings.Join(missing, ", "), which, j.Into.Root).
		Hint("first: %s; or, to take this change alone: laneward apply --force %s", strings.Join(fixes, "; "), j.Locked.ID)
}

// earlierLanes returns the lanes that this one comes after, directly or not. It
// leaves out those that have been removed, and those of another repository.
func (j Job) earlierLanes(ctx context.Context, stacked []worktree.JudgedChange) (lanes []*lane.Lane, err error) {
	l := j.Locked.Lane
	queue := slices.Clone(l.Spec.After)
	for _, change := range stacked {
		queue = append(queue, change.LaneID())
	}
	seen := map[string]bool{l.ID: true}
	for len(queue) > 0 {
		id := queue[0]
		queue = queue[1:]
		if seen[id] {
			continue
		}
		seen[id] = true
		earlier, err := j.Store.Get(ctx, id)
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		// A lane that was created after l had started only reuses the id of a removed one.
		if earlier.Repository == l.Repository && !earlier.CreatedAfterStartOf(l) {
			lanes = append(lanes, earlier)
			queue = append(queue, earlier.Spec.After...)
		}
	}
	return lanes, nil
}

// checkUnchanged refuses if an earlier lane no longer holds the change that this one started from.
func (j Job) checkUnchanged(ctx context.Context, earlier *lane.Lane, stacked []worktree.JudgedChange) error {
	refuse := func(why, fix string) error {
		return fault.Input("lane %s comes after %s, which %s", j.Locked.ID, earlier.ID, why).
			Hint("%s; or, to take this change all the same: laneward apply --force %s", fix, j.Locked.ID)
	}
	if earlier.Verdict == nil || earlier.Verdict.Tree == "" {
		return refuse("is "+string(earlier.Status)+", and has no judged change any more", "laneward show "+earlier.ID)
	}
	if files.Stale(ctx, j.Dirs, earlier) {
		return refuse("was edited since its verdict", "undo that edit in "+files.Worktree(j.Dirs, earlier).Path())
	}
	same, err := j.hasSameChange(ctx, earlier, stacked)
	if err != nil {
		return err
	}
	if !same {
		return refuse("has been judged with another change since "+j.Locked.ID+" started from it", "laneward rebase "+j.Locked.ID)
	}
	return nil
}

// hasSameChange reports whether the judged change of an earlier lane is the one that this lane started from.
func (j Job) hasSameChange(ctx context.Context, earlier *lane.Lane, stacked []worktree.JudgedChange) (bool, error) {
	tree := files.Worktree(j.Dirs, earlier)
	judged, err := tree.OwnChange(ctx, earlier.Verdict.Tree)
	if err != nil {
		return false, err
	}
	wasStacked := false
	for _, change := range stacked {
		if change.Branch != earlier.Branch() {
			continue
		}
		if change.Tree != judged.Tree {
			return false, nil
		}
		wasStacked = true
	}
	if wasStacked || len(earlier.Verdict.Changed) == 0 {
		return true, nil
	}
	// It has a change that was not stacked. Either it made that change later, or the
	// base that the person asked for had it already, and then the checkout has it too.
	return tree.Taken().IsApplied(ctx, judged, j.Into)
}
