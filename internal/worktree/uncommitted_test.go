package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/dirty"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func admitAll(string, []byte) bool { return true }

// commitCheckout lists what is uncommitted in r, and stores what admit lets in.
func commitCheckout(t *testing.T, r *gitrepo.Repo, admit dirty.Admitter) (*dirty.Changes, string) {
	t.Helper()
	u, err := dirty.List(t.Context(), r)
	check(t, err)
	commit, _, err := CommitUncommitted(t.Context(), u, gittest.TempDir(t), admit)
	check(t, err)
	return u, commit
}

// newDirtyLane creates a lane on all that is uncommitted in r.
func newDirtyLane(t *testing.T, r *gitrepo.Repo, id string) *Worktree {
	t.Helper()
	w := describeLane(t, r, id)
	_, w.Base = commitCheckout(t, r, admitAll)
	w.Stacked = true
	check(t, w.Create(t.Context(), nil))
	return w
}

// wantAsGitAdds expects that commit has the tree that `git add --all` gives. That changes the index.
func wantAsGitAdds(t *testing.T, r *gitrepo.Repo, commit string) {
	t.Helper()
	gittest.Git(t, r.Root, "add", "--all")
	equal(t, "how the commit differs from git's", gittest.Git(t, r.Root, "diff", "--cached", "--raw", commit), "")
}

func changedIn(t *testing.T, r *gitrepo.Repo, commit string) string {
	t.Helper()
	return strings.Join(strings.Fields(gittest.Git(t, r.Root, "diff", "--name-status", "--no-renames", "HEAD", commit)), " ")
}

func TestTheCommitIsTheCheckoutAsGitWouldAddIt(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		r := newRepo(t, gittest.Files{
			".gitignore": "*.log\n", "staged": "1", "both": "1", "reverted": "1", "deleted": "1", "removed": "1", "uncached": "1",
			"file": "1", "dir/a": "1", "linked/a": "1", "script": "1", "tracked.log": "1", "uncached.log": "1",
		}, "--object-format="+format)
		gittest.Write(t, r.Root, gittest.Files{"staged": "2", "both": "2", "reverted": "2", "forced.log": "2", "fleeting": "2", "intended": "2"})
		gittest.Git(t, r.Root, "add", "--force", "staged", "both", "reverted", "forced.log", "fleeting")
		gittest.Git(t, r.Root, "add", "--intent-to-add", "intended")
		gittest.Git(t, r.Root, "rm", "--quiet", "removed")
		gittest.Git(t, r.Root, "rm", "--quiet", "--cached", "uncached", "uncached.log")
		gittest.Write(t, r.Root, gittest.Files{
			"both": "3", "reverted": "1", "deleted": gittest.Gone, "fleeting": gittest.Gone, "uncached": "2", "tracked.log": "2",
			"file/now": "a directory", "dir": "now a file", "linked": "-> /etc", "script": "#!/bin/sh", "ignored.log": "1", "pipe": gittest.FIFO,
			"new/s p\nace\xff": "1", "-x": "", ":y": "-> nowhere", ".gitattributes": "*.txt text\n", "crlf.txt": "a\r\n", "crlf.bin": "a\r\n",
		})
		script, hasRun := detectorScript(t)
		gittest.Git(t, r.Root, "config", "core.fsmonitor", script)
		for _, hook := range []string{"pre-commit", "post-commit", "post-index-change", "reference-transaction"} {
			check(t, os.Symlink(script, filepath.Join(r.CommonDir, "hooks", hook)))
		}
		state := func() gittest.Files {
			all := gittest.Read(t, r.Root)
			for name, content := range gittest.Read(t, r.CommonDir) {
				if !strings.HasPrefix(name, "objects/") {
					all[".git/"+name] = content
				}
			}
			return all
		}
		before := state()

		u, commit := commitCheckout(t, r, admitAll)
		_, again := commitCheckout(t, r, admitAll)
		equal(t, "the second commit", again, commit)
		equal(t, "the checkout and its git directory", state(), before)
		equal(t, "whether a hook has run", hasRun(), false)
		equal(t, "the parent", gittest.Git(t, r.Root, "rev-parse", commit+"^@"), u.Head)
		gittest.Git(t, r.Root, "config", "--unset", "core.fsmonitor")
		gittest.Git(t, r.Root, "config", "core.safecrlf", "false")
		wantAsGitAdds(t, r, commit)
		gittest.Git(t, r.Root, "fsck", "--strict", commit)
	}
}

