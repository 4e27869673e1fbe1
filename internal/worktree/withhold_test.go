package worktree

import (
	"cmp"
	"maps"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/test/prereq"
)

// commitAndMerge commits in the worktree and merges the lane's branch, as a person
// would.
func commitAndMerge(t *testing.T, w *Worktree) {
	t.Helper()
	gittest.Git(t, w.Path(), "reset")
	gittest.Git(t, w.Path(), "commit", "-a", "--allow-empty", "-m", "Tracked files")
	gittest.Git(t, w.Path(), "add", ".")
	gittest.Git(t, w.Path(), "add", "-A")
	gittest.Git(t, w.Path(), "commit", "--allow-empty", "-m", "All files")
	gittest.Git(t, w.Repo.Root, "merge", w.Branch)
}

// sameEvidenceInAndOut judges the worktree with its files withheld, and then with them in place.
func sameEvidenceInAndOut(t *testing.T, w *Worktree) *Evidence {
	t.Helper()
	out := evidence(t, w)
	check(t, w.Lend(-1, -1))
	equal(t, "evidence with the files in place", *evidence(t, w), *out)
	_, err := w.Reclaim(t.Context())
	check(t, err)
	equal(t, "the verdict stands", w.Unchanged(t.Context(), out.Fingerprint), true)
	return out
}

func TestNoPlaceholderReachesACommit(t *testing.T) {
	prereq.Slow(t)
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
			equal(t, "hazards", runLane(t, w, change), nil)
			tree := sameEvidenceInAndOut(t, w).Tree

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
			check(t, w.Lend(-1, -1))
			files := gittest.Read(t, w.Path())
			equal(t, "what the next container finds", files["app/.env"]+files["web/.env"], cmp.Or(tc.lane["web/.env"], tc.lane["app/.env"], "K=mask\n"))
		})
	}
}

func TestAMovedPlaceholderIsNotApplied(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"app/a": "1"}), gittest.Files{"app/.env": "K=mask\n"})
	runLane(t, w, gittest.Files{"app": gittest.Gone, "web/a": "1", "web/.env": "K=mask\n"})
	ev := wantChanges(t, w, "deleted app/a", "added web/.env", "added web/a")
	equal(t, "placeholders", ev.Placeholders, []string{"web/.env"})
	wantInputError(t, w.Apply(t.Context(), ev.Tree, w.Repo), "web/.env", "placeholders")
}

func TestAPlaceholderIsWithheldOnlyWhileItShows(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{".gitignore": ".env\n"}), gittest.Files{".env": "K=mask\n"})
	equal(t, "ignored", gittest.Read(t, w.Path())[".env"], "K=mask\n")

	gittest.Write(t, w.adminDir(), gittest.Files{"index.lock": ""})
	equal(t, "hazards", runLane(t, w, gittest.Files{".gitignore": "", ".env": "K=edit\n"}), nil)
	equal(t, "not ignored", gittest.Read(t, w.Path()), gittest.Files{".gitignore": ""})

	runLane(t, w, gittest.Files{".gitignore": ".env\n"})
	equal(t, "ignored again", gittest.Read(t, w.Path())[".env"], "K=edit\n")
}

func TestGitWorksAroundPlaceholders(t *testing.T) {
	for name, tc := range map[string]struct{ base, lane gittest.Files }{
		"un-ignored":          {gittest.Files{".gitignore": ".env\n"}, gittest.Files{".gitignore": ""}},
		"ignored by the lane": {gittest.Files{".gitignore": ""}, gittest.Files{".gitignore": ".env\n"}},
		"tracked":             {gittest.Files{".gitignore": "", ".env": "K=real\n"}, gittest.Files{".gitignore": "#\n", ".env": "K=edit\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, tc.base)
			gittest.Write(t, r.Root, gittest.Files{".env": "K=real\n"})
			w := newLane(t, r, gittest.Files{".env": "K=mask\n"})
			runLane(t, w, tc.lane)
			gittest.Write(t, r.Root, gittest.Files{"later": "1\n"})
			gittest.Git(t, r.Root, "add", "later")
			gittest.Git(t, r.Root, "commit", "-m", "Later")
			later := gittest.Git(t, r.Root, "rev-parse", "HEAD")

			for _, command := range []string{
				"reset", "stash", "merge " + later, "reset --hard " + w.Base, "stash pop",
				"commit -m Work", "rebase " + later, "reset " + w.Base, "reset --hard",
			} {
				gittest.Git(t, w.Path(), strings.Fields(command)...)
				gittest.Git(t, w.Path(), "add", "-A")
				equal(t, "staged after "+command, gittest.Git(t, w.Path(), "diff", "--cached", w.Base, "--", ".env"), "")
			}
		})
	}
}

