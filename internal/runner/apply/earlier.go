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

// checkEarlier refuses to apply a lane to a checkout that lacks what the lane was
// judged on: the changes of the lanes that it comes after, and of theirs in turn.
func (j Job) checkEarlier(ctx context.Context) error {
	if len(j.Locked.Lane.Spec.After) == 0 {
		return nil
	}
	// The lane's base records those changes, whatever has become of their lanes.
	changes, err := j.Locked.Tree.StackedChanges(ctx, j.Locked.Lane.AskedBase())
	if err != nil {
		return err
	}
	lanes, err := j.earlierLanes(ctx, changes)
	if err != nil {
		return err
	}
	for _, earlier := range lanes {
		if err := j.checkUnchanged(ctx, earlier, changes); err != nil {
			return err
		}
	}

	var absent, fixes []string
	for _, change := range changes {
		applied, err := j.Locked.Tree.IsApplied(ctx, change, j.Into)
		if err != nil {
			return err
		}
		id := laneOfBranch(change.Branch)
		switch {
		case applied:
		case slices.ContainsFunc(lanes, func(l *lane.Lane) bool { return l.ID == id }):
			absent, fixes = append(absent, id), append(fixes, "laneward apply "+id)
		default:
			absent = append(absent, id+" (removed since)")
			fixes = append(fixes, "git diff-tree -p --binary "+change.Base[:12]+" "+change.Tree[:12]+" | git apply")
		}
	}
	if len(absent) == 0 {
		return nil
	}
	which := "which is"
	if len(absent) > 1 {
		which = "which are"
	}
	return fault.Input("lane %s comes after %s, %s not applied to %s", j.Locked.ID, strings.Join(absent, ", "), which, j.Into.Root).
		Hint("first: %s; or, to take this change alone: laneward apply --force %s", strings.Join(fixes, "; "), j.Locked.ID)
}

func laneOfBranch(branch string) string { return strings.TrimPrefix(branch, "lane/") }

// earlierLanes returns the lanes of this repository that the lane comes after,
// directly or not, as far as they still exist.
func (j Job) earlierLanes(ctx context.Context, changes []worktree.JudgedChange) (lanes []*lane.Lane, err error) {
	queue := slices.Clone(j.Locked.Lane.Spec.After)
	for _, change := range changes {
		queue = append(queue, laneOfBranch(change.Branch))
	}
	seen := map[string]bool{j.Locked.ID: true}
	for ; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		seen[queue[0]] = true
		earlier, err := j.Store.Get(ctx, queue[0])
		if errors.Is(err, store.ErrNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		if earlier.Repository == j.Locked.Lane.Repository && !madeAfterStartOf(earlier, j.Locked.Lane) {
			lanes = append(lanes, earlier)
			queue = append(queue, earlier.Spec.After...)
		}
	}
	return lanes, nil
}

// madeAfterStartOf reports whether namesake was created after l started. Then it
// is a new lane that only has the id of one that l came after.
func madeAfterStartOf(namesake, l *lane.Lane) bool {
	for _, phase := range l.Timeline {
		if phase.Name != string(lane.Pending) {
			return namesake.Created.After(phase.Began)
		}
	}
	return false
}

// checkUnchanged refuses if an earlier lane no longer holds the change that this one started from.
func (j Job) checkUnchanged(ctx context.Context, earlier *lane.Lane, changes []worktree.JudgedChange) error {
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

	tree := files.Worktree(j.Dirs, earlier)
	judged, err := tree.OwnChange(ctx, earlier.Verdict.Tree)
	if err != nil {
		return err
	}
	same, takenIn := true, false
	for _, change := range changes {
		if change.Branch == earlier.Branch() {
			takenIn = true
			same = same && change.Tree == judged.Tree
		}
	}
	if !takenIn && len(earlier.Verdict.Changed) > 0 {
		// Either it had changed nothing then, or the base that was asked for has its change.
		if same, err = tree.IsApplied(ctx, judged, j.Into); err != nil {
			return err
		}
	}
	if !same {
		return refuse("has been judged with another change since "+j.Locked.ID+" started from it", "add a new lane after "+earlier.ID)
	}
	return nil
}