func TestWithNothingUncommittedTheCommitIsHead(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": "1"})
	u, commit := commitCheckout(t, r, admitAll)
	equal(t, "the commit of a clean checkout", commit, u.Head)

	gittest.Write(t, r.Root, gittest.Files{"a": "2"})
	gittest.Git(t, r.Root, "add", "a")
	gittest.Write(t, r.Root, gittest.Files{"a": "1"})
	_, commit = commitCheckout(t, r, admitAll)
	equal(t, "the commit of a checkout whose files are HEAD's", commit, u.Head)
}

func TestARefusedFileIsStoredNowhere(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"edited": "1", "old/name": "secret, but committed"})
	gittest.Write(t, r.Root, gittest.Files{
		"edited": "secret 1", "new": "secret 2", "link": "-> secret 3", "fine": "2", "old": gittest.Gone, "new-name": "secret, but committed",
	})
	_, commit := commitCheckout(t, r, func(_ string, content []byte) bool { return !strings.Contains(string(content), "secret") })
	equal(t, "the change", changedIn(t, r, commit), "A fine A new-name D old/name")
	equal(t, "the secrets among the objects", strings.Count(gittest.Git(t, r.Root, "cat-file", "--batch", "--batch-all-objects"), "secret"), 1)
}

func TestUncommittedFilesOfAFilterComeFromTheIndex(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{".gitattributes": "*.enc filter=crypt\n*.raw filter=unknown\n"})
	gittest.Git(t, r.Root, "config", "filter.crypt.clean", "tr a-z A-Z")
	gittest.Commit(t, r.Root, gittest.Files{"edited.enc": "plain one"})
	gittest.Write(t, r.Root, gittest.Files{"staged.enc": "plain two"})
	gittest.Git(t, r.Root, "add", "staged.enc")
	gittest.Write(t, r.Root, gittest.Files{"edited.enc": "plain three", "new.enc": "plain four", "a.raw": "1"})
	script, hasRun := detectorScript(t)
	gittest.Git(t, r.Root, "config", "filter.crypt.clean", script)

	u, commit := commitCheckout(t, r, admitAll)
	equal(t, "the change", changedIn(t, r, commit), "A a.raw A staged.enc")
	equal(t, "the staged file", gittest.Git(t, r.Root, "cat-file", "blob", commit+":staged.enc"), "PLAIN TWO")
	contains(t, strings.Join(u.Filtered, " "), "edited.enc new.enc")
	equal(t, "whether the filter has run", hasRun(), false)
}

func TestUncommittedLFSFiles(t *testing.T) {
	t.Parallel()
	r := lfsRepo(t, gittest.Files{"a.bin": "large a", "b.bin": "large b"})
	gittest.Write(t, r.Root, gittest.Files{"a.bin": "larger a", "c.bin": "large c"})
	w := newDirtyLane(t, r, "a")
	equal(t, "the lane's files", gittest.Read(t, w.Path()), gittest.Read(t, r.Root))
	wantChanges(t, w)
	wantAsGitAdds(t, r, w.Base)
}

func TestUncommittedFilesFollowTheCheckoutsSettings(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"script": "#!1", "plain": "1", "text": "a\n", "link": "-> a"})
	for _, setting := range []string{"core.fileMode=false", "core.symlinks=false", "core.autocrlf=true", "core.safecrlf=false", "status.showUntrackedFiles=no"} {
		key, value, _ := strings.Cut(setting, "=")
		gittest.Git(t, r.Root, "config", key, value)
	}
	gittest.Write(t, r.Root, gittest.Files{"script": "2", "plain": "#!2", "new": "#!2", "text": "a\r\nb\r\n", "link": "b"})
	_, commit := commitCheckout(t, r, admitAll)
	wantAsGitAdds(t, r, commit)
}

func TestFilesOutsideASparseCheckoutAreNotDeleted(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"in/a": "1", "out/a": "1", "out/b": "1"})
	gittest.Commit(t, r.Root, gittest.Files{"out/b": "2"})
	gittest.Git(t, r.Root, "sparse-checkout", "set", "--sparse-index", "in")
	gittest.Git(t, r.Root, "reset", "--soft", "HEAD^")
	gittest.Write(t, r.Root, gittest.Files{"in/a": "2"})
	_, commit := commitCheckout(t, r, admitAll)
	equal(t, "the change", changedIn(t, r, commit), "M in/a M out/b")
}

