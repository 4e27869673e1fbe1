package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/journal"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// ErrAlreadyApplied is wrapped by the error for a change that the checkout has already.
var ErrAlreadyApplied = errors.New("the change is already applied")

// ErrInTheWay is wrapped by the error for a change that the checkout's own files conflict with.
var ErrInTheWay = errors.New("nothing was applied")

// A Patch is a change to be made to a checkout's files.
type Patch struct {
	// From and To are trees. From may also be the base.
	From, To string
	// Replaces lists earlier versions of the change. What the checkout has of those is taken out.
	Replaces []JudgedChange
}

// Apply is ApplyPatch for the lane's change from its base to tree. It replaces any version of that which was applied before.
func (w *Worktree) Apply(ctx context.Context, tree string, into *gitrepo.Repo) error {
	patch := Patch{From: w.Base, To: tree}
	if earlier, found := w.AppliedBefore(ctx, tree, into); found {
		patch.Replaces = []JudgedChange{earlier}
	} else if deltas, err := w.deltasTo(ctx, tree); err == nil && len(deltas) == 0 {
		return fault.Input("the lane changed nothing, so there is nothing to apply")
	}
	err := w.ApplyPatch(ctx, patch, into)
	if err == nil || errors.Is(err, ErrAlreadyApplied) {
		w.MarkApplied(ctx, tree, into)
	}
	if errors.Is(err, ErrInTheWay) {
		return fault.Input("%w", err).
			Hint("move your version out of the way; if that is committed: laneward rebase %s", w.laneID())
	}
	return err
}

// ApplyPatch merges a patch into a checkout's files, either all of it or none, and
// leaves the index alone. It never overwrites an untracked or ignored file that the
// lane did not start from, and never replaces real values with placeholders.
//
// If the process dies half way, UndoApply reverts the change.
func (w *Worktree) ApplyPatch(ctx context.Context, patch Patch, into *gitrepo.Repo) error {
	base, err := w.loadBaseline()
	if err != nil {
		return err
	}
	checkout, err := os.OpenRoot(into.Root)
	if err != nil {
		return err
	}
	defer checkout.Close()
	locked, err := journal.Lock(ctx, into.CheckoutGit())
	if err != nil {
		return err
	}
	defer locked.Unlock()
	if err := refuseOperationInProgress(ctx, into, locked.GitDir); err != nil {
		return err
	}
	// An interrupted apply may be left from before the checkout was moved, or from a
	// Laneward with another state directory.
	if _, err := locked.Undo(ctx); err != nil {
		return err
	}

	deltas, err := w.deltasOfPatch(ctx, base, patch, checkout)
	if err != nil {
		return err
	}
	if err := w.refuseMasked(base, deltas); err != nil {
		return err
	}
	if err := w.refuseSubmoduleEdits(base, deltas); err != nil {
		return err
	}
	paths := make([]string, len(deltas))
	for i, d := range deltas {
		paths[i] = d.Path
	}
	before := journal.TakeSnapshot(checkout, paths)
	steps, err := w.planSteps(ctx, deltas, checkout)
	if err != nil {
		return err
	}
	steps = slices.DeleteFunc(steps, mergeStep.isNoOp)
	if len(steps) == 0 {
		return alreadyApplied(into, paths)
	}
	tracked, err := w.editableFiles(ctx, base, deltas, into)
	if err != nil {
		return err
	}
	if conflicts := findConflicts(checkout, steps, tracked); len(conflicts) > 0 {
		return fault.Input("%w to %s: %s", ErrInTheWay, into.Root, quote.List(conflicts))
	}
	return w.install(ctx, base, locked, steps, before)
}

func alreadyApplied(into *gitrepo.Repo, paths []string) error {
	if len(paths) == 0 {
		return fault.Input("%w to %s", ErrAlreadyApplied, into.Root)
	}
	var names []string
	for _, name := range paths {
		names = append(names, quote.Name(name))
	}
	return fault.Input("%w to %s: %s", ErrAlreadyApplied, into.Root, quote.List(names))
}

