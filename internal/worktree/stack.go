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

// judgedSubject and a lane's branch make the subject of the commit of its change.
const judgedSubject = "The judged change of "

// Earlier returns the changes that StackOn put between origin and the base,
// oldest first: those of the lanes that this one comes after, of theirs, and so on.
func (w *Worktree) Earlier(ctx context.Context, origin string) ([]Judged, error) {
	out, err := w.Repo.commonGit().Text(ctx, "rev-list", "--topo-order", "--reverse", "--encoding=UTF-8",
		"--format=%ce %P %T %s", w.Base, "^"+origin, "--")
	var changes []Judged
	for _, line := range git.Lines(out) {
		fields := strings.SplitN(line, " ", 4)
		if len(fields) < 4 || fields[0] != "laneward@localhost" {
			continue
		}
		if branch, judged := strings.CutPrefix(fields[3], judgedSubject); judged {
			changes = append(changes, Judged{Branch: branch, Base: fields[1], Tree: fields[2]})
		}
	}
	return changes, err
}

// StackOn returns a commit of the repository that holds onto and the change
// from w's base to tree. No branch is moved.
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
	if err := w.hostGit().WithStdin(strings.NewReader(change+"\n^"+w.Base+"\n")).Stream(ctx, &pack, "pack-objects", "--revs", "--stdout", "--quiet"); err != nil {
		return "", err
	}
	// A power cut could leave empty objects, over which the person's git fails.
	g := w.Repo.commonGit().WithConfig("core.fsync", "loose-object")
	if err := g.WithStdin(&pack).Run(ctx, "unpack-objects", "-q"); err != nil {
		return "", err
	}
	switch ancestor, _ := g.Text(ctx, "merge-base", onto, change); ancestor { // with none, the merge says so
	case onto:
		return change, nil
	case change:
		return onto, nil
	}

	out, err := g.Text(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", onto, change)
	merged := git.Lines(out)
	switch failure, failed := errors.AsType[*git.Error](err); {
	case failed && failure.ExitCode() == 1 && len(merged) > 0:
		return "", fault.Input("the change of %s %w in %s", w.Branch, ErrConflict, quote.Name(quote.List(merged[1:]))).
			Hint("edit it in %s, and judge it again with laneward check", w.Path())
	case failed && failure.ExitCode() == 129:
		return "", fault.Host("merging the changes of lanes needs git 2.38 or newer")
	case err != nil:
		return "", err
	}
	return g.Commit(ctx, merged[0], "Merge the judged change of "+w.Branch, onto, change)
}
