package history

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

func TestBeyondAgreesWithGit(t *testing.T) {
	dir := gittest.Init(t, gittest.Files{"a": "1\n"})
	commit := func(message string, parents ...string) string {
		args := []string{"commit-tree", "-m", message, "HEAD^{tree}"}
		for _, parent := range parents {
			args = append(args, "-p", parent)
		}
		return gittest.Git(t, dir, args...)
	}
	fork := commit("fork", "HEAD")
	left, right := commit("left", fork), commit("right", fork)
	head := commit("head", commit("merge", left, right))
	g := git.Client{GitDir: filepath.Join(dir, ".git")}
	missing := strings.Repeat("1", len(head))

	for _, bases := range [][]string{
		{head}, {left}, {left, right, fork, head},
		{commit("a base of Laneward's", right), commit("ahead", head)},
		{left, commit("unrelated")},
	} {
		graph, err := Load(t.Context(), g, head, append(bases, missing), []string{missing})
		if err != nil {
			t.Fatal(err)
		}
		for _, base := range bases {
			var got []string
			for _, c := range graph.Beyond(base) {
				got = append(got, c.ID)
			}
			slices.Sort(got)
			want := slices.Sorted(slices.Values(git.Lines(gittest.Git(t, dir, "rev-list", base+".."+head))))
			_, notAncestor := gittest.TryGit(dir, "merge-base", "--is-ancestor", base, head)
			advance := AdvanceBetween(t.Context(), g, base, head)
			if leads := notAncestor == nil; graph.LeadsToHead(base) != leads || (advance != nil) != leads || leads && len(advance.Commits) != len(want) {
				t.Errorf("%s of %v: it leads to the head: %t; the advance is %v", base, bases, graph.LeadsToHead(base), advance)
			}
			if !slices.Equal(got, want) {
				t.Errorf("beyond %s of %v: got %v, want %v", base, bases, got, want)
			}
		}
		if got := graph.Beyond(missing); got != nil {
			t.Errorf("beyond a missing base: %v", got)
		}
	}
}
