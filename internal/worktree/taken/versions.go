package taken

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// CommittedVersions returns, by path, the versions of files in the newest commits that
// are reachable from tips and not from excluded.
func (l Lane) CommittedVersions(ctx context.Context, tips, excluded []string) (map[string][]git.Version, error) {
	versions := make(map[string][]git.Version)
	if len(tips) == 0 {
		return versions, nil
	}
	out, err := l.Repo.CommonGit().WithStdinLines(revisionRange(tips, excluded)).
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
	records, err := l.Files.Git().WithStdinLines(pairs).
		List(ctx, "diff-tree", "--stdin", "--no-commit-id", "--root", "-r", "-z", "--raw", "--no-renames")
	deltas, _ := git.ParseDeltas(records)
	for _, d := range deltas {
		if !slices.Contains(versions[d.Path], d.To) {
			versions[d.Path] = append(versions[d.Path], d.To)
		}
	}
	return versions, err
}

// revisionRange returns the lines for `git rev-list --stdin`.
func revisionRange(tips, excluded []string) []string {
	revisions := slices.Clone(tips)
	for _, commit := range excluded {
		revisions = append(revisions, "^"+commit)
	}
	return revisions
}

// Contains reports whether a version of a file has the delta in it already.
func (l Lane) Contains(ctx context.Context, d git.Delta, v git.Version) bool {
	return l.AnyContains(ctx, d, []git.Version{v})
}

// AnyContains reports whether one of the versions of a file already contains the delta.
func (l Lane) AnyContains(ctx context.Context, d git.Delta, versions []git.Version) bool {
	return slices.Contains(versions, d.To) || l.AnyMatches(ctx, d, versions, Contains)
}

// AnyMatches reports whether one of the versions of a file relates to the delta in one of
// the wanted ways. A version that cannot be read, as in a partial clone, does not count.
func (l Lane) AnyMatches(ctx context.Context, d git.Delta, versions []git.Version, wanted ...Match) bool {
	return slices.ContainsFunc(versions, func(v git.Version) bool {
		got, err := l.Files.Match(ctx, d, v)
		return err == nil && slices.Contains(wanted, got)
	})
}
