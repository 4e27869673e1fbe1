package worktree

import (
	"bytes"
	"context"
	"errors"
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

// StackedChanges returns the changes that StackOn put between origin and the base, oldest
// first. They belong to the lanes that this one is stacked on, directly or
// indirectly.
func (w *Worktree) StackedChanges(ctx context.Context, origin string) ([]JudgedChange, error) {
	out, err := w.Repo.commonGit().Text(ctx, "rev-list", "--topo-order", "--reverse", "--encoding=UTF-8",
		"--format=%ce %P %T %s", w.Base, "^"+origin, "--")
	var changes []JudgedChange
	for _, line := range git.Lines(out) {
		fields := strings.SplitN(line, " ", 4)
		if len(fields) < 4 || fields[0] != git.CommitEmail {
			continue
		}
		if branch, judged := strings.CutPrefix(fields[3], judgedSubject); judged {
			changes = append(changes, JudgedChange{Branch: branch, Base: fields[1], Tree: fields[2]})
		}
	}
	return changes, err
}

// StackOn merges the change from w's base to tree with the commit onto, and
// returns the resulting commit, which is stored in the repository. It moves no
// branch.
func (w *Worktree) StackOn(ctx context.Context, onto, tree string) (string, error) {
	tree, err := w.withoutPlaceholders(ctx, tree)
	if err != nil {
		return "", err
	}
	change, err := w.hostGit().Commit(ctx, tree, judgedSubject+w.Branch, w.Base)
	if err != nil {
		return "", err
	}
	var pack bytes.Buffer
	revs := strings.NewReader(change + "\n^" + w.Base + "\n")
	if err := w.hostGit().WithStdin(revs).Stream(ctx, &pack, "pack-objects", "--revs", "--stdout", "--quiet"); err != nil {
		return "", err
	}
	// Sync the objects. A power cut could leave them empty, which breaks the
	// person's git.
	g := w.Repo.commonGit().WithConfig("core.fsync", "loose-object")
	if err := g.WithStdin(&pack).Run(ctx, "unpack-objects", "-q"); err != nil {
		return "", err
	}
	ancestor, _ := g.Text(ctx, "merge-base", onto, change) // if there is none, merge-tree reports it
	switch ancestor {
	case onto:
		return change, nil
	case change:
		return onto, nil
	}

	merged, conflicts, err := g.MergeCommits(ctx, onto, change)
	if err != nil {
		return "", err
	}
	if len(conflicts) > 0 {
		return "", fault.Input("the change of %s %w in %s", w.Branch, ErrConflict, quote.Name(quote.List(conflicts))).
			Hint("edit it in %s, and judge it again with laneward check", w.Path())
	}
	return g.Commit(ctx, merged, "Merge the judged change of "+w.Branch, onto, change)
}