func TestWithholdingThatIsKilled(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1"}), gittest.Files{".env": "K=mask\n", "app/.env": "L=mask\n"})
	runLane(t, w, gittest.Files{".env": "K=edit\n", "app/.env": "L=edit\n"})
	before := wantChanges(t, w, "added .env", "added app/.env")

	// A Lend or a Reclaim dies between the two files.
	check(t, w.Lend(-1, -1))
	check(t, w.withhold([]string{"app/.env"}))
	equal(t, "evidence half way", *evidence(t, w), *before)
	_, err := w.Reclaim(t.Context())
	check(t, err)
	equal(t, "worktree", gittest.Read(t, w.Path()), gittest.Files{"a": "1"})

	gittest.Git(t, w.Path(), "clean", "-fdx")
	runSetup(t, w, gittest.Files{".env": "K=setup\n"})
	equal(t, "evidence after a clean and a setup", *evidence(t, w), *before)
	contains(t, unsaved(t, w), ".env, app/.env")
	wantInputError(t, w.Apply(t.Context(), before.Tree, w.Repo), ".env, app/.env", "placeholders")
}

func TestThePersonTakesThePlaceOfAWithheldFile(t *testing.T) {
	outside := gittest.TempDir(t)
	w := newLane(t, newRepo(t, gittest.Files{"a": "1"}), gittest.Files{".env": "K=mask\n", "app/.env": "L=mask\n"})
	runLane(t, w, gittest.Files{".env": "K=edit\n"})
	gittest.Write(t, w.Path(), gittest.Files{".env": "K=person\n", "app": "-> " + outside})
	gittest.Git(t, w.Path(), "add", "-A")

	runLane(t, w, nil)
	equal(t, "worktree", gittest.Read(t, w.Path()), gittest.Files{"a": "1", ".env": "K=person\n", "app": "-> " + outside})
	equal(t, "aside", gittest.Read(t, w.quarantineDir()), gittest.Files{"1/.env": "K=edit\n"})
	equal(t, "outside", gittest.Read(t, outside), gittest.Files{})
}

// Git would otherwise miss an edit that kept a file's size, in the second of its checkout.
func TestMarkingTheIndexKeepsItsTime(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"sum": "1"}), nil)
	runLane(t, w, nil)
	written := time.Now().Add(-time.Hour)
	check(t, os.Chtimes(w.adminDir()+"/index", time.Time{}, written))
	runSetup(t, w, gittest.Files{"sum": "2"})
	equal(t, "index", gittest.Git(t, w.Path(), "ls-files", "-t"), "S sum")
	info, err := os.Stat(w.adminDir() + "/index")
	check(t, err)
	equal(t, "time", info.ModTime().Unix(), written.Unix())
}

func TestAMergeOverwritesNoIgnoredFile(t *testing.T) {
	r := newRepo(t, gittest.Files{".gitignore": "*.local\ndata/\ncache/\nstore\ndeps/\n"})
	theirs := gittest.Files{"a.local": "real", "data/db": "real", "cache/x": "real", "store": "real", "deps/x": "real"}
	gittest.Write(t, r.Root, theirs)
	w := newLane(t, r, nil)
	runSetup(t, w, gittest.Files{"deps/x": "setup", "deps/y": "setup"})
	hazards := runLane(t, w, gittest.Files{".gitignore": "", "a.local": "lane", "b.local": "lane", "data": "-> /tmp", "cache/x": "lane", "store/x": "lane"})
	equal(t, "hazards", len(hazards), 1)
	equal(t, "paths", hazards[0].Path, "a.local, cache/x, data, store/x")
	equal(t, "it fails the lane", hazards[0].Fails, false)
	sameEvidenceInAndOut(t, w)

	commitAndMerge(t, w)
	maps.Copy(theirs, gittest.Files{".gitignore": "", "b.local": "lane"})
	equal(t, "checkout", gittest.Read(t, r.Root), theirs)
	contains(t, unsaved(t, w), "a.local", "cache/x", "data", "store/x")
}
