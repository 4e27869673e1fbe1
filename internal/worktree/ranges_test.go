package worktree

import (
	"fmt"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

// changedSince describes each file that differs between two snapshots, and returns the conflicts.
func changedSince(t *testing.T, w *Worktree, earlier, later Snapshot) (files, conflicts []string) {
	t.Helper()
	since, conflicts, err := w.ChangeSince(t.Context(), earlier, later, nil)
	check(t, err)
	listed, err := since.Files(t.Context())
	check(t, err)
	for _, file := range listed {
		files = append(files, fmt.Sprintf("%s +%d -%d", file.Path, file.Added, file.Deleted))
	}
	return files, conflicts
}

func snapshotAfter(t *testing.T, w *Worktree, edits gittest.Files) Snapshot {
	t.Helper()
	runLane(t, w, edits)
	return Snapshot{w.Base, evidence(t, w).Tree}
}

func TestChangeSinceLeavesOutWhatANewBaseBrought(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"both": "1\n2\n3\n4\n5\n", "clash": "1\n"})
	w := newLane(t, r, nil)
	earlier := snapshotAfter(t, w, gittest.Files{"both": "lane\n2\n3\n4\n5\n", "clash": "lane\n"})

	gittest.Commit(t, r.Root, gittest.Files{"both": "1\n2\n3\n4\nmain\n", "clash": "main\n", "theirs": "1\n"})
	later := Snapshot{Base: gittest.Git(t, r.Root, "rev-parse", "HEAD")}
	gittest.Commit(t, r.Root, gittest.Files{"both": "lane\n2\n3\n4\nmain\n", "clash": "lane\n", "revised": "1\n"})
	later.Tree = gittest.Git(t, r.Root, "rev-parse", "HEAD^{tree}")

	files, conflicts := changedSince(t, w, earlier, later)
	equal(t, "files", files, []string{"clash +0 -4", "revised +1 -0"}) // three markers, and main's line
	equal(t, "conflicts", conflicts, []string{"clash"})

	rebased, err := w.Carry(t.Context(), JudgedChange{Base: earlier.Base, Tree: earlier.Tree}, nil, later.Base)
	check(t, err)
	files, _ = changedSince(t, w, earlier, Snapshot{later.Base, rebased.Tree})
	equal(t, "files while the conflict stands", files, nil)
}

func TestChangeSinceShowsOnlyTheEditInASubmodule(t *testing.T) {
	t.Parallel()
	w := newLane(t, withSubmodules(t, gittest.Files{"a": "1\n"}), nil)
	earlier := snapshotAfter(t, w, gittest.Files{"a": "2\n"})
	later := snapshotAfter(t, w, gittest.Files{"vendor/lib/new": "1\n"})
	files, _ := changedSince(t, w, earlier, later)
	equal(t, "files", files, []string{"vendor/lib/new +1 -0"})
}

func TestPlaceholdersAreNeitherShownNorCounted(t *testing.T) {
	t.Parallel()
	w := newLane(t, newRepo(t, gittest.Files{".env": "K=real\n", "old": "moves\n"}), gittest.Files{".env": "K=mask\n"})
	earlier := snapshotAfter(t, w, gittest.Files{".env": "K=mask\nL=1\n"})
	later := snapshotAfter(t, w, gittest.Files{".env": "K=mask\nL=2\n", "a": "1\n", "old": gittest.Gone, "new": "moves\n"})
	files, _ := changedSince(t, w, earlier, later)
	equal(t, "files", files, []string{"a +1 -0", "new +0 -0"})

	_, placeholders, err := w.ChangeOf(t.Context(), later)
	check(t, err)
	equal(t, "placeholders", placeholders, []string{".env"})
	ev := evidence(t, w)
	equal(t, "renamed, added, deleted", []int{ev.Renamed, ev.Added, ev.Deleted}, []int{1, 1, 0})
}
