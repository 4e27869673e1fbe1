package worktree

import (
	"fmt"
	"maps"
	"os"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestApplyToACheckoutThatMovedOn(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1\n2\n3\n4\n5\n", "b": "1\n", "same": "1\n", "private": "1\n", "d/e/old": "1\n"})
	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{"a": "one\n2\n3\n4\n5\n", "same": "2\n", "private": "#!2\n", "d": gittest.Gone})
	gittest.Commit(t, r.Root, gittest.Files{"a": "1\n2\nthree\n4\n5\n", "same": "2\n"})
	gittest.Write(t, r.Root, gittest.Files{"a": "1\n2\nthree\n4\nfive\n", "b": "mine\n"})
	check(t, os.Chmod(r.Root+"/private", 0o600))

	wantInputError(t, w.Apply(t.Context(), w.Base, r), "changed nothing")
	tree := evidence(t, w).Tree
	check(t, w.Apply(t.Context(), tree, r))
	equal(t, "checkout", gittest.Read(t, r.Root), gittest.Files{"a": "one\n2\nthree\n4\nfive\n", "b": "mine\n", "same": "2\n", "private": "#!2\n"})
	equal(t, "staged", gittest.Git(t, r.Root, "diff", "--cached"), "")
	equal(t, "an emptied directory is left", fileio.Exists(r.Root+"/d"), false)
	info, err := os.Stat(r.Root + "/private")
	check(t, err)
	equal(t, "permissions", info.Mode(), 0o700)

	wantInputError(t, w.Apply(t.Context(), tree, r), "already applied", "a, d/e/old")
	equal(t, "unsaved", unsaved(t, w), "")
}

func TestApplyRefuses(t *testing.T) {
	outside := gittest.TempDir(t)
	for name, tc := range map[string]struct {
		lane, here gittest.Files
		says       string
	}{
		"the same line":       {gittest.Files{"a": "2\n"}, gittest.Files{"a": "3\n"}, "a was changed both"},
		"a binary file":       {gittest.Files{"bin": "\x002"}, gittest.Files{"bin": "\x003"}, "bin was changed both"},
		"deleted here":        {gittest.Files{"a": "2\n"}, gittest.Files{"a": gittest.Gone}, "a was changed in the lane and deleted here"},
		"deleted in the lane": {gittest.Files{"a": gittest.Gone}, gittest.Files{"a": "2\n"}, "a was deleted in the lane and changed here"},
		"an untracked file":   {gittest.Files{"n\x1b": "1"}, gittest.Files{"n\x1b": "2"}, `"n\x1b" already exists`},
		"an ignored file":     {gittest.Files{"n": "1"}, gittest.Files{"n": "2", ".gitignore": "n"}, "n already exists"},
		"a FIFO":              {gittest.Files{"n": "1"}, gittest.Files{"n": gittest.FIFO}, "n already exists"},
		"a directory":         {gittest.Files{"d": "1"}, gittest.Files{"d/mine": "2"}, "d already exists"},
		"a file above":        {gittest.Files{"n/a": "1"}, gittest.Files{"n": "2"}, "n/a lies beneath n"},
		"a symlink above":     {gittest.Files{"d/n": "1"}, gittest.Files{"d": "-> " + outside}, "d/n lies beneath d"},
		"a nested repository": {gittest.Files{"n/a": "1"}, gittest.Files{"n/.git": "gitdir: x"}, "nested repository n"},
		"no longer tracked":   {gittest.Files{"dropped": "2"}, nil, "dropped is not tracked here"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, gittest.Files{"a": "1\n", "bin": "\x001", "d/a": "1", "fine": "1", "dropped": "1"})
			w := newLane(t, r, nil)
			change := gittest.Files{"fine": "2", "0/new": "1"}
			maps.Copy(change, tc.lane)
			runLane(t, w, change)
			gittest.Git(t, r.Root, "rm", "--cached", "dropped")
			gittest.Write(t, r.Root, tc.here)
			before := gittest.Read(t, r.Root)
			wantInputError(t, w.Apply(t.Context(), evidence(t, w).Tree, r), tc.says)
			equal(t, "checkout", gittest.Read(t, r.Root), before)
			equal(t, "outside", gittest.Read(t, outside), gittest.Files{})
		})
	}
}

func TestApplyUndoesAFailure(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write to any directory")
	}
	r := newRepo(t, gittest.Files{"a": "1", "b": "1", "z/a": "1"})
	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{"a": "2", "b": gittest.Gone, "new/a": "1", "z/b": "1"})
	check(t, os.Chmod(r.Root+"/z", 0o555))
	before := gittest.Read(t, r.Root)
	err := w.Apply(t.Context(), evidence(t, w).Tree, r)
	contains(t, fmt.Sprint(err), "nothing was applied", "z/b")
	equal(t, "checkout", gittest.Read(t, r.Root), before)
	equal(t, "a new directory is left", fileio.Exists(r.Root+"/new"), false)
}
