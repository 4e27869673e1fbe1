package worktree

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/laneward/laneward/internal/fault"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// ErrConflict is wrapped by the error for changes that cannot be merged.
var ErrConflict = errors.New("conflicts")

// nobody signs the commits that Laneward makes. With a fixed date, one change
// always gives one commit, so lanes that share an ancestor merge cleanly.
var nobody = []string{
	"GIT_AUTHOR_NAME=Laneward", "GIT_AUTHOR_EMAIL=laneward@localhost", "GIT_AUTHOR_DATE=2000-01-01T00:00:00Z",
	"GIT_COMMITTER_NAME=Laneward", "GIT_COMMITTER_EMAIL=laneward@localhost", "GIT_COMMITTER_DATE=2000-01-01T00:00:00Z",
}

func (g git) commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	g.env = nobody
	return g.text(ctx, args...)
}

// judgedSubject and a lane's branch make the subject of the commit of its change.
const judgedSubject = "The judged change of "

// Earlier returns the changes that StackOn put between origin and the base,
// oldest first: those of the lanes that this one comes after, of theirs, and so on.
func (w *Worktree) Earlier(ctx context.Context, origin string) ([]Judged, error) {
	out, err := w.Repo.common().text(ctx, "rev-list", "--topo-order", "--reverse", "--encoding=UTF-8",
		"--format=%ce %P %T %s", w.Base, "^"+origin, "--")
	var changes []Judged
	for _, line := range lines(out) {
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
	change, err := w.private().commit(ctx, tree, judgedSubject+w.Branch, w.Base)
	if err != nil {
		return "", err
	}
	var pack bytes.Buffer
	if err := w.private().feed(strings.NewReader(change+"\n^"+w.Base+"\n")).stream(ctx, &pack, "pack-objects", "--revs", "--stdout", "--quiet"); err != nil {
		return "", err
	}
	// A power cut could leave empty objects, over which the person's git fails.
	g := w.Repo.common().with(setting{"core.fsync", "loose-object"})
	if err := g.feed(&pack).run(ctx, "unpack-objects", "-q"); err != nil {
		return "", err
	}
	switch ancestor, _ := g.text(ctx, "merge-base", onto, change); ancestor { // with none, the merge says so
	case onto:
		return change, nil
	case change:
		return onto, nil
	}

	out, err := g.text(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", onto, change)
	merged := lines(out)
	switch failure, failed := errors.AsType[*gitError](err); {
	case failed && failure.ExitCode() == 1 && len(merged) > 0:
		return "", fault.Input("the change of %s %w in %s", w.Branch, ErrConflict, quote.Name(quote.List(merged[1:]))).
			Hint("edit it in %s, and judge it again with laneward check", w.Path())
	case failed && failure.ExitCode() == 129:
		return "", fault.Host("merging the changes of lanes needs git 2.38 or newer")
	case err != nil:
		return "", err
	}
	return g.commit(ctx, merged[0], "Merge the judged change of "+w.Branch, onto, change)
}

// Remake replaces the worktree and its branch, whatever they hold, with new ones
// at Base. Cut short at any point, it can be repeated.
func (w *Worktree) Remake(ctx context.Context, masked map[string][]byte) error {
	excludes := w.savedExcludes()
	// The branch is the lane's, even if a Create died before it could say so.
	if err := w.ClaimBranch(); err != nil {
		return err
	}
	if err := w.Remove(ctx); err != nil {
		return err
	}
	return w.recreate(ctx, masked, excludes)
}
