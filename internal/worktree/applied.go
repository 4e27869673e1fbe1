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

// JudgedChange identifies one lane's change, from its base commit to a tree.
type JudgedChange struct{ Branch, Base, Tree string }

// OwnChange returns the lane's own change from its base to tree, without the edits to
// masked files, which never leave the lane.
func (w *Worktree) OwnChange(ctx context.Context, tree string) (JudgedChange, error) {
	tree, err := w.withoutPlaceholders(ctx, tree)
	return JudgedChange{w.Branch, w.Base, tree}, err
}

// IsApplied reports whether a change is in a checkout's files or in the history of
// its HEAD. The change comes from OwnChange or from StackedChanges.
//
// A file contains the change if merging the change into it would alter nothing.
// After an Apply, the file also counts if the person has since edited the changed
// lines.
func (w *Worktree) IsApplied(ctx context.Context, change JudgedChange, in *Repo) (bool, error) {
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
		// A lane stacked between the change's lane and this one may have edited the
		// same lines again. So also accept the file as this lane's base has it.
		combined := delta{d.path, d.from, base.version(d.path)}
		if change.Base == w.Base || combined == d || !w.anyContains(ctx, combined, versions) {
			return false, context.Cause(ctx)
		}
	}
	return true, nil
}

// anyContains reports whether one of the versions of a file already contains the
// delta. A version that cannot be read, as in a partial clone, does not count.
func (w *Worktree) anyContains(ctx context.Context, d delta, versions []version) bool {
	return slices.Contains(versions, d.to) || slices.ContainsFunc(versions, func(v version) bool {
		s, err := w.merge(ctx, d, v)
		return err == nil && s.isNoOp()
	})
}

// editedSinceApply reports whether the delta was applied and the person has since
// edited the same lines, in the checkout's file or in a commit. Lines that are
// back to the base's version do not count: the person reverted the change.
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

// committedVersions returns, by path, the versions of files in recent commits. It
// looks at the newest 5,000 commits that are reachable from tips and not from
// excluded.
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
	// Pair each commit with its first parent only, or diff-tree would skip merges.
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

// A pastApply is the record of a successful Apply. It is needed because a file's
// content cannot tell a change that was applied and then reformatted from one that
// was never applied.
type pastApply struct {
	deltas map[delta]bool
	// tips are the person's commits at the time of the apply. committed holds the
	// versions of files in later commits.
	tips      []string
	committed map[string][]version
}

// appliesDir returns the directory that has a file, named BASE-TREE, for each
// Apply of a lane. It is in the cache, because lanes that are stacked on this one
// read it after this one is removed.
func (w *Worktree) appliesDir(branch string) string {
	return filepath.Join(w.Cache, "applied", filepath.Base(branch))
}

// recordApply stores a pastApply. It ignores errors, which must not fail the
// apply: without the record, IsApplied goes by the files' content alone.
func (w *Worktree) recordApply(ctx context.Context, tree string, into *Repo) {
	tips, err := into.personTips(context.WithoutCancel(ctx))
	if err != nil {
		return
	}
	dir := w.appliesDir(w.Branch)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return
	}
	_ = fileio.ReplaceUnflushed(filepath.Join(dir, w.Base+"-"+tree), []byte(strings.Join(tips, "\n")))
}

// pastApplies returns the recorded applies that have the change's branch and base,
// whatever their tree.
func (w *Worktree) pastApplies(ctx context.Context, change JudgedChange) (applies []pastApply) {
	dir := w.appliesDir(change.Branch)
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		tree, sameBase := strings.CutPrefix(entry.Name(), change.Base+"-")
		if !sameBase {
			continue
		}
		deltas, err := w.deltasBetween(ctx, change.Base, tree)
		if err != nil {
			continue // the tree was removed with an earlier lane of the same id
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

// personTips returns the commits of the checkout's HEAD and of every branch that
// is not a lane's.
func (r *Repo) personTips(ctx context.Context) ([]string, error) {
	branches, err := r.commonGit().Text(ctx, "rev-parse", "--exclude=lane/*", "--branches")
	head, _ := r.checkoutGit().Lookup(ctx, "HEAD") // the checkout may be gone
	return strings.Fields(branches + "\n" + head), err
}
