package worktree

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// ErrConflict is wrapped by the error for changes that cannot be merged.
var ErrConflict = errors.New("conflicts")

// judgedSubject, followed by a lane's branch, is the subject of the commit that
// holds the lane's change.
const judgedSubject = "The judged change of "

// mergeSubject is the like for the commit that merges such a change.
const mergeSubject = "Merge the judged change of "

// StackedChanges returns the changes that StackOn put between origin and the base, oldest
// first. They belong to the lanes that this one is stacked on, directly or
// indirectly. After a rebase, the history can have an older version of a change too. That comes
// later, beneath a lane that is still on it, and is left out.
func (w *Worktree) StackedChanges(ctx context.Context, origin string) ([]JudgedChange, error) {
	out, err := w.Repo.CommonGit().Text(ctx, "rev-list", "--topo-order", "--reverse", "--encoding=UTF-8",
		"--format=%ae %P %T %s", w.Base, "^"+origin, "--")
	var changes []JudgedChange
	for _, line := range git.Lines(out) {
		fields := strings.SplitN(line, " ", 4)
		if len(fields) < 4 || fields[0] != git.CommitEmail {
			continue
		}
		if branch, judged := strings.CutPrefix(fields[3], judgedSubject); judged && !slices.ContainsFunc(changes, func(c JudgedChange) bool { return c.Branch == branch }) {
			changes = append(changes, JudgedChange{Branch: branch, Base: fields[1], Tree: fields[2]})
		}
	}
	return changes, err
}

// StoreChange puts the lane's own change to tree into the repository, where other lanes can read it.
func (w *Worktree) StoreChange(ctx context.Context, tree string) (JudgedChange, error) {
	change, err := w.OwnChange(ctx, tree)
	if err != nil {
		return change, err
	}
	commit, err := commitChange(ctx, w.hostGit(), change)
	if err != nil {
		return change, err
	}
	var pack bytes.Buffer
	revs := strings.NewReader(commit + "\n^" + w.Base + "\n")
	if err := w.hostGit().WithStdin(revs).Stream(ctx, &pack, "pack-objects", "--revs", "--stdout", "--quiet"); err != nil {
		return change, err
	}
	return change, w.stackingGit().WithStdin(&pack).Run(ctx, "unpack-objects", "-q")
}

// stackingGit writes objects to the repository. It syncs them, since a power cut could leave them empty, which breaks the person's git.
func (w *Worktree) stackingGit() git.Client {
	return w.Repo.CommonGit().WithConfig("core.fsync", "loose-object")
}

// commitChange returns the commit that holds c. It is the same whenever it is made.
func commitChange(ctx context.Context, g git.Client, c JudgedChange) (string, error) {
	return g.Commit(ctx, c.Tree, judgedSubject+c.Branch, c.Base)
}

// StackOn merges the change from w's base to tree with the commit onto, and
// returns the resulting commit, which is stored in the repository. It moves no
// branch.
func (w *Worktree) StackOn(ctx context.Context, onto, tree string) (string, error) {
	stored, err := w.StoreChange(ctx, tree)
	if err != nil {
		return "", err
	}
	g := w.stackingGit()
	change, err := commitChange(ctx, g, stored)
	if err != nil {
		return "", err
	}
	ancestor, _ := g.Text(ctx, "merge-base", onto, change) // if there is none, merge-tree reports it
	switch ancestor {
	case onto:
		return change, nil
	case change:
		return onto, nil
	}

	merged, conflicts, err := mergeStacked(ctx, w.Repo, onto, change)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		taken, err := w.isStackCommittedIn(ctx, stored, onto)
		if err != nil || taken { // it conflicts only with the person's edits of it
			return onto, err
		}
		return "", fault.Input("the change of %s %w in %s", w.Branch, ErrConflict, quote.Name(quote.List(conflicts))).
			Hint("edit it in %s, and judge it again with laneward check", w.Path())
	}
	return g.Commit(ctx, merged, mergeSubject+w.Branch, onto, change)
}

// Restack puts the changes on onto, in order, and returns the resulting commit. It leaves out those that
// onto has in its history. Unlike StackOn, it takes each change alone, without the commits beneath it.
func (w *Worktree) Restack(ctx context.Context, onto string, changes []JudgedChange) (string, error) {
	stacked := onto
	for _, change := range changes {
		taken, err := w.isCommittedIn(ctx, change, onto)
		if err != nil {
			return "", err
		}
		if taken {
			continue
		}
		if stacked, err = w.putOn(ctx, stacked, change); err != nil {
			return "", err
		}
	}
	return stacked, nil
}

func (w *Worktree) putOn(ctx context.Context, onto string, change JudgedChange) (string, error) {
	g := w.stackingGit()
	commit, err := commitChange(ctx, g, change)
	if err != nil || change.Base == onto {
		return commit, err
	}
	merged, err := g.MergeTrees(ctx, change.Base, onto, change.Tree)
	if err != nil {
		return "", err
	}
	if len(merged.Conflicts) > 0 {
		id := change.LaneID()
		return "", fault.Input("lane %s comes after %s, whose change %w with the new base in %s", w.laneID(), id, ErrConflict, quote.Name(quote.List(merged.Conflicts))).
			Hint("first: laneward rebase %s", id)
	}
	return g.Commit(ctx, merged.Tree, mergeSubject+change.Branch, onto, commit)
}
