package worktree

import (
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

// commitAndMerge does what a person does who takes a lane's work through git.
func commitAndMerge(t *testing.T, w *Worktree) {
	t.Helper()
	gittest.Git(t, w.Path(), "commit", "-a", "--allow-empty", "-m", "Tracked files")
	gittest.Git(t, w.Path(), "add", ".")
	gittest.Git(t, w.Path(), "add", "-A")
	gittest.Git(t, w.Path(), "commit", "--allow-empty", "-m", "All files")
	gittest.Git(t, w.Repo.Root, "merge", w.Branch)
}

func TestNoPlaceholderReachesACommit(t *testing.T) {
	ignoring := gittest.Files{".gitignore": ".env\n"}
	for name, tc := range map[string]struct{ base, lane gittest.Files }{
		"an emptied .gitignore":  {ignoring, gittest.Files{".gitignore": ""}},
		"an exception":           {ignoring, gittest.Files{"app/.gitignore": "!.env\n"}},
		"an exception and edit":  {ignoring, gittest.Files{"app/.gitignore": "!.env\n", "app/.env": "K=mask\nL=1\n"}},
		"a renamed directory":    {ignoring, gittest.Files{".gitignore": gittest.Gone, "app/.env": gittest.Gone, "web/.env": "K=mask\n"}},
		"never ignored":          {gittest.Files{}, gittest.Files{}},
		"never ignored, edited":  {gittest.Files{}, gittest.Files{"app/.env": "K=mask\nL=1\n"}},
		"tracked and edited":     {gittest.Files{"app/.env": "K=real\n"}, gittest.Files{"app/.env": "K=mask\nL=1\n"}},
		"tracked and then moved": {gittest.Files{"app/.env": "K=real\n"}, gittest.Files{"app/.env": gittest.Gone, "web/.env": "K=mask\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, tc.base)
			gittest.Write(t, r.Root, gittest.Files{"app/.env": "K=real\n"})
			w := newLane(t, r, gittest.Files{"app/.env": "K=mask\n"})
			equal(t, "status before any lane has run", gittest.Git(t, w.Path(), "status", "--short"), "")
			change := gittest.Files{"work": "1\n"}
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
				"the stacked base": gittest.Git(t, r.Root, "diff", w.Base, stacked),
				"the commits":      gittest.Git(t, r.Root, "log", "--patch", "--format=", w.Base+".."),
			} {
				if contains(t, text, "b/work"); strings.Contains(text, "/.env") {
					t.Errorf("%s:\n%s", what, text)
				}
			}
			equal(t, "the person's file", gittest.Read(t, r.Root)["app/.env"], "K=real\n")
			contains(t, gittest.Read(t, w.Path())["app/.env"]+gittest.Read(t, w.Path())["web/.env"], "K=mask")
		})
	}
}

func TestAMovedPlaceholderIsNotApplied(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"app/a": "1"}), gittest.Files{"app/.env": "K=mask\n"})
	attempt(t, w, gittest.Files{"app": gittest.Gone, "web/a": "1", "web/.env": "K=mask\n"})
	ev := wantChanges(t, w, "deleted app/a", "added web/.env", "added web/a")
	equal(t, "placeholders", ev.Placeholders, []string{"web/.env"})
	wantInput(t, w.Apply(t.Context(), ev.Tree, w.Repo), "web/.env", "placeholders")
}

func TestTheIndexIsMarkedOnlyWhileAPlaceholderShows(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{".gitignore": ".env\n"}), gittest.Files{".env": "K=mask\n"})
	equal(t, "index", gittest.Git(t, w.Path(), "ls-files", "-t"), "H .gitignore")
	attempt(t, w, gittest.Files{".gitignore": ""})
	equal(t, "index", gittest.Git(t, w.Path(), "ls-files", "-t"), "S .env\nH .gitignore")
	attempt(t, w, gittest.Files{".gitignore": ".env\n"})
	equal(t, "index", gittest.Git(t, w.Path(), "ls-files", "-t"), "H .gitignore")

	gittest.Write(t, w.admin(), gittest.Files{"index.lock": ""})
	hazards := attempt(t, w, gittest.Files{".gitignore": ""})
	equal(t, "hazards", len(hazards), 1)
	contains(t, hazards[0].Why, "not safe to commit in", "index.lock")
}

// Git would otherwise miss an edit that kept a file's size, in the second of its checkout.
func TestMarkingTheIndexKeepsItsTime(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{".gitignore": ".env\n"}), gittest.Files{".env": "K=mask\n"})
	written := time.Now().Add(-time.Hour)
	check(t, os.Chtimes(w.admin()+"/index", time.Time{}, written))
	attempt(t, w, gittest.Files{".gitignore": ""})
	info, err := os.Stat(w.admin() + "/index")
	check(t, err)
	equal(t, "time", info.ModTime().Unix(), written.Unix())
}

func TestAMergeOverwritesNoIgnoredFile(t *testing.T) {
	r := newRepo(t, gittest.Files{".gitignore": "*.local\ndata/\ncache/\nstore\ndeps/\n"})
	theirs := gittest.Files{"a.local": "real", "data/db": "real", "cache/x": "real", "store": "real", "deps/x": "real"}
	gittest.Write(t, r.Root, theirs)
	w := newLane(t, r, nil)
	setUp(t, w, gittest.Files{"deps/x": "setup", "deps/y": "setup"})
	hazards := attempt(t, w, gittest.Files{".gitignore": "", "a.local": "lane", "b.local": "lane", "data": "-> /tmp", "cache/x": "lane", "store/x": "lane"})
	equal(t, "hazards", len(hazards), 1)
	equal(t, "paths", hazards[0].Path, "a.local, cache/x, data, store/x")
	equal(t, "it fails the lane", hazards[0].Fails, false)

	commitAndMerge(t, w)
	maps.Copy(theirs, gittest.Files{".gitignore": "", "b.local": "lane"})
	equal(t, "checkout", gittest.Read(t, r.Root), theirs)
	contains(t, unsaved(t, w), "a.local", "cache/x", "data", "store/x")
}
