package git

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// Merged is the result of MergeTrees.
type Merged struct {
	// Tree has markers in the text files that conflict. Where there can be none, as in a binary file, it has our version.
	Tree string
	// Conflicts lists the paths that could not be merged, sorted.
	Conflicts []string
	// Ours and Theirs are the words that git has put after "<<<<<<<" and ">>>>>>>".
	Ours, Theirs string
}

// MergeTrees merges the changes from base to ours and from base to theirs. Each of the three
// is a tree or a commit, and their history plays no part. It touches no index, file or ref.
func (g Client) MergeTrees(ctx context.Context, base, ours, theirs string) (merged Merged, err error) {
	// Before git 2.40, only history can tell merge-tree what the base is.
	parent, err := g.Commit(ctx, base+"^{tree}", "base")
	if err != nil {
		return merged, err
	}
	if merged.Ours, err = g.Commit(ctx, ours+"^{tree}", "ours", parent); err != nil {
		return merged, err
	}
	if merged.Theirs, err = g.Commit(ctx, theirs+"^{tree}", "theirs", parent); err != nil {
		return merged, err
	}
	merged.Tree, merged.Conflicts, err = g.MergeCommits(ctx, merged.Ours, merged.Theirs)
	return merged, err
}

// MergeCommits merges two commits as git merge would, and returns the tree and the paths that conflict.
func (g Client) MergeCommits(ctx context.Context, ours, theirs string) (tree string, conflicts []string, err error) {
	var out strings.Builder
	err = g.Stream(ctx, &out, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs)
	records := strings.FieldsFunc(out.String(), func(r rune) bool { return r == 0 })
	failure, failed := errors.AsType[*Error](err)
	switch {
	case failed && failure.ExitCode() == 129: // git does not know the option
		return "", nil, fault.Host("merging the changes of lanes needs git 2.38 or newer")
	case failed && failure.ExitCode() == 1 && len(records) > 0: // there are conflicts
	case err != nil:
		return "", nil, err
	}
	return records[0], slices.Sorted(slices.Values(records[1:])), nil
}

// IsAncestor reports whether commit is known to be tip, or in its history.
func (g Client) IsAncestor(ctx context.Context, commit, tip string) bool {
	return g.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, tip) == nil
}
