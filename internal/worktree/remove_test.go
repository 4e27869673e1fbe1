package worktree

import (
	"fmt"
	"os"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

func TestUnsaved(t *testing.T) {
	r := newRepo(t, files{"a": "1", ".gitignore": "*.log\n"})
	w := newLane(t, r, nil)
	attempt(t, w, files{"x.log": "1", ".cache/.gitignore": "*"})
	equal(t, "with ignored files", unsaved(t, w), "")

	attempt(t, w, files{"a": "2", "new": "1"})
	equal(t, "with changes", unsaved(t, w), "there are uncommitted changes to a, new")
	run(t, w.Path(), "commit", "-am", "On the branch")
	held := "no other branch or tag holds commit " + run(t, w.Path(), "rev-parse", "--short", "HEAD") + " (On the branch)"
	equal(t, "with a commit", unsaved(t, w), held+"\nthere are uncommitted changes to new")
	run(t, r.Root, "merge", w.Branch)
	equal(t, "after the merge", unsaved(t, w), "there are uncommitted changes to new")

	run(t, w.Path(), "switch", "--detach")
	run(t, w.Path(), "add", "new")
	run(t, w.Path(), "commit", "-m", "Detached")
	contains(t, unsaved(t, w), "(Detached)")
	run(t, w.Path(), "tag", "kept")
	equal(t, "with a tag", unsaved(t, w), "")

	write(t, w.Path(), files{"staged": "1"})
	run(t, w.Path(), "add", "staged")
	write(t, w.Path(), files{"staged": gone})
	contains(t, unsaved(t, w), "staged")
}

func TestRemoveCopes(t *testing.T) {
	for name, damage := range map[string]func(*testing.T, *Worktree){
		"a deleted worktree": func(t *testing.T, w *Worktree) {
			check(t, os.RemoveAll(w.Path()))
			run(t, w.Repo.Root, "worktree", "prune")
		},
		"a deleted lane directory": func(t *testing.T, w *Worktree) { check(t, os.RemoveAll(w.Dir)) },
		"a deleted branch":         func(t *testing.T, w *Worktree) { run(t, w.Repo.Root, "update-ref", "-d", w.ref()) },
		"a lent worktree":          func(t *testing.T, w *Worktree) { check(t, w.Lend(-1, -1)) },
		"closed directories": func(t *testing.T, w *Worktree) {
			write(t, w.Path(), files{"tmp/d/e/a": "1"})
			check(t, os.Chmod(w.Path()+"/tmp/d/e", 0o500))
			check(t, os.Chmod(w.Path()+"/tmp/d", 0))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newLane(t, newRepo(t, files{".gitignore": "tmp/"}), nil)
			damage(t, w)
			equal(t, "unsaved", unsaved(t, w), "")
			check(t, w.Remove(t.Context()))
			wantNoTrace(t, w)
			check(t, w.Remove(t.Context()))
		})
	}
}

func TestDeletedRepository(t *testing.T) {
	w := newLane(t, newRepo(t, files{"a": "1"}), nil)
	check(t, w.Lend(-1, -1))
	check(t, os.RemoveAll(w.Repo.Root))
	_, err := w.Reclaim(t.Context())
	check(t, err)
	_, err = w.Evidence(t.Context())
	wantInput(t, err, "repository", "is gone")
	contains(t, unsaved(t, w), "the only copy")
	check(t, w.Remove(t.Context()))
	equal(t, "the lane's directory exists", fileio.Exists(w.Dir), false)
}

func TestRemoveSparesOthers(t *testing.T) {
	r := newRepo(t, files{"a": "1"})
	w := newLane(t, r, nil)
	run(t, r.Root, "worktree", "remove", w.Path())
	heir := planLane(t, r, "heir") // gets the name that git knew w by
	check(t, heir.Create(t.Context(), nil))
	run(t, r.Root, "switch", w.Branch)

	contains(t, fmt.Sprint(w.Remove(t.Context())), w.Branch)
	equal(t, "the checkout", run(t, r.Root, "status", "-sb"), "## lane/one")
	equal(t, "the other lane", run(t, heir.Path(), "status", "-sb"), "## lane/heir")
	equal(t, "its git directory exists", fileio.Exists(w.GitDir()), false)

	run(t, r.Root, "switch", "main")
	check(t, w.Remove(t.Context()))
	wantNoTrace(t, w)
}

func TestRemoveFinishesDespiteAStaleLock(t *testing.T) {
	w := newLane(t, newRepo(t, files{"a": "1"}), nil)
	write(t, w.Repo.CommonDir, files{w.ref() + ".lock": ""})
	contains(t, fmt.Sprint(w.Remove(t.Context())), "lane/one is still a branch", "one.lock")
	equal(t, "unsaved", unsaved(t, w), "")
	check(t, w.Remove(t.Context()))
	wantNoTrace(t, w)
	check(t, w.Create(t.Context(), nil))
}

func TestHalfRemovedFilesAreNoChange(t *testing.T) {
	w := newLane(t, newRepo(t, files{"a": "1", "b": "1"}), nil)
	// As a kill leaves it.
	check(t, os.Rename(w.Path(), w.trash()))
	write(t, w.trash(), files{"a": gone})
	equal(t, "unsaved", unsaved(t, w), "")
	equal(t, "kept", keepWork(t, w, KeepOptions{}).Ref, "")
	check(t, w.Remove(t.Context()))
	wantNoTrace(t, w)
}

func TestReleaseBaseLeavesTheBranch(t *testing.T) {
	r := newRepo(t, files{"a": "1"})
	w := newLane(t, r, nil)
	unknown, err := FromDir(w.Dir)
	check(t, err)
	check(t, os.RemoveAll(w.Dir))
	check(t, unknown.ReleaseBase(t.Context()))
	equal(t, "refs", run(t, r.Root, "for-each-ref", "--format=%(refname)", "refs/laneward", "refs/heads/lane"), w.ref())
}
