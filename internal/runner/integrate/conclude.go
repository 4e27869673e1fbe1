package integrate

import (
	"context"
	"errors"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/runner/apply"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/taken"
)

// conclude finishes an integration whose lanes have all passed. It passes only if
// nothing has changed meanwhile, and if the checkout takes the result when that is asked for.
func (j *Job) conclude(ctx context.Context, temporary *store.Locked, g *merger) error {
	// The patch starts from what the checkout has of the lanes already.
	from, conflict, err := g.merge(ctx, inCheckout(j.members))
	if err != nil {
		return err
	}
	if conflict != nil {
		from = g.head
	}
	err = j.takeResult(ctx, temporary, from)
	if fault.IsInput(err) {
		j.Result.Problem = fault.Line(err, "; ")
		return nil
	} else if err != nil {
		return err
	}
	j.Result.Status = lane.CheckPassed

	expected := from
	if j.Result.Applied {
		expected = j.Result.Tree
	}
	differences, err := temporary.Tree.CheckoutDifferences(ctx, expected, j.Into)
	j.Result.Differences = nonnil.List(differences)
	return err
}

// concludeWithNoLanes finishes an integration that has nothing left to judge. It passes unless conflicts are the cause.
func (j *Job) concludeWithNoLanes() {
	if len(j.Result.Clashes) == 0 {
		j.Result.Status, j.Result.NothingChecked = lane.CheckPassed, true
	}
}

// takeResult checks that the result is not out of date, and applies it if that is asked for. from is where the patch starts.
func (j *Job) takeResult(ctx context.Context, temporary *store.Locked, from string) error {
	incoming := slices.DeleteFunc(slices.Clone(j.members), func(m *member) bool { return m.inCheckout })
	if j.Apply {
		unlock, err := j.lock(ctx, incoming)
		if err != nil {
			return err
		}
		defer unlock()
	}
	evidence := map[*member]*worktree.Evidence{}
	for _, m := range incoming {
		var err error
		if evidence[m], err = j.checkUnchanged(ctx, m); err != nil {
			return err
		}
	}
	if err := j.checkCheckout(ctx); err != nil {
		return err
	}
	if !j.Apply {
		return nil
	}

	patch := worktree.Patch{From: from, To: j.Result.Tree}
	for _, m := range j.members {
		patch.Replaces = append(patch.Replaces, m.replaces...)
	}
	for _, m := range incoming {
		if m.tree.Stacked {
			// The lane may have taken back uncommitted work that it started from. HEAD never had
			// that work, so the merged tree does not show that it has to leave the checkout.
			reversed := worktree.JudgedChange{Branch: m.change.Branch, Base: m.change.Tree, Tree: m.tree.Base}
			patch.Replaces = append(patch.Replaces, reversed)
		}
	}
	err := apply.Integration(ctx, j.Supervisor.Dirs, temporary, patch, j.Into, j.Say)
	if errors.Is(err, worktree.ErrInTheWay) {
		return fault.Input("%w", err).Hint("commit your version or move it out of the way, and integrate again")
	} else if err != nil && !errors.Is(err, worktree.ErrAlreadyApplied) {
		return err
	}
	j.Result.Applied = true
	for _, m := range j.members {
		m.tree.MarkApplied(ctx, m.lane.Verdict.Tree, j.Into)
	}
	taken.RecordOverwrites(ctx, j.Into, files.JudgedTrees(j.Supervisor.Dirs, j.Into.CommonDir, lanesOf(j.members)))
	for _, m := range incoming {
		apply.WarnOfIgnored(j.Say, m.tree, evidence[m])
	}
	return nil
}

// checkCheckout refuses a checkout that has another HEAD by now, or no longer has the lanes that were applied to it.
func (j *Job) checkCheckout(ctx context.Context) error {
	head, err := j.Into.Resolve(ctx, "HEAD")
	if err != nil {
		return err
	}
	if head != j.Result.Base {
		return fault.Input("HEAD moved to %.12s while the checks ran", head).Hint("integrate again")
	}
	lanes := lanesOf(inCheckout(j.members))
	applied, err := j.findApplied(ctx, lanes)
	if err != nil {
		return err
	}
	for _, l := range lanes {
		if !applied[l.ID] {
			return fault.Input("lane %s was taken out of the checkout, or removed, while the checks ran", l.ID).Hint("integrate again")
		}
	}
	return nil
}

// lock locks the lanes in the order of their ids, so that two integrations cannot wait for each other.
func (j *Job) lock(ctx context.Context, members []*member) (unlock func(), err error) {
	var held []*store.Locked
	unlock = func() {
		for _, locked := range held {
			locked.Unlock()
		}
	}
	for _, id := range slices.Sorted(slices.Values(idsOf(members))) {
		locked, err := j.Supervisor.Recovery.LockID(ctx, id, store.LockTimeout)
		if err != nil {
			unlock()
			return nil, err
		}
		held = append(held, locked)
	}
	return unlock, nil
}

// checkUnchanged refuses a lane that is no longer completed with the change that was merged.
func (j *Job) checkUnchanged(ctx context.Context, m *member) (*worktree.Evidence, error) {
	now, err := j.Supervisor.Store.Get(ctx, m.lane.ID)
	if errors.Is(err, store.ErrNotFound) {
		return nil, fault.Input("lane %s was removed while the checks ran", m.lane.ID).Hint("integrate again")
	} else if err != nil {
		return nil, err
	}
	if now.Status != lane.Completed || now.Base != m.lane.Base || now.Verdict.Tree != m.lane.Verdict.Tree {
		return nil, fault.Input("lane %s changed while the checks ran", m.lane.ID).Hint("integrate again")
	}
	return apply.CheckJudged(ctx, now, m.tree, j.Into)
}
