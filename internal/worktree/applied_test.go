package worktree

import (
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/test/prereq"
)

func wantApplied(t *testing.T, w *Worktree, change JudgedChange, want bool) {
	t.Helper()
	got, err := w.Taken().IsApplied(t.Context(), change, w.Repo)
	check(t, err)
	equal(t, "applied", got, want)
}

func TestAppliedAndSaved(t *testing.T) {
	prereq.Slow(t)
	const was, lanes = "1\n2\n3\n4\n5\n", "one\n2\n3\n4\n5\n"
	change := gittest.Files{"a": lanes, "new": "new\n"}
	reformatted := gittest.Files{"a": "ONE\n2\n3\n4\n5\n", "new": "NEW\n"}
	own := gittest.Files{"a": "uno\n2\n3\n4\n5\n", "new": "nuevo\n"}
	for name, tc := range map[string]struct {
		apply          bool
		then           func(t *testing.T, dir string)
		applied, saved bool
	}{
		"never applied": {false, func(*testing.T, string) {}, false, false},
		"never applied, and the same lines edited": {false, func(t *testing.T, dir string) { gittest.Commit(t, dir, reformatted) }, false, false},
		"applied":                                 {true, func(*testing.T, string) {}, true, true},
		"applied and edited":                      {true, func(t *testing.T, dir string) { gittest.Write(t, dir, reformatted) }, true, true},
		"applied and thrown away":                 {true, func(t *testing.T, dir string) { gittest.Git(t, dir, "checkout", ".") }, false, false},
		"thrown away, and another line edited":    {true, func(t *testing.T, dir string) { gittest.Write(t, dir, gittest.Files{"a": "1\n2\n3\n4\nfive\n"}) }, false, false},
		"applied, and one file written anew":      {true, func(t *testing.T, dir string) { gittest.Write(t, dir, gittest.Files{"a": own["a"]}) }, true, true},
		"thrown away and written anew":            {true, func(t *testing.T, dir string) { gittest.Write(t, dir, own) }, false, true},
		"thrown away, written anew and committed": {true, func(t *testing.T, dir string) { gittest.Commit(t, dir, own) }, false, true},
		"written anew, committed, and taken after all": {true, func(t *testing.T, dir string) {
			gittest.Commit(t, dir, own)
			gittest.Write(t, dir, change)
		}, true, true},
		"committed and edited later": {true, func(t *testing.T, dir string) {
			gittest.Commit(t, dir, nil)
			gittest.Commit(t, dir, reformatted)
		}, true, true},
		"amended": {true, func(t *testing.T, dir string) {
			gittest.Commit(t, dir, nil)
			gittest.Write(t, dir, reformatted)
			gittest.Git(t, dir, "commit", "--amend", "-am", "Amended")
		}, true, true},
		"reformatted, committed and undone later": {true, func(t *testing.T, dir string) {
			gittest.Commit(t, dir, reformatted)
			gittest.Commit(t, dir, gittest.Files{"a": was, "new": gittest.Gone})
		}, true, true},
		"committed in part": {true, func(t *testing.T, dir string) { gittest.Commit(t, dir, gittest.Files{"new": gittest.Gone}) }, false, true},
		"committed on another branch": {true, func(t *testing.T, dir string) {
			gittest.Git(t, dir, "switch", "-c", "other")
			gittest.Commit(t, dir, reformatted)
			gittest.Git(t, dir, "switch", "main")
		}, false, true},
		"copied by hand with another edit, and edited later": {false, func(t *testing.T, dir string) {
			gittest.Commit(t, dir, gittest.Files{"a": "one\n2\n3\n4\nfive\n", "new": "new\n"})
			gittest.Commit(t, dir, reformatted)
		}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, gittest.Files{"a": was})
			w := newLane(t, r, nil)
			runLane(t, w, change)
			tree := evidence(t, w).Tree
			if tc.apply {
				check(t, w.Apply(t.Context(), tree, r))
			}
			wantStanding(t, w, tree, tc.apply)
			tc.then(t, r.Root)
			wantStanding(t, w, tree, tc.applied)
			wantApplied(t, w, JudgedChange{Branch: w.Branch, Base: w.Base, Tree: tree}, tc.applied)
			equal(t, "saved", unsaved(t, w) == "", tc.saved)

			runLane(t, w, gittest.Files{"a": "later work\n2\n3\n4\n5\n"})
			contains(t, unsaved(t, w), "uncommitted changes to a")
		})
	}
}

func TestSquashMergeSavesTheLanesCommits(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": "1\n"})
	w := newLane(t, r, nil)
	gittest.Commit(t, w.Path(), gittest.Files{"a": "2\n"})
	gittest.Commit(t, w.Path(), gittest.Files{"a": "3\n"})
	gittest.Git(t, r.Root, "merge", "--squash", w.Branch)
	contains(t, unsaved(t, w), "no other branch")
	gittest.Commit(t, r.Root, nil)
	gittest.Commit(t, r.Root, gittest.Files{"a": "4\n"})
	equal(t, "unsaved", unsaved(t, w), "")
}

func TestEarlierChangesOutliveTheirLanes(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": "1\n"})
	origin, cache := gittest.Git(t, r.Root, "rev-parse", "HEAD"), gittest.TempDir(t)
	base := origin
	var lanes []*Worktree
	var changes []JudgedChange
	for _, id := range []string{"first", "second", "third"} {
		w := describeLane(t, r, id)
		w.Base, w.Cache = base, cache
		check(t, w.Create(t.Context(), nil))
		runLane(t, w, gittest.Files{"a": id + "\n"})
		change, err := w.OwnChange(t.Context(), evidence(t, w).Tree)
		check(t, err)
		base, err = w.StackOn(t.Context(), origin, change.Tree)
		check(t, err)
		lanes, changes = append(lanes, w), append(changes, change)
	}
	third := lanes[2]
	earlier, err := third.StackedChanges(t.Context(), origin)
	check(t, err)
	equal(t, "earlier changes", earlier, changes[:2])

	for i, change := range earlier {
		wantApplied(t, third, change, false)
		check(t, lanes[i].Apply(t.Context(), change.Tree, r))
		check(t, lanes[i].Remove(t.Context()))
		wantApplied(t, third, change, true)
	}
	// The second lane overwrote the first lane's line. IsApplied sees that without a
	// record of the apply.
	third.Cache = gittest.TempDir(t)
	wantApplied(t, third, earlier[0], true)
}
