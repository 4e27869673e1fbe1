package worktree

import (
	"bytes"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// withSubmodules returns a repository with the submodule vendor/lib, which has the submodule data.
func withSubmodules(t *testing.T, top gittest.Files) *gitrepo.Repo {
	lib := gittest.Init(t, gittest.Files{"lib.c": "1\n", ".gitignore": "/out\n", "run": "#!run", "link": "-> lib.c"})
	gittest.AddSubmodule(t, lib, gittest.Init(t, gittest.Files{"case": "1\n"}), "data")
	gittest.Git(t, lib, "tag", "-am", "First", "v1")
	r := newRepo(t, top)
	gittest.AddSubmodule(t, r.Root, lib, "vendor/lib")
	return r
}

// readFiles is gittest.Read without the submodules' .git files.
func readFiles(t *testing.T, dir string) gittest.Files {
	files := gittest.Read(t, dir)
	maps.DeleteFunc(files, func(name, _ string) bool { return filepath.Base(name) == ".git" })
	return files
}

// asInContainer exports tree, and puts its git directory where a container mounts it.
func asInContainer(t *testing.T, w *Worktree, tree string) string {
	dir := export(t, w, tree)
	check(t, os.Remove(dir+"/work/.git"))
	check(t, os.Rename(dir+"/git", dir+"/work/.git"))
	return dir + "/work"
}

func TestSubmodulesAreThereAtTheirPins(t *testing.T) {
	t.Parallel()
	r := withSubmodules(t, gittest.Files{"a": "1"})
	pinned, clone := readFiles(t, r.Root), r.Root+"/vendor/lib"
	gittest.Commit(t, clone, gittest.Files{"lib.c": "a later commit"})
	gittest.Git(t, clone, "tag", "later")
	later := gittest.Git(t, clone, "rev-parse", "HEAD")
	gittest.Write(t, r.CommonDir, gittest.Files{"modules/vendor/lib/hooks/post-checkout": "#!hook"})

	w := newLane(t, r, nil)
	gittest.Git(t, r.Root, "submodule", "deinit", "--all", "--force")
	check(t, os.RemoveAll(r.CommonDir+"/modules")) // the lane no longer needs them
	equal(t, "hazards", runLane(t, w, nil), nil)
	equal(t, "the worktree", gittest.Read(t, w.Path()), pinned)
	equal(t, "the person's status there", gittest.Git(t, w.Path(), "status", "--short"), "")
	tree := wantChanges(t, w).Tree
	equal(t, "tree", tree, gittest.Git(t, r.Root, "rev-parse", "HEAD^{tree}"))

	work := asInContainer(t, w, tree)
	equal(t, "the copy", readFiles(t, work), pinned)
	equal(t, "status", gittest.Git(t, work, "status", "--short"), "")
	contains(t, gittest.Git(t, work, "submodule", "status", "--recursive"), " vendor/lib (v1)", " vendor/lib/data (")
	equal(t, "log", gittest.Git(t, work+"/vendor/lib", "log", "--format=%s"), "Add a submodule\nSome work")
	equal(t, "refs", gittest.Git(t, work+"/vendor/lib", "for-each-ref", "--format=%(refname)"), "refs/tags/v1")
	if _, err := gittest.TryGit(work+"/vendor/lib", "cat-file", "-e", later); err == nil {
		t.Error("the lane has a commit that is not in the pin's history")
	}
	for name, content := range gittest.Read(t, work+"/.git/modules") {
		if strings.Contains(name, "hooks") || strings.Contains(content, os.TempDir()) {
			t.Errorf("%s is a hook, or holds a path or a remote of the host's", name)
		}
	}
}

func TestAnEditInASubmoduleIsPartOfTheChange(t *testing.T) {
	t.Parallel()
	r := withSubmodules(t, gittest.Files{"a": "1\n"})
	for name, c := range map[string]struct {
		edit gittest.Files
		want []string
	}{
		"changed":    {gittest.Files{"a": "2\n", "vendor/lib/lib.c": "2\n"}, []string{"modified a", "modified vendor/lib/lib.c"}},
		"new":        {gittest.Files{"vendor/lib/data/new": "1\n"}, []string{"added vendor/lib/data/new"}},
		"deleted":    {gittest.Files{"vendor/lib/run": gittest.Gone}, []string{"deleted vendor/lib/run"}},
		"all of one": {gittest.Files{"vendor/lib/data": gittest.Gone}, []string{"deleted vendor/lib/data/case"}},
		"replaced":   {gittest.Files{"vendor/lib/data": "-> ../.."}, []string{"added vendor/lib/data", "deleted vendor/lib/data/case"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newLane(t, r, nil)
			defer func() { check(t, w.Remove(t.Context())) }()
			equal(t, "hazards", runLane(t, w, c.edit), nil)
			equal(t, "hazards of a second turn", runLane(t, w, nil), nil)
			ev := wantChanges(t, w, c.want...)
			work := asInContainer(t, w, ev.Tree)
			equal(t, "the copy", readFiles(t, work), gittest.Read(t, w.Path()))
			if name != "replaced" { // git refuses to look through a link
				contains(t, gittest.Git(t, work, "status", "--short"), " vendor/lib")
			}
			wantInputError(t, w.Apply(t.Context(), ev.Tree, r), "inside a submodule", "laneward diff one | git apply")
		})
	}
}

func TestAnEditInASubmoduleIsNotLost(t *testing.T) {
	t.Parallel()
	w := newLane(t, withSubmodules(t, gittest.Files{"a": "1\n"}), nil)
	runLane(t, w, gittest.Files{"a": "2\n", "vendor/lib/lib.c": "2\n", "vendor/lib/data/new": "1\n"})
	unsaved, err := w.Unsaved(t.Context())
	check(t, err)
	equal(t, "unsaved", unsaved, []string{"there are uncommitted changes to a, vendor/lib/data/new, vendor/lib/lib.c"})

	// On a full disk the git directory is emptied, and a mirror does the work.
	w.EmptyGitDir()
	mirror, err := w.mirrorAt(gittest.TempDir(t))
	check(t, err)
	never := func(string) bool { return false }
	kept, err := mirror.Keep(t.Context(), KeepOptions{IsEnvFile: never, IsCredentialFile: never})
	check(t, err)
	restored := gittest.TempDir(t)
	gittest.Git(t, w.Repo.Root, "worktree", "add", restored, kept.Ref)
	equal(t, "kept", gittest.Read(t, restored), gittest.Read(t, w.Path()))

	var patch bytes.Buffer
	check(t, w.Diff(t.Context(), evidence(t, w).Tree, &patch, false))
	check(t, os.WriteFile(restored+"/patch", patch.Bytes(), 0o600))
	gittest.Git(t, w.Repo.Root, "apply", restored+"/patch")
	equal(t, "the checkout", readFiles(t, w.Repo.Root), gittest.Read(t, w.Path()))
	unsaved, err = w.Unsaved(t.Context())
	check(t, err)
	equal(t, "unsaved once it is taken", unsaved, nil)
}

func TestWorkBesideASubmoduleLeavesItsPin(t *testing.T) {
	t.Parallel()
	r := withSubmodules(t, gittest.Files{"a": "1", ".gitignore": "*.o\n"})
	w := newLane(t, r, gittest.Files{"vendor/lib/.env": "KEY=masked\n"})
	runLane(t, w, gittest.Files{"a": "2", "vendor/lib/out/x": "built", "vendor/lib/lib.o": "built"})
	ev := wantChanges(t, w, "modified a")
	equal(t, "ignored", ev.Ignored, []string{"vendor/lib/lib.o", "vendor/lib/out/"})
	work := asInContainer(t, w, ev.Tree)
	equal(t, "masked", gittest.Read(t, work)["vendor/lib/.env"], "KEY=masked\n")
	equal(t, "status", gittest.Git(t, work, "status", "--short"), " M a")

	stacked, err := w.StackOn(t.Context(), w.Base, ev.Tree)
	check(t, err)
	equal(t, "stacked", gittest.Git(t, r.Root, "diff", "--name-only", w.Base, stacked), "a")
	check(t, w.Apply(t.Context(), ev.Tree, r))
	equal(t, "applied", gittest.Git(t, r.Root, "status", "--short"), " M a")
}

func TestIgnoringAWholeSubmoduleHidesNothingInIt(t *testing.T) {
	t.Parallel()
	w := newLane(t, withSubmodules(t, gittest.Files{".gitignore": "vendor/\n"}), nil)
	runLane(t, w, gittest.Files{"vendor/lib/new": "1", "vendor/lib/data/new": "1", "vendor/lib/out/x": "built", "vendor/other": "1"})
	wantChanges(t, w, "added vendor/lib/data/new", "added vendor/lib/new")
}

func TestASubmoduleHasItsOwnAttributes(t *testing.T) {
	t.Parallel()
	r := withSubmodules(t, gittest.Files{".gitattributes": "*.c text eol=crlf\n"})
	w := newLane(t, r, nil)
	equal(t, "files", gittest.Read(t, w.Path()), readFiles(t, r.Root))
	wantChanges(t, w)
}

func TestASubmodulesGitFileExistsOnlyWhileLent(t *testing.T) {
	t.Parallel()
	w := newLane(t, withSubmodules(t, nil), nil)
	check(t, w.Lend(-1, -1))
	equal(t, "gitfile", gittest.Read(t, w.Path())["vendor/lib/data/.git"], "gitdir: ../../../.git/modules/vendor/lib/modules/data\n")
	wantChanges(t, w)
	gittest.Write(t, w.Path(), gittest.Files{"vendor/lib/.git": "gitdir: elsewhere\n"})
	hazards, err := w.Reclaim(t.Context())
	check(t, err)
	if len(hazards) != 1 || hazards[0].Path != "vendor/lib/.git" || !hazards[0].Fails {
		t.Errorf("hazards: %+v", hazards)
	}
	equal(t, "files", gittest.Read(t, w.Path()), readFiles(t, w.Repo.Root))
}

func TestAnUninitialisedSubmoduleStaysEmpty(t *testing.T) {
	t.Parallel()
	r := withSubmodules(t, nil)
	gittest.Git(t, r.Root, "submodule", "deinit", "--all")
	w := newLane(t, r, gittest.Files{"vendor/lib/.env": "skipped"})
	gittest.Git(t, r.Root, "submodule", "update", "--init", "--recursive") // too late for this lane
	equal(t, "status", laneGit(t, w.Dir, "status", "--short"), "")
	equal(t, "hazards", runLane(t, w, nil), nil)
	left, err := os.ReadDir(export(t, w, wantChanges(t, w).Tree) + "/work/vendor/lib")
	check(t, err)
	equal(t, "exported files", len(left), 0)

	runLane(t, w, gittest.Files{"vendor/lib/planted": "1"})
	ev := wantChanges(t, w, "deleted vendor/lib", "added vendor/lib/planted")
	equal(t, "export", gittest.Read(t, export(t, w, ev.Tree)+"/work"), gittest.Read(t, w.Path()))
	wantInputError(t, w.Apply(t.Context(), ev.Tree, w.Repo), "vendor/lib is a submodule")
}

func TestANewBaseBringsItsOwnPin(t *testing.T) {
	t.Parallel()
	r := withSubmodules(t, nil)
	w := newLane(t, r, nil)
	gittest.Commit(t, r.Root+"/vendor/lib", gittest.Files{"lib.c": "2\n"})
	gittest.Commit(t, r.Root, nil)
	w.Base = gittest.Git(t, r.Root, "rev-parse", "HEAD")
	check(t, w.Recreate(t.Context(), nil))
	equal(t, "files", gittest.Read(t, w.Path()), readFiles(t, r.Root))
	wantChanges(t, w)
}

func TestAPowerCutInASubmoduleIsRepaired(t *testing.T) {
	t.Parallel()
	w := newLane(t, withSubmodules(t, nil), nil)
	packs, err := filepath.Glob(w.GitDir() + "/modules/vendor/lib/objects/pack/*.pack")
	check(t, err)
	for _, name := range append(slices.Clone(packs), w.Path()+"/vendor/lib/lib.c") {
		check(t, os.Chmod(name, 0o644))
		check(t, os.Truncate(name, 0))
	}
	damage, err := w.Repair(t.Context(), RepairOptions{})
	check(t, err)
	equal(t, "restored", damage.Restored, []string{"vendor/lib/lib.c"})
	hazards, err := w.Reclaim(t.Context())
	check(t, err)
	equal(t, "hazards", hazards, nil)
	wantChanges(t, w)
	equal(t, "a .git is left", fileio.Exists(w.Path()+"/vendor/lib/.git"), false)
}
