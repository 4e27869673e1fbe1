// Package history holds a stretch of a repository's commits in memory, so that
// questions about many lanes' bases cost one walk by git. Call Load, then Beyond.
package history

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// A Commit is a commit with its first parent, which is "" for a root.
type Commit struct{ ID, Parent string }

// A Graph has the commits that lead to a head and to some bases, back to one that they all share.
type Graph struct {
	head    string
	bases   []string       // sorted
	commits []Commit       // newest first
	parents [][]int        // the positions of each commit's parents, if those are in commits
	index   map[string]int // the position of each commit
}

// Load reads the commits between head and the bases, and those that lead to the other
// tips. It leaves out the bases and tips that the repository does not have.
func Load(ctx context.Context, g git.Client, head string, bases, tips []string) (*Graph, error) {
	graph := &Graph{head: head, bases: []string{head}, index: map[string]int{}}
	if !slices.ContainsFunc(bases, func(base string) bool { return base != head }) {
		return graph, nil
	}
	existing, err := g.WithStdin(lines(append([]string{head}, bases...))).Text(ctx, "rev-list", "--no-walk", "--ignore-missing", "--stdin")
	if err != nil {
		return nil, err
	}
	newestFirst := git.Lines(existing)
	shared, err := sharedAncestor(ctx, g, newestFirst)
	if err != nil {
		return nil, err
	}
	revisions := slices.Concat(newestFirst, tips)
	if shared != "" {
		revisions = append(revisions, "^"+shared)
	}
	out, err := g.WithStdin(lines(revisions)).Text(ctx, "rev-list", "--parents", "--ignore-missing", "--stdin")
	if err != nil {
		return nil, err
	}
	graph.bases = slices.Sorted(slices.Values(newestFirst))
	graph.fill(git.Lines(out))
	return graph, nil
}

// sharedAncestor returns a commit that all the commits descend from, or "" if there is none.
// Git takes them one by one, so in this order it walks each stretch of history once.
func sharedAncestor(ctx context.Context, g git.Client, newestFirst []string) (string, error) {
	shared, err := g.Text(ctx, append([]string{"merge-base", "--octopus"}, newestFirst...)...)
	if failure, ok := errors.AsType[*git.Error](err); ok && failure.ExitCode() == 1 {
		return "", nil
	}
	return shared, err
}

// fill adds the commits in the output of `git rev-list --parents`.
func (g *Graph) fill(lines []string) {
	for i, line := range lines {
		id, parents, _ := strings.Cut(line, " ")
		first, _, _ := strings.Cut(parents, " ")
		g.commits = append(g.commits, Commit{ID: id, Parent: first})
		g.index[id] = i
	}
	g.parents = make([][]int, len(lines))
	for i, line := range lines {
		for _, parent := range strings.Fields(line)[1:] {
			if position, ok := g.index[parent]; ok {
				g.parents[i] = append(g.parents[i], position)
			}
		}
	}
}

// HasBase reports whether Load was given the base, and found it.
func (g *Graph) HasBase(base string) bool {
	_, found := slices.BinarySearch(g.bases, base)
	return found
}

// LeadsToHead reports whether a base is the head or one of its ancestors.
func (g *Graph) LeadsToHead(base string) bool {
	position, inGraph := g.index[base]
	if !inGraph {
		return g.HasBase(base) // it is the commit that all share
	}
	return g.reachable(g.head)[position]
}

// Beyond returns the commits that the head has and neither base nor any of the tips has, newest
// first. It returns none for a base that Load was not given or did not find.
func (g *Graph) Beyond(base string, tips ...string) (beyond []Commit) {
	if !g.HasBase(base) {
		return nil
	}
	inHead := g.reachable(g.head)
	excluded := g.reachable(append([]string{base}, tips...)...)
	for i, commit := range g.commits {
		if inHead[i] && !excluded[i] {
			beyond = append(beyond, commit)
		}
	}
	return beyond
}

// reachable reports, by position, whether a commit is one of the tips or an ancestor of one.
func (g *Graph) reachable(tips ...string) []bool {
	reached := make([]bool, len(g.commits))
	var next []int
	for _, tip := range tips {
		if position, ok := g.index[tip]; ok {
			next = append(next, position)
		}
	}
	for len(next) > 0 {
		position := next[len(next)-1]
		next = next[:len(next)-1]
		if !reached[position] {
			reached[position] = true
			next = append(next, g.parents[position]...)
		}
	}
	return reached
}

// An Advance is the way from an earlier head to one that descends from it.
type Advance struct {
	From string
	// Commits are the new ones, newest first.
	Commits []Commit
}

// AdvanceBetween returns nil if from is not head or one of its ancestors, or if git cannot tell.
// Unlike Load, it reads no commit that the two share.
func AdvanceBetween(ctx context.Context, g git.Client, from, head string) *Advance {
	if from == head {
		return &Advance{From: from}
	}
	out, err := g.Text(ctx, "rev-list", "--parents", head, "^"+from, "--")
	if err != nil || !strings.Contains(out, from) { // it must be the parent of a new commit
		return nil
	}
	between := &Graph{index: map[string]int{}}
	between.fill(git.Lines(out))
	return &Advance{From: from, Commits: between.commits}
}

func lines(texts []string) io.Reader { return strings.NewReader(strings.Join(texts, "\n") + "\n") }
