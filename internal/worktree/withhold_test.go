package worktree

import (
	"maps"
	"os"
	"strings"
	"testing"
	"time"
)

// commitAndMerge does what a person does who takes a lane's work through git.
func commitAndMerge(t *testing.T, w *Worktree) {
	t.Helper()
	run(t, w.Path(), "commit", "-a", "--allow-empty", "-m", "Tracked files")
	run(t, w.Path(), "add", ".")
	run(t, w.Path(), "add", "-A")
	run(t, w.Path(), "commit", "--allow-empty", "-m", "All files")
	run(t, w.Repo.Root, "merge", w.Branch)
}

func TestNoPlaceholderReachesACommit(t *testing.T) {
	ignoring := files{".gitignore": ".env\n"}
	for name, tc := range map[string]struct{ base, lane files }{
		"an emptied .gitignore":  {ignoring, files{".gitignore": ""}},
		"an exception":           {ignoring, files{"app/.gitignore": "!.env\n"}},
		"an exception and edit":  {ignoring, files{"app/.gitignore": "!.env\n", "app/.env": "K=mask\nL=1\n"}},
		"a renamed directory":    {ignoring, files{".gitignore": gone, "app/.env": gone, "web/.env": "K=mask\n"}},
		"never ignored":          {files{}, files{}},
		"never ignored, edited":  {files{}, files{"app/.env": "K=mask\nL=1\n"}},
		"tracked and edited":     {files{"app/.env": "K=real\n"}, files{"app/.env": "K=mask\nL=1\n"}},
		"tracked and then moved": {files{"app/.env": "K=real\n"}, files{"app/.env": gone, "web/.env": "K=mask\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, tc.base)
			write(t, r.Root, files{"app/.env": "K=real\n"})
			w := newLane(t, r, files{"app/.env": "K=mask\n"})
			equal(t, "status before any lane has run", run(t, w.Path(), "status", "--short"), "")
			change := files{"work": "1\n"}
			maps.Copy(change, tc.lane)
			equal(t, "hazards", attempt(t, w, change), nil)
			tree := evidence(t, w).Tree

			var patch strings.Builder
			check(t, w.Diff(t.Context(), tree, &patch, false))
			stacked, err := w.StackOn(t.Context(), w.Base, tree)
			check(t, err)
			commitAndMerge(t, w)
			for what, text := range map[string]string{
				"the patch":        patch.String(),
				"the stacked base": run(t, r.Root, "diff", w.Base, stacked),
				"the commits":      run(t, r.Root, "log", "--patch", "--format=", w.Base+".."),
			} {
				if contains(t, text, "b/work"); strings.Contains(text, "/.env") {
					t.Errorf("%s:\n%s", what, text)
				}
			}
			equal(t, "the person's file", read(t, r.Root)["app/.env"], "K=real\n")
			contains(t, read(t, w.Path())["app/.env"]+read(t, w.Path())["web/.env"], "K=mask")
		})
	}
}

func TestAMovedPlaceholderIsNotApplied(t *testing.T) {
	w := newLane(t, newRepo(t, files{"app/a": "1"}), files{"app/.env": "K=mask\n"})
	attempt(t, w, files{"app": gone, "web/a": "1", "web/.env": "K=mask\n"})
	ev := wantChanges(t, w, "deleted app/a", "added web/.env", "added web/a")
	equal(t, "placeholders", ev.Placeholders, []string{"web/.env"})
	wantInput(t, w.Apply(t.Context(), ev.Tree, w.Repo), "web/.env", "placeholders")
}

func TestTheIndexIsMarkedOnlyWhileAPlaceholderShows(t *testing.T) {
	w := newLane(t, newRepo(t, files{".gitignore": ".env\n"}), files{".env": "K=mask\n"})
	equal(t, "index", run(t, w.Path(), "ls-files", "-t"), "H .gitignore")
	attempt(t, w, files{".gitignore": ""})
	equal(t, "index", run(t, w.Path(), "ls-files", "-t"), "S .env\nH .gitignore")
	attempt(t, w, files{".gitignore": ".env\n"})
	equal(t, "index", run(t, w.Path(), "ls-files", "-t"), "H .gitignore")

	write(t, w.admin(), files{"index.lock": ""})
	hazards := attempt(t, w, files{".gitignore": ""})
	equal(t, "hazards", len(hazards), 1)
	contains(t, hazards[0].Why, "not safe to commit in", "index.lock")
}

// Git would otherwise miss an edit that kept a file's size, in the second of its checkout.
func TestMarkingTheIndexKeepsItsTime(t *testing.T) {
	w := newLane(t, newRepo(t, files{".gitignore": ".env\n"}), files{".env": "K=mask\n"})
	written := time.Now().Add(-time.Hour)
	check(t, os.Chtimes(w.admin()+"/index", time.Time{}, written))
	attempt(t, w, files{".gitignore": ""})
	info, err := os.Stat(w.admin() + "/index")
	check(t, err)
	equal(t, "time", info.ModTime().Unix(), written.Unix())
}

func TestAMergeOverwritesNoIgnoredFile(t *testing.T) {
	r := newRepo(t, files{".gitignore": "*.local\ndata/\ncache/\nstore\ndeps/\n"})
	theirs := files{"a.local": "real", "data/db": "real", "cache/x": "real", "store": "real", "deps/x": "real"}
	write(t, r.Root, theirs)
	w := newLane(t, r, nil)
	setUp(t, w, files{"deps/x": "setup", "deps/y": "setup"})
	hazards := attempt(t, w, files{".gitignore": "", "a.local": "lane", "b.local": "lane", "data": "-> /tmp", "cache/x": "lane", "store/x": "lane"})
	equal(t, "hazards", len(hazards), 1)
	equal(t, "paths", hazards[0].Path, "a.local, cache/x, data, store/x")
	equal(t, "it fails the lane", hazards[0].Fails, false)

	commitAndMerge(t, w)
	maps.Copy(theirs, files{".gitignore": "", "b.local": "lane"})
	equal(t, "checkout", read(t, r.Root), theirs)
	contains(t, unsaved(t, w), "a.local", "cache/x", "data", "store/x")
}
