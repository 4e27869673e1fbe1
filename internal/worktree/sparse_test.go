package worktree

import (
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// sparseClone returns a blobless clone whose cone is src/app, and a function that takes
// its remote down or brings it back.
func sparseClone(t *testing.T) (r *gitrepo.Repo, setRemote func(up bool)) {
	origin := newRepo(t, gittest.Files{"top": "t", "src/app/a": "old", "src/app/gone": "g", "src/lib/b": "b", "docs/c": "c", "docs/gone": "dg"})
	gittest.Commit(t, origin.Root, gittest.Files{"src/app/a": "1\n", "src/app/gone": gittest.Gone, "docs/gone": gittest.Gone})
	gittest.Git(t, origin.Root, "config", "uploadpack.allowFilter", "true")
	dir := gittest.TempDir(t)
	gittest.Git(t, dir, "clone", "--quiet", "--filter=blob:none", "--sparse", "file://"+origin.Root, ".")
	gittest.Git(t, dir, "sparse-checkout", "set", "--cone", "--sparse-index", "src/app")
	return find(t, dir), func(up bool) {
		gittest.Git(t, dir, "remote", "set-url", "origin", "file://"+map[bool]string{true: origin.Root, false: filepath.Join(dir, "nowhere")}[up])
	}
}

func TestASparsePartialCloneKeepsItsConeWithNoRemote(t *testing.T) {
	r, setRemote := sparseClone(t)
	setRemote(false)
	w := newLane(t, r, nil)
	equal(t, "files", gittest.Read(t, w.Path()), gittest.Files{"top": "t", "src/app/a": "1\n"})
	equal(t, "status", laneGit(t, w.Dir, "status", "--short")+gittest.Git(t, w.Path(), "status", "--short"), "")
	wantChanges(t, w)

	runLane(t, w, gittest.Files{"src/app/a": "2\n", "docs/new": "n", "docs/c": "never seen", "src/lib": "a file for a directory"})
	ev := wantChanges(t, w, "added docs/new", "modified src/app/a")
	equal(t, "left out", ev.Ignored, []string{"docs/c", "src/lib"})
	equal(t, "outside the cone", ev.OutsideCone, ev.Ignored)
	want := gittest.Files{"top": "t", "src/app/a": "2\n", "docs/new": "n"}
	equal(t, "what the checks get", gittest.Read(t, export(t, w, ev.Tree)+"/work"), want)
	check(t, w.Diff(t.Context(), ev.Tree, io.Discard, false))

	stacked, err := w.StackOn(t.Context(), w.Base, ev.Tree)
	check(t, err)
	next := describeLane(t, r, "two")
	next.Base = stacked
	check(t, next.Create(t.Context(), nil))
	equal(t, "a stacked lane's files", gittest.Read(t, next.Path()), want)

	check(t, w.Apply(t.Context(), ev.Tree, r))
	equal(t, "the checkout", gittest.Read(t, r.Root), want)
	equal(t, "status", gittest.Git(t, r.Root, "status", "--short", "--untracked-files=all"), " M src/app/a\n?? docs/new")

	_, err = w.Objects().Export(t.Context(), w.Base, ev.Tree, io.Discard, io.Discard, nil)
	wantInputError(t, err, "cannot fetch")
	setRemote(true)
	_, err = w.Objects().Export(t.Context(), w.Base, ev.Tree, io.Discard, io.Discard, nil)
	check(t, err)
}

func TestOnlyTheConeOfAnotherCommitIsFetched(t *testing.T) {
	r, setRemote := sparseClone(t)
	w := describeLane(t, r, "one")
	w.Base = gittest.Git(t, r.Root, "rev-parse", "HEAD~")
	setRemote(false)
	wantInputError(t, w.Create(t.Context(), nil), "cannot fetch")
	setRemote(true)
	check(t, w.Create(t.Context(), nil))
	equal(t, "files", gittest.Read(t, w.Path()), gittest.Files{"top": "t", "src/app/a": "old", "src/app/gone": "g"})
	absent := gittest.Git(t, r.Root, "rev-list", "--objects", "--missing=print", "--quiet", w.Base+"^{tree}")
	equal(t, "files not fetched", strings.Count(absent, "?"), 3)
}

func TestALaneGetsTheObjectsOfAWiderCone(t *testing.T) {
	r, _ := sparseClone(t)
	first := newLane(t, r, nil)
	gittest.Git(t, r.Root, "sparse-checkout", "add", "docs")
	w := describeLane(t, r, "two")
	w.Cache = first.Cache
	check(t, w.Create(t.Context(), nil))
	equal(t, "the lane's git shows", laneGit(t, w.Dir, "show", "HEAD:docs/c"), "c")
}
