package transfer

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// RefNames are the names that a project's commands ask git for. A bundle has no history,
// so it carries only these, and a replay puts them all on the base.
type RefNames struct {
	// Branches has the full names of the default branch. Each maps to the name that it
	// stands for if it is symbolic, and otherwise to "".
	Branches map[string]string
	// Tag is the tag nearest to the base, and AnnotatedTag the nearest annotated one.
	Tag          string
	AnnotatedTag string
}

// maxRefNames limits the branches that a bundle may name.
const maxRefNames = 1000

// AddRefNames puts names on commit, in a repository that Import made. The names
// are untrusted. Git refuses one that is malformed.
func AddRefNames(ctx context.Context, r *gitrepo.Repo, names RefNames, commit string) error {
	if len(names.Branches) > maxRefNames {
		return fault.Input("it names more than %d branches", maxRefNames)
	}
	return blameSender(addRefNames(ctx, git.Isolated(r.CommonDir), names, commit))
}

func addRefNames(ctx context.Context, g git.Client, names RefNames, commit string) error {
	if strings.ContainsRune(names.Tag+names.AnnotatedTag, 0) {
		return fault.Input("the name of a tag holds a NUL")
	}
	for _, name := range slices.Sorted(maps.Keys(names.Branches)) {
		target := names.Branches[name]
		if !isBranchName(name) || target != "" && !isBranchName(target) {
			return fault.Input("%.80q is not a branch", name)
		}
		args := []string{"update-ref", name, commit}
		if target != "" {
			args = []string{"symbolic-ref", name, target}
		}
		if err := g.Run(ctx, args...); err != nil {
			return err
		}
	}
	g.Env = slices.Concat(g.Env, git.CommitIdentity)
	if names.AnnotatedTag != "" {
		if err := g.Run(ctx, "tag", "--message=", "--", names.AnnotatedTag, commit); err != nil {
			return err
		}
	}
	if names.Tag == "" || names.Tag == names.AnnotatedTag {
		return nil
	}
	return g.Run(ctx, "tag", "--", names.Tag, commit)
}

func isBranchName(name string) bool {
	const longest = 1024
	return (strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/remotes/")) &&
		len(name) <= longest && !strings.ContainsRune(name, 0)
}
