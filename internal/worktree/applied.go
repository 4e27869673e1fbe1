package worktree

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Judged is the change of one lane, from a commit to a tree.
type Judged struct{ Branch, Base, Tree string }

// Own returns the lane's change from its base to tree, as far as it can leave
// the lane: without the files that hold placeholders.
func (w *Worktree) Own(ctx context.Context, tree string) (Judged, error) {
	tree, err := w.withoutPlaceholders(ctx, tree)
	return Judged{w.Branch, w.Base, tree}, err
}

// Applied reports whether a change is in a checkout's files or in the history
// of its HEAD. The change is the lane's own, or one that Earlier returns.
//
// A file has the change if merging the change into it would alter nothing. After
// an Apply, it also counts if the person has edited those very lines.
func (w *Worktree) Applied(ctx context.Context, change Judged, in *Repo) (bool, error) {
	deltas, err := w.deltasBetween(ctx, change.Base, change.Tree)
	if err != nil || len(deltas) == 0 {
		return err == nil, err
	}
	applies := w.pastApplies(ctx, change)
	head, err := in.checkoutGit().Lookup(ctx, "HEAD")
	if err != nil {
		return false, err
	}
	heads := strings.Fields(head) // none on a branch without a commit
	committed, err := w.committedVersions(ctx, heads, []string{change.Base})
	if err != nil {
		return false, err
	}
	current, err := w.checkoutVersions(ctx, deltas, in)
	if err != nil {
		return false, err
	}
	for i := range applies {
		if applies[i].committed, err = w.committedVersions(ctx, heads, applies[i].tips); err != nil {
			return false, err
		}
	}
	base, err := w.loadBaseline()
	if err != nil {
		return false, err
	}

	for _, d := range deltas {
		versions := append([]version{current[d.path]}, committed[d.path]...)
		if w.anyContains(ctx, d, versions) || w.editedSinceApply(ctx, d, current[d.path], applies) {
			continue
		}
		// A lane between that one and this may have changed the same lines again.
		net := delta{d.path, d.from, base.version(d.path)}
		if change.Base == w.Base || net == d || !w.anyContains(ctx, net, versions) {
			return false, context.Cause(ctx)
		}
	}
	return true, nil
}

// anyHolds reports whether one of the versions of a file has the delta in it.
// A version that cannot be read, as in a partial clone, does not.
func (w *Worktree) anyContains(ctx context.Context, d delta, versions []version) bool {
	return slices.Contains(versions, d.to) || slices.ContainsFunc(versions, func(v version) bool {
		s, err := w.merge(ctx, d, v)
		return err == nil && s.isNoOp()
	})
}

// editedSinceApply reports whether the delta was applied, and its lines have
// become something else since, in the checkout's file or in a commit. If they
// are as in the base again, the person took the change back.
func (w *Worktree) editedSinceApply(ctx context.Context, d delta, current version, applies []pastApply) bool {
	for _, apply := range applies {
		if !apply.deltas[d] {
			continue
		}
		for _, v := range append([]version{current}, apply.committed[d.path]...) {
			if s, err := w.merge(ctx, d, v); err == nil && s.conflict != "" {
				return true
			}
		}
	}
	return false
}

func (w *Worktree) checkoutVersions(ctx context.Context, deltas []delta, in *Repo) (map[string]version, error) {
	checkout, err := os.OpenRoot(in.Root)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	return w.currentVersions(ctx, deltas, checkout)
}

// committedVersions returns, by path, the versions that commits gave to files.
// It looks at the newest commits that the tips reach and the excluded do not.
func (w *Worktree) committedVersions(ctx context.Context, tips, excluded []string) (map[string][]version, error) {
	if len(tips) == 0 {
		return nil, nil
	}
	revisions := strings.Join(tips, "\n") + "\n"
	for _, commit := range excluded {
		revisions += "^" + commit + "\n"
	}
	out, err := w.Repo.commonGit().WithStdin(strings.NewReader(revisions)).
		Text(ctx, "rev-list", "--max-count=5000", "--parents", "--ignore-missing", "--stdin")
	if err != nil || out == "" {
		return nil, err
	}
	// Each commit with its first parent alone, or git would pass over merges.
	var pairs strings.Builder
	for _, line := range slices.Backward(git.Lines(out)) {
		ids := strings.Fields(line)
		pairs.WriteString(strings.Join(ids[:min(len(ids), 2)], " ") + "\n")
	}
	records, err := w.hostGit().WithStdin(strings.NewReader(pairs.String())).
		List(ctx, "diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-z", "--raw", "--no-renames")
	deltas, _ := parseDeltas(records)
	versions := make(map[string][]version)
	for _, d := range deltas {
		if !slices.Contains(versions[d.path], d.to) {
			versions[d.path] = append(versions[d.path], d.to)
		}
	}
	return versions, err
}

// A pastApply is the record of an Apply that succeeded. Content alone cannot
// tell a change that was applied and reformatted from one that was never taken.
type pastApply struct {
	deltas map[delta]bool
	// tips are the person's commits at the time, and committed what later ones hold.
	tips      []string
	committed map[string][]version
}

// appliesDir holds a file for each Apply of a lane, named BASE-TREE. It is in
// the cache, because the lanes that come after this one ask when it is gone.
func (w *Worktree) appliesDir(branch string) string {
	return filepath.Join(w.Cache, "applied", filepath.Base(branch))
}

// recordApply cannot fail the apply: without the record, content alone decides.
func (w *Worktree) recordApply(ctx context.Context, tree string, into *Repo) {
	tips, err := into.personTips(context.WithoutCancel(ctx))
	dir := w.appliesDir(w.Branch)
	if err == nil && os.MkdirAll(dir, 0o700) == nil {
		_ = fileio.ReplaceFile(filepath.Join(dir, w.Base+"-"+tree), []byte(strings.Join(tips, "\n")))
	}
}

// pastApplies returns the applies of any change that the lane made to that base.
func (w *Worktree) pastApplies(ctx context.Context, change Judged) (applies []pastApply) {
	dir := w.appliesDir(change.Branch)
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		tree, sameBase := strings.CutPrefix(entry.Name(), change.Base+"-")
		if !sameBase {
			continue
		}
		deltas, err := w.deltasBetween(ctx, change.Base, tree)
		if err != nil {
			continue // the tree went with an earlier lane of that id
		}
		tips, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			continue
		}
		apply := pastApply{deltas: map[delta]bool{}, tips: append(strings.Fields(string(tips)), change.Base)}
		for _, d := range deltas {
			apply.deltas[d] = true
		}
		applies = append(applies, apply)
	}
	return applies
}

// ownTips returns the commits of the checkout's HEAD and of every branch that is not a lane's.
func (r *Repo) personTips(ctx context.Context) ([]string, error) {
	branches, err := r.commonGit().Text(ctx, "rev-parse", "--exclude=lane/*", "--branches")
	head, _ := r.checkoutGit().Lookup(ctx, "HEAD") // the checkout may be gone
	return strings.Fields(branches + "\n" + head), err
}
