package recovery

import (
	"context"
	"errors"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree"
)

// Rebase moves a lane to another base. The record is saved between staging the new files
// and putting them in place, so after a kill the lane is as it was, or recovery finishes the move.
func (r *Recoverer) Rebase(ctx context.Context, locked *store.Locked, to lane.Base, move worktree.Rebase, conflict *lane.Conflict) error {
	l := locked.Lane
	if err := locked.Tree.StageRebase(ctx, move); err != nil {
		return err
	}
	if err := l.BeginRebase(to, conflict, time.Now()); err != nil {
		return err
	}
	if err := locked.Save(); err != nil {
		return err
	}
	locked.SetLane(l)
	if err := r.Store.Sync(); err != nil {
		return err
	}
	return r.finishRebase(ctx, locked)
}

func (r *Recoverer) finishRebase(ctx context.Context, locked *store.Locked) error {
	setAside, err := locked.Tree.FinishRebase(context.WithoutCancel(ctx))
	for _, file := range setAside {
		r.Progress.Warn(locked.ID, DescribeHazard(file))
	}
	if err != nil {
		return err
	}
	if err := r.Reclaim(locked, false); err != nil {
		return err
	}
	if err := locked.FlushFiles(); err != nil {
		return err
	}
	locked.Lane.EndRebase()
	if err := locked.SaveFlushed(); err != nil {
		return err
	}
	if err := r.Store.Sync(); err != nil { // or a power cut could leave a record that asks for the staged files
		return err
	}
	return locked.Tree.DiscardStaged()
}

// resumeRebase clears up after a rebase that was killed.
func (r *Recoverer) resumeRebase(ctx context.Context, locked *store.Locked) error {
	if !locked.Lane.Rebasing {
		return locked.Tree.DiscardStaged()
	}
	if err := r.finishRebase(ctx, locked); err != nil {
		return err
	}
	r.Progress.For(locked.ID).Warn("its rebase was cut short, and its files are now on the new base; to judge it there: laneward check %s", locked.ID)
	return nil
}

// mayBeRebasedByGit reports whether the person has moved the worktree's HEAD since followGit last looked.
// The base of a lane that is in a Job stays, since its pod's trees are built on that.
func (r *Recoverer) mayBeRebasedByGit(ctx context.Context, l *lane.Lane) bool {
	return l.Pin == nil && l.Job == nil && !l.BeingRemade() && files.Worktree(r.Dirs, l).HeadHasMoved(ctx)
}

// errCannotFollowGit is wrapped by every error of followGit. Such a lane can still be looked at.
var errCannotFollowGit = errors.New("cannot follow what your git has done in its worktree")

// followGit moves the lane to the base that the person's own rebase or merge has put its worktree on.
func (r *Recoverer) followGit(ctx context.Context, locked *store.Locked) error {
	l := locked.Lane
	moved, err := locked.Tree.BaseByGit(ctx)
	if err != nil || moved == nil {
		return err
	}
	base, origin := moved.Base, moved.Origin
	given, err := locked.Tree.GivenOn(ctx, base)
	if err != nil {
		return err
	}
	to := lane.Base{Commit: base, ByGit: true}
	switch {
	case base == origin:
	case l.Origin != "":
		to.Origin = origin
	default:
		to.Dirty = l.Dirty
	}
	conflict, err := conflictByGit(ctx, locked, moved)
	if err != nil {
		return err
	}
	if err := r.Rebase(ctx, locked, to, worktree.Rebase{Onto: base, Given: given, Tree: moved.Tree, ByGit: true}, conflict); err != nil {
		return err
	}
	say := r.Progress.For(l.ID)
	if l.Judging {
		say.Step("you have rebased it with git, so its base is now %.12s; to judge it there: laneward check %s", origin, l.ID)
	} else {
		say.Step("you have rebased it with git, so its base is now %.12s", origin)
	}
	return nil
}

// conflictByGit returns the markers that the person's git or an earlier rebase has left in the worktree, or nil.
func conflictByGit(ctx context.Context, locked *store.Locked, moved *worktree.MovedByGit) (*lane.Conflict, error) {
	l, judged := locked.Lane, ""
	if l.Verdict != nil {
		judged = l.Verdict.Tree
	}
	markers, err := locked.Tree.NewMarkers(ctx, moved.Tree, moved.Base, judged)
	if err != nil {
		return nil, err
	}
	if l.Conflict != nil {
		markers = append(markers, l.Conflict.Markers...)
	}
	if len(markers) == 0 {
		return nil, nil
	}
	return &lane.Conflict{Markers: markers}, nil
}
