package worktree

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// committedVersions returns, by path, the versions of files in the newest commits that
// are reachable from tips and not from excluded.
func (w *Worktree) committedVersions(ctx context.Context, tips, excluded []string) (map[string][]version, error) {
	versions := make(map[string][]version)
	if len(tips) == 0 {
		return versions, nil
	}
	out, err := w.Repo.commonGit().WithStdin(revisionRange(tips, excluded)).
		Text(ctx, "rev-list", fmt.Sprint("--max-count=", maxSearchedCommits), "--parents", "--ignore-missing", "--stdin")
	if err != nil || out == "" {
		return versions, err
	}
	// Pair each commit with its first parent only, or diff-tree would skip merges.
	var pairs []string
	for _, line := range slices.Backward(git.Lines(out)) {
		ids := strings.Fields(line)
		pairs = append(pairs, strings.Join(ids[:min(len(ids), 2)], " "))
	}
	records, err := w.hostGit().WithStdin(linesOf(pairs)).
		List(ctx, "diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-z", "--raw", "--no-renames")
	deltas, _ := parseDeltas(records)
	for _, d := range deltas {
		if !slices.Contains(versions[d.path], d.to) {
			versions[d.path] = append(versions[d.path], d.to)
		}
	}
	return versions, err
}

// revisionRange returns the standard input for `git rev-list --stdin`.
func revisionRange(tips, excluded []string) io.Reader {
	revisions := slices.Clone(tips)
	for _, commit := range excluded {
		revisions = append(revisions, "^"+commit)
	}
	return linesOf(revisions)
}

// contains reports whether a version of a file has the delta in it already.
func (w *Worktree) contains(ctx context.Context, d delta, v version) bool {
	return w.anyContains(ctx, d, []version{v})
}

// anyContains reports whether one of the versions of a file already contains the delta.
func (w *Worktree) anyContains(ctx context.Context, d delta, versions []version) bool {
	return slices.Contains(versions, d.to) || w.anyMatches(ctx, d, versions, matchContains)
}

// anyMatches reports whether one of the versions of a file relates to the delta in one of
// the wanted ways. A version that cannot be read, as in a partial clone, does not count.
func (w *Worktree) anyMatches(ctx context.Context, d delta, versions []version, wanted ...match) bool {
	return slices.ContainsFunc(versions, func(v version) bool {
		got, err := w.match(ctx, d, v)
		return err == nil && slices.Contains(wanted, got)
	})
}
