package worktree

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestLifeOfALane(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			r := newRepo(t, gittest.Files{"a": "1\n", "src/b": "2\n", "c": "3\n", ".gitignore": "*.log\n"}, "--object-format="+format)
			w := newLane(t, r, gittest.Files{".env": "KEY=placeholder\n"})
			equal(t, "status in the lane", laneGit(t, w.Dir, "status", "--short", "--branch"), "## lane/one")
			equal(t, "tree", wantChanges(t, w).Tree, gittest.Git(t, r.Root, "rev-parse", "HEAD^{tree}"))

			equal(t, "hazards", runLane(t, w, gittest.Files{"a": "one\n", "src/b": gittest.Gone, "new/d": "-> ../a", "x.log": "x"}), nil)
			ev := wantChanges(t, w, "modified a", "added new/d", "deleted src/b")
			equal(t, "lines", []int{ev.Added, ev.Deleted}, []int{2, 2})

			var patch strings.Builder
			check(t, w.Diff(t.Context(), ev.Tree, &patch, false))
			contains(t, patch.String(), "-1\n+one\n")

			want := gittest.Files{"a": "one\n", "c": "3\n", "new/d": "-> ../a", ".gitignore": "*.log\n", ".env": "KEY=placeholder\n"}
			dir := export(t, w, ev.Tree)
			equal(t, "export", gittest.Read(t, dir+"/work"), want)
			equal(t, "status in the export", laneGit(t, dir, "status", "--short"), " M a\n D src/b\n?? new/")

			equal(t, "unsaved", unsaved(t, w), "there are uncommitted changes to a, new/d, src/b")
			check(t, w.Apply(t.Context(), ev.Tree, r))
			delete(want, ".env")
			equal(t, "checkout", gittest.Read(t, r.Root), want)
			equal(t, "unsaved after Apply", unsaved(t, w), "")

			check(t, w.Remove(t.Context()))
			wantNoTrace(t, w)
		})
	}
}

func unsaved(t *testing.T, w *Worktree) string {
	t.Helper()
	lost, err := w.Unsaved(t.Context())
	check(t, err)
	return strings.Join(lost, "\n")
}

func wantNoTrace(t *testing.T, w *Worktree) {
	t.Helper()
	equal(t, "the lane's directory exists", fileio.Exists(w.Dir), false)
	equal(t, "branches", gittest.Git(t, w.Repo.Root, "branch", "--list", w.Branch), "")
	equal(t, "it is still a worktree", strings.Contains(gittest.Git(t, w.Repo.Root, "worktree", "list"), w.Dir), false)
}
