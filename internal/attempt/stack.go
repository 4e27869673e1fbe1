package attempt

import (
	"context"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// stackOnEarlierLanes makes the worktree again, on a base that holds the judged
// changes of the lanes that this one comes after. If it is cut short, it starts over the next time.
func (s *Session) stackOnEarlierLanes(ctx context.Context) error {
	l, dirs := s.lane, s.supervisor.Dirs
	if l.Stacked || len(l.Spec.After) == 0 {
		return nil
	}
	base := l.AskedBase()
	for _, id := range l.Spec.After {
		earlier, err := s.supervisor.Recovery.Get(ctx, id)
		if err != nil {
			return err
		}
		if earlier.Status != lane.Completed {
			return fault.Input("lane %s is no longer completed", id).Hint("laneward show %s", id)
		}
		changedNothing := len(earlier.Verdict.Changed) == 0 && earlier.Origin == ""
		if earlier.Repository != l.Repository || changedNothing {
			continue // it only had to come first
		}
		// Stale also writes again any object of the judged tree that git gc has pruned, and StackOn needs them.
		if files.Stale(ctx, dirs, earlier) {
			s.say.Warn("lane %s was edited since its verdict; this one starts from what was judged", id)
		}
		if base, err = files.Worktree(dirs, earlier).StackOn(ctx, base, earlier.Verdict.Tree); err != nil {
			return err
		}
	}
	if base != l.AskedBase() || l.Origin != "" {
		if err := s.remakeOn(ctx, base); err != nil {
			return err
		}
		s.say.Step("starts from the changes of %s", strings.Join(l.Spec.After, ", "))
	}
	l.MarkStacked()
	return s.locked.Save()
}

// remakeOn replaces the worktree with one on another base. It refuses to lose work.
func (s *Session) remakeOn(ctx context.Context, base string) error {
	l, tree := s.lane, s.locked.Tree
	if l.Origin == "" { // otherwise an earlier try has checked this, and may have left half a worktree
		unsaved, err := tree.Unsaved(ctx)
		if err != nil {
			return err
		}
		if len(unsaved) > 0 {
			return fault.Input("moving lane %s onto the lanes before it would lose work: %s", l.ID, plain.Line(strings.Join(unsaved, "; "))).
				Hint("undo that in %s", tree.Path())
		}
	}
	listing, err := plan.StartListing(ctx, tree.Repo, base, tree.Cache)()
	if err != nil {
		return err
	}
	given, err := s.supervisor.Planner.Give(ctx, l, s.plan, listing)
	if err != nil {
		return err
	}
	l.MoveBase(base)
	l.SetMasked(given.Hidden)
	if err := s.locked.Save(); err != nil {
		return err
	}
	s.locked.SetLane(l)
	return s.locked.Tree.Recreate(ctx, given.Files)
}
