package runner

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// checkAfter refuses to put l after a lane that does not exist, or that comes after l.
func (r *Runner) checkAfter(ctx context.Context, l *lane.Lane, after []string) error {
	seen := map[string]bool{}
	var visit func(path []string, id string) error
	visit = func(path []string, id string) error {
		if path = append(slices.Clip(path), id); id == l.ID {
			return fault.Input("that would be a cycle: %s", strings.Join(path, " after ")).Hint("drop --after %s", path[1])
		}
		if seen[id] {
			return nil
		}
		seen[id] = true
		earlier, err := r.store.Get(ctx, id)
		if errors.Is(err, store.ErrNotFound) && len(path) > 2 {
			return nil // another lane's trouble
		} else if err != nil {
			return err
		}
		for _, next := range earlier.Spec.After {
			err = cmp.Or(err, visit(path, next))
		}
		return err
	}
	for _, id := range after {
		if (l.Stacked || l.Origin != "" || l.Begun > 0) && !slices.Contains(l.Spec.After, id) {
			return fault.Input("lane %s has started, so it cannot be put after %s", l.ID, plain.Line(id)).Hint("add a new lane")
		}
		if err := visit([]string{l.ID}, id); err != nil {
			return err
		}
	}
	return nil
}

// awaitEarlier waits until the lanes that this one comes after are completed.
func (s *session) awaitEarlier(ctx context.Context) error {
	for told := ""; ; {
		id, status := s.lane.Awaits(s.statusOf(ctx))
		switch {
		case id == "":
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case status == "":
			return fault.Input("lane %s comes after %s, which is gone", s.lane.ID, id).Hint("add that again, or: laneward rm %s", s.lane.ID)
		case status == lane.Failed:
			return fault.Input("lane %s comes after %s, which failed", s.lane.ID, id).Hint("laneward show %s", id)
		}
		// This also recovers it, or we would wait for ever on a supervisor that died.
		earlier, err := s.get(ctx, id)
		if err != nil {
			return err
		}
		if news := s.waitingFor(earlier); news != told && earlier.Status == status {
			told = news
			s.step("%s", news)
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// waitingFor says what earlier is doing, and what it takes if it will not go on by itself.
func (r *Runner) waitingFor(earlier *lane.Lane) string {
	news := "waiting for lane " + earlier.ID + ", which "
	switch {
	case earlier.Status == lane.WaitingApproval:
		return news + "waits for approval: laneward show " + earlier.ID
	case earlier.Status == lane.Pending && r.Conductor() == nil:
		return news + "no conductor is running to start: laneward run " + earlier.ID
	case earlier.Paused:
		return news + "is stopped: laneward retry " + earlier.ID
	}
	return news + earlier.Status.Predicate()
}

// stack makes the worktree again, on a base that holds the judged changes of
// the lanes that this one comes after. Cut short, it starts over the next time.
func (s *session) stack(ctx context.Context) error {
	l := s.lane
	if l.Stacked || len(l.Spec.After) == 0 {
		return nil
	}
	origin := cmp.Or(l.Origin, l.Base)
	base := origin
	for _, id := range l.Spec.After {
		earlier, err := s.get(ctx, id)
		switch {
		case err != nil:
			return err
		case earlier.Status != lane.Completed:
			return fault.Input("lane %s is no longer completed", id).Hint("laneward show %s", id)
		case earlier.Repository != l.Repository || len(earlier.Verdict.Changed) == 0 && earlier.Origin == "":
			continue // it only had to come first
		}
		// Reading its worktree also writes again any judged object that git gc has pruned.
		if s.stale(ctx, earlier) {
			s.warn("lane %s was edited since its verdict; this one starts from what was judged", id)
		}
		if base, err = s.worktree(earlier).StackOn(ctx, base, earlier.Verdict.Tree); err != nil {
			return err
		}
	}
	if base != origin || l.Origin != "" {
		if err := s.rebase(ctx, origin, base); err != nil {
			return err
		}
		s.step("starts from the changes of %s", strings.Join(l.Spec.After, ", "))
	}
	l.Stacked = true
	return s.save()
}

func (s *session) rebase(ctx context.Context, origin, base string) error {
	l := s.lane
	if l.Origin == "" {
		unsaved, err := s.tree.Unsaved(ctx)
		if err != nil {
			return err
		} else if len(unsaved) > 0 {
			return fault.Input("moving lane %s onto the lanes before it would lose work: %s", l.ID, plain.Line(strings.Join(unsaved, "; "))).
				Hint("undo that in %s", s.tree.Path())
		}
	}
	files, err := startListing(ctx, s.tree.Repo, base)()
	if err != nil {
		return err
	}
	masked, count, err := s.maskEnvFiles(ctx, s.tree.Repo, files, secrets.Masker{Visible: s.plan.EnvVisible, Replace: s.plan.replacer(l)})
	if err != nil {
		return err
	}
	l.Origin, l.Base, l.Masked, l.SetUp, l.Migrated = origin, base, count, "", false
	if err := s.save(); err != nil {
		return err
	}
	s.tree = s.worktree(l)
	return s.tree.Remake(ctx, masked)
}