// editableFiles lists the checkout's files that an apply may change, sorted: those that it
// tracks, the untracked ones that the lane started from, and those that an earlier apply has put there.
func (w *Worktree) editableFiles(ctx context.Context, base *baseline, deltas []git.Delta, into *gitrepo.Repo) ([]string, error) {
	tracked, err := into.CheckoutGit().List(ctx, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	seenByLane, err := w.addedByLaneward(ctx, into)
	if err != nil {
		return nil, err
	}
	tracked = append(tracked, seenByLane...)
	for _, d := range deltas {
		if d.From.Present() && !base.version(d.Path).Present() {
			tracked = append(tracked, d.Path)
		}
	}
	slices.Sort(tracked)
	return tracked, nil
}

// refuseMasked returns an error if any delta touches a masked file.
func (w *Worktree) refuseMasked(base *baseline, deltas []git.Delta) error {
	var names []string
	for _, d := range deltas {
		if base.touchesPlaceholder(d) {
			names = append(names, quote.Name(d.Path))
		}
	}
	if len(names) == 0 {
		return nil
	}
	return fault.Input("nothing was applied: the lane changed %s, where it had placeholders for your values or a copy of an ignored file", quote.List(names)).
		Hint("make that edit in your own file; for the rest: laneward diff %s | git apply", w.laneID())
}

// findConflicts returns a sentence for each step that cannot be applied to the
// checkout. tracked lists the checkout's tracked files, sorted.
func findConflicts(checkout *os.Root, steps []mergeStep, tracked []string) (conflicts []string) {
	deleting := make(map[string]bool)
	for _, s := range steps {
		deleting[s.path] = s.current.Present() && !s.want.Present()
	}
	for _, s := range steps {
		_, isTracked := slices.BinarySearch(tracked, s.path)
		switch {
		case s.conflict != "":
			// The merge has already found a conflict.
		case !s.current.Present():
			s.conflict = describeObstacle(checkout, s.path, deleting)
		case !isTracked:
			s.conflict = "is not tracked here"
		}
		if s.conflict != "" {
			conflicts = append(conflicts, quote.Name(s.path)+" "+s.conflict)
		}
	}
	return conflicts
}

// install writes the files that the steps want, and puts all or none of them into the checkout.
func (w *Worktree) install(ctx context.Context, base *baseline, locked *journal.Checkout, steps []mergeStep, before journal.Snapshot) error {
	var entries []git.Entry
	var changes []journal.Change
	for _, s := range steps {
		changes = append(changes, journal.Change{Path: s.path, OldMode: s.current.Mode, NewMode: s.want.Mode})
		if s.want.Present() {
			entries = append(entries, s.want.Entry(s.path))
		}
	}
	// Git writes into the lane's directory and not the checkout, because git may
	// keep running after the apply is killed.
	written, remove, err := w.checkOutToTempDir(ctx, base, entries)
	if err != nil {
		return fmt.Errorf("nothing was applied: %w", err)
	}
	defer remove()
	return locked.Install(ctx, changes, written, before)
}

// UndoApply reverts what a killed Apply did to the checkout, unless that Apply had
// finished, and removes its temporary files. If UndoApply is interrupted, it can
// be called again.
func UndoApply(ctx context.Context, r *gitrepo.Repo) (journal.UndoResult, error) {
	// Do not wait for ever: the apply that holds the lock may be suspended.
	limited, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	locked, err := journal.Lock(limited, r.CheckoutGit())
	if err != nil {
		return journal.UndoResult{}, err
	}
	defer locked.Unlock()
	return locked.Undo(ctx)
}

// refuseOperationInProgress returns an error if git has stopped half way through
// an operation in the checkout, or has unresolved conflicts there. Git's next step
// could discard the applied change, or commit it without being asked.
func refuseOperationInProgress(ctx context.Context, r *gitrepo.Repo, gitDir string) error {
	found, err := r.FindHalfWay(ctx, gitDir)
	if found == nil {
		return err
	}
	return fault.Input("nothing was applied: %s", found.What).Hint("%s, then apply again", found.Fix)
}
