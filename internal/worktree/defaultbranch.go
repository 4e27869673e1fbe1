package worktree

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// usualDefaultBranches count as default branches, besides any that a remote's HEAD names.
var usualDefaultBranches = []string{"main", "master", "trunk"}

// A ref is a branch, local or remote. target is set if it is symbolic, as origin/HEAD is.
type ref struct{ commit, name, target string }

func listBranches(ctx context.Context, g git.Client) ([]ref, error) {
	out, err := g.Text(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)", "refs/heads", "refs/remotes")
	var refs []ref
	for _, line := range git.Lines(out) {
		commit, names, _ := strings.Cut(line, " ")
		name, target, _ := strings.Cut(names, " ")
		refs = append(refs, ref{commit, name, target})
	}
	return refs, err
}

// splitBranch splits refs/remotes/origin/main into origin and main. The remote of a
// local branch is "".
func splitBranch(name string) (remote, branch string) {
	if branch, ok := strings.CutPrefix(name, "refs/heads/"); ok {
		return "", branch
	}
	remote, branch, _ = strings.Cut(strings.TrimPrefix(name, "refs/remotes/"), "/")
	return remote, branch
}

// defaultBranchRefs picks the names of the default branch from all branches. It adds
// the two that a fresh clone would have and a checkout may lack: the local branch, and
// each remote's HEAD.
func defaultBranchRefs(all []ref) []ref {
	defaults := slices.Clone(usualDefaultBranches)
	var picked []ref
	for _, r := range all {
		if remote, branch := splitBranch(r.name); remote != "" && branch == "HEAD" && r.target != "" {
			_, name := splitBranch(r.target)
			defaults = append(defaults, name)
			picked = append(picked, r)
		}
	}
	var implied []ref
	for _, r := range all {
		remote, branch := splitBranch(r.name)
		if !slices.Contains(defaults, branch) {
			continue
		}
		picked = append(picked, ref{commit: r.commit, name: r.name})
		if remote != "" {
			implied = append(implied, ref{r.commit, path.Join("refs/remotes", remote, "HEAD"), r.name})
		}
		if remote == "origin" {
			implied = append(implied, ref{commit: r.commit, name: "refs/heads/" + branch})
		}
	}
	for _, r := range implied {
		if !slices.ContainsFunc(picked, func(p ref) bool { return p.name == r.name }) {
			picked = append(picked, r)
		}
	}
	return picked
}

// addDefaultBranch gives the lane the names of the default branch, for tools that compare
// with it. Each stands at its merge base with Base, so it shows no commit that the
// lane would not see anyway. packed has the lines of packed-refs so far; the result has
// the new ones too.
func (w *Worktree) addDefaultBranch(ctx context.Context, packed string) (string, error) {
	all, err := listBranches(ctx, w.Repo.CommonGit())
	if err != nil {
		return "", err
	}
	mergeBases := map[string]string{w.Base: w.Base} // by tip
	symbolic := map[string][]byte{}
	for _, r := range defaultBranchRefs(all) {
		if strings.Contains(packed, " "+r.name+"\n") {
			continue // it is merged into Base
		}
		if _, known := mergeBases[r.commit]; !known {
			if mergeBases[r.commit], err = w.mergeBase(ctx, r.commit); err != nil {
				return "", err
			}
		}
		switch at := mergeBases[r.commit]; {
		case at == "":
		case r.target != "":
			symbolic[r.name] = []byte("ref: " + r.target + "\n")
		default:
			packed += fmt.Sprintf("%s %s\n", at, r.name)
		}
	}
	return packed, fileio.WriteFiles(w.GitDir(), symbolic)
}

// mergeBase returns the newest commit that Base shares with commit, or "" if git finds
// none, as in a shallow clone.
func (w *Worktree) mergeBase(ctx context.Context, commit string) (string, error) {
	base, err := w.hostGit().Text(ctx, "merge-base", w.Base, commit)
	if failure, ok := errors.AsType[*git.Error](err); ok && failure.Exited() {
		return "", nil
	}
	return base, err
}