func TestWhatACommitCannotHoldIsListed(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"pipe": "1"})
	for _, name := range []string{"moved", "edited", "clean"} {
		gittest.AddSubmodule(t, r.Root, gittest.Init(t, gittest.Files{"a": name}), name)
	}
	gittest.Commit(t, filepath.Join(r.Root, "moved"), gittest.Files{"a": "2"})
	gittest.Write(t, r.Root, gittest.Files{"edited/new": "2", "pipe": gittest.FIFO, "vendor/nested/a": "1"})
	gittest.Git(t, r.Root, "init", "--quiet", "vendor/nested")

	u, commit := commitCheckout(t, r, admitAll)
	equal(t, "the change", changedIn(t, r, commit), "M moved D pipe")
	equal(t, "what is left out", [][]string{u.Nested, u.Submodules, u.Special}, [][]string{{"vendor/nested/"}, {"edited"}, {"pipe"}})
	equal(t, "the moved submodule's file", gittest.Read(t, newDirtyLane(t, r, "a").Path())["moved/a"], "2")
}

func TestTooMuchUncommittedIsRefused(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": "1"})
	gittest.Write(t, r.Root, gittest.Files{"a": "2", "data/dump": ""})
	check(t, os.Truncate(filepath.Join(r.Root, "data/dump"), 1<<30))
	_, err := dirty.List(t.Context(), r)
	wantInputError(t, err, "up to 256 MiB", "1024 MiB in data/")
}

func TestACheckoutInTheMiddleOfAMergeIsRefused(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": "1"})
	gittest.Write(t, r.Root, gittest.Files{"a": "stashed"})
	gittest.Git(t, r.Root, "stash")
	gittest.Commit(t, r.Root, gittest.Files{"a": "2"})
	_, _ = gittest.TryGit(r.Root, "stash", "apply") // it conflicts
	_, err := dirty.List(t.Context(), r)
	wantInputError(t, err, "unresolved conflicts")

	gittest.Git(t, r.Root, "reset", "--hard")
	_, _ = gittest.TryGit(r.Root, "merge", "stash") // so does this
	gittest.Git(t, r.Root, "add", "a")
	_, err = dirty.List(t.Context(), r)
	wantInputError(t, err, "a merge is in progress")
}

func TestLanesOnUncommittedWorkShareThePackOfTheirHistory(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": "1"})
	cache := gittest.TempDir(t)
	for _, id := range []string{"first", "second"} {
		gittest.Write(t, r.Root, gittest.Files{"a": "edit for " + id})
		w := describeLane(t, r, id)
		_, w.Base = commitCheckout(t, r, admitAll)
		w.Stacked, w.Cache = true, cache
		check(t, w.Create(t.Context(), nil))
		equal(t, "the edits that the lane can read", strings.Count(gittest.Git(t, w.GitDir(), "cat-file", "--batch", "--batch-all-objects"), "edit for"), 1)
	}
	packs, err := filepath.Glob(filepath.Join(cache, "packs/*/*.pack"))
	check(t, err)
	equal(t, "the packs: one of the history, and one for each lane", len(packs), 3)
}

func TestUncommittedWorkIsKeptOnceWhenItsLaneGoes(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"a": "1"})
	gittest.Write(t, r.Root, gittest.Files{"draft": "the only copy"})
	removed, stray := newDirtyLane(t, r, "removed"), newDirtyLane(t, r, "stray")
	gittest.Git(t, r.Root, "clean", "--force")

	equal(t, "the unsaved work", unsaved(t, removed), "")
	for range 2 {
		_, err := removed.Keep(t.Context(), KeepOptions{})
		check(t, err)
	}
	check(t, removed.Remove(t.Context()))
	check(t, os.RemoveAll(stray.Dir))
	gittest.Git(t, r.Root, "worktree", "prune")
	_, err := stray.DropStrayBase(t.Context())
	check(t, err)

	gittest.Git(t, r.Root, "gc", "--quiet", "--prune=now")
	refs := strings.Fields(gittest.Git(t, r.Root, "for-each-ref", "--format=%(refname)", "refs/laneward"))
	equal(t, "the refs", refs, []string{keptRefPrefix + "removed", keptRefPrefix + "stray"})
	for _, ref := range refs {
		equal(t, ref, gittest.Git(t, r.Root, "show", ref+":draft"), "the only copy")
	}
}
