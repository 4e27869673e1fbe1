package lineage

import (
	"context"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A reflog is what the person's git has done in a worktree. It is empty if git keeps no record of that.
type reflog struct {
	// made lists the commits that were made there, newest first, and parents has the parents of each.
	made    []string
	parents map[string][]string
	// lastMerge is the commit at which the latest rebase, merge or pull ended, or "".
	lastMerge string
}

var (
	// madeCommit matches the entries by which git makes a commit, and does not just go to one.
	madeCommit = lazyregexp.New(`^(commit|cherry-pick|revert|am)\b|^[^:]*\((pick|continue|reword|edit|squash|fixup)\):|: Merge made by`)
	mergedIn   = lazyregexp.New(`^(rebase|merge|pull|commit \(merge\))`)
)

func readReflog(ctx context.Context, g git.Client) reflog {
	entries, _ := g.Text(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%H %P:%gs", "HEAD", "--") // there may be none
	log := reflog{parents: map[string][]string{}}
	for _, entry := range git.Lines(entries) {
		ids, action, _ := strings.Cut(entry, ":")
		commit, parents, _ := strings.Cut(ids, " ")
		if madeCommit.MatchString(action) {
			log.made = append(log.made, commit)
			log.parents[commit] = strings.Fields(parents)
		}
		if log.lastMerge == "" && mergedIn.MatchString(action) {
			log.lastMerge = commit
		}
	}
	return log
}

// beneathOwnCommits walks down from tip through the commits that were made in the worktree, but not past base, and returns the first others.
func (log reflog) beneathOwnCommits(tip, base string) (frontier []string) {
	seen := map[string]bool{}
	for queue := []string{tip}; len(queue) > 0; queue = queue[1:] {
		commit := queue[0]
		parents, isOwn := log.parents[commit]
		switch {
		case seen[commit]:
		case isOwn && commit != base:
			queue = append(queue, parents...)
		default:
			frontier = append(frontier, commit)
		}
		seen[commit] = true
	}
	return frontier
}
