package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/packcache"
	"github.com/laneward/laneward/test/prereq"
)

func TestKindsOfCheckout(t *testing.T) {
	origin := newRepo(t, gittest.Files{"a": "old\n", "d/b": "old\n"})
	gittest.Commit(t, origin.Root, gittest.Files{"a": "new\n", "d/b": "new\n"})
	gittest.Git(t, origin.Root, "config", "uploadpack.allowFilter", "true")
	url := "file://" + origin.Root

	for name, tc := range map[string]struct {
		steps   [][]string
		commits string
	}{
		"clone":    {[][]string{{"clone", url, "."}}, "2"},
		"shared":   {[][]string{{"clone", "--shared", origin.Root, "."}}, "2"},
		"shallow":  {[][]string{{"clone", "--depth=1", url, "."}}, "1"},
		"blobless": {[][]string{{"clone", "--filter=blob:none", "--no-checkout", url, "."}}, "2"},
		"treeless": {[][]string{{"clone", "--filter=tree:0", "--no-checkout", url, "."}}, "2"},
		"linked":   {[][]string{{"-C", origin.Root, "worktree", "add", "--detach", "DIR"}}, "2"},
		"sparse":   {[][]string{{"clone", "--sparse", url, "."}}, "2"},
		"odd config": {[][]string{
			{"clone", "-c", "core.splitIndex=true", "-c", "core.fileMode=false", "-c", "core.symlinks=false", "-c", "core.ignoreCase=true", url, "."},
		}, "2"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := gittest.TempDir(t)
			for _, step := range tc.steps {
				if last := len(step) - 1; step[last] == "DIR" {
					step[last] = dir
				}
				gittest.Git(t, dir, step...)
			}
			w := newLane(t, find(t, dir), gittest.Files{"a": "masked\n"})
			equal(t, "files", gittest.Read(t, w.Path()), gittest.Files{"a": "masked\n", "d/b": "new\n"})
			equal(t, "the lane's status", laneGit(t, w.Dir, "status", "--short"), "")
			equal(t, "the person's status", gittest.Git(t, w.Path(), "status", "--short"), "")
			equal(t, "commits", laneGit(t, w.Dir, "rev-list", "--count", "HEAD"), tc.commits)
			if w.Repo.IsPartialClone() {
				objects := gittest.Git(t, dir, "cat-file", "--batch-all-objects", "--batch-check")
				equal(t, "an old blob was fetched", strings.Contains(objects, gittest.Git(t, origin.Root, "rev-parse", "HEAD~:a")), false)
			} else {
				laneGit(t, w.Dir, "fsck", "--strict")
			}
			wantChanges(t, w)
			runLane(t, w, gittest.Files{"d/b": "#!new\n", "D/B": "-> a"})
			wantChanges(t, w, "added D/B", "modified d/b")
			check(t, w.Remove(t.Context()))
			wantNoTrace(t, w)
		})
	}
}

func TestGitDirHoldsOnlyTheBase(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1"})
	gittest.Git(t, r.Root, "tag", "-am", "First", "v1")
	gittest.Git(t, r.Root, "tag", "-am", "A tag of a tag", "nested", "v1")
	gittest.Commit(t, r.Root, gittest.Files{"a": "2"})
	gittest.Git(t, r.Root, "switch", "-c", "private")
	gittest.Commit(t, r.Root, gittest.Files{"a": "on another branch"})
	gittest.Git(t, r.Root, "tag", "-am", "Unreleased", "v2")
	gittest.Git(t, r.Root, "switch", "main")
	gittest.Write(t, r.Root, gittest.Files{"a": "stashed"})
	gittest.Git(t, r.Root, "stash")
	gittest.Git(t, r.Root, "replace", "main:a", "stash:a")
	gittest.Git(t, r.Root, "remote", "add", "origin", "https://me:made-up-token@example.test/r")
	gittest.Git(t, r.Root, "config", "http.extraheader", "Authorization: made-up-token")
	gittest.Git(t, r.Root, "gc")

	w := newLane(t, r, nil)
	equal(t, "files", gittest.Read(t, w.Path()), gittest.Files{"a": "2"})
	for _, dir := range []string{w.Dir, export(t, w, w.Base)} {
		equal(t, "refs", laneGit(t, dir, "for-each-ref", "--format=%(refname:short)"), "lane/one\nmain\nnested\nv1")
		equal(t, "describe", laneGit(t, dir, "describe", "--match=v*", "--abbrev=0"), "v1")
		equal(t, "diff main", laneGit(t, dir, "diff", "main"), "")
		equal(t, "fsck", laneGit(t, dir, "fsck", "--unreachable", "--no-progress"), "")
		for _, rev := range []string{"stash:a", "private:a", "v2"} {
			oid := gittest.Git(t, r.Root, "rev-parse", rev)
			if _, err := gittest.TryGit(dir+"/git", "--git-dir=.", "cat-file", "-e", oid); err == nil {
				t.Errorf("the lane can read %s", rev)
			}
		}
		for name, content := range gittest.Read(t, dir+"/git") {
			for _, secret := range []string{"made-up-token", r.Root, w.Dir, w.Cache} {
				if strings.Contains(content, secret) {
					t.Errorf("%s holds %s", name, secret)
				}
			}
		}
	}
}

func TestPackCache(t *testing.T) {
	prereq.Slow(t)
	r := newRepo(t, gittest.Files{"a": "first"})
	cache := gittest.TempDir(t)
	count := 0
	create := func() (*Worktree, []string) {
		count++
		w := describeLane(t, r, fmt.Sprint(count))
		w.Cache = cache
		check(t, w.Create(t.Context(), nil))
		equal(t, "fsck", laneGit(t, w.Dir, "fsck", "--unreachable", "--no-progress"), "")
		packs, err := filepath.Glob(w.packDir() + "/*.pack")
		check(t, err)
		return w, packs
	}

	first, a := create()
	_, b := create()
	infoA, errA := os.Stat(a[0])
	infoB, errB := os.Stat(b[0])
	check(t, errors.Join(errA, errB))
	equal(t, "two lanes share a pack", os.SameFile(infoA, infoB), true)

	for i := 1; i <= packcache.MaxChain; i++ {
		gittest.Commit(t, r.Root, gittest.Files{"a": fmt.Sprint(i)})
		_, packs := create()
		equal(t, "packs", len(packs), i%packcache.MaxChain+1)
	}
	laneGit(t, first.Dir, "fsck")

	// An older base must not get the newer one's objects.
	gittest.Git(t, r.Root, "reset", "--hard", "HEAD~3")
	create()

	cached, err := filepath.Glob(cache + "/packs/*/*.pack")
	check(t, err)
	for _, pack := range cached {
		check(t, os.Remove(pack))
	}
	create()
}

func TestDeepenedClone(t *testing.T) {
	origin := newRepo(t, gittest.Files{"a": "1"})
	gittest.Commit(t, origin.Root, gittest.Files{"a": "2"})
	dir := gittest.TempDir(t)
	gittest.Git(t, dir, "clone", "--depth=1", "file://"+origin.Root, ".")
	before := newLane(t, find(t, dir), nil)
	gittest.Git(t, dir, "fetch", "--unshallow")
	after := describeLane(t, before.Repo, "two")
	after.Cache = before.Cache
	check(t, after.Create(t.Context(), nil))
	equal(t, "before", laneGit(t, before.Dir, "rev-list", "--count", "HEAD"), "1")
	equal(t, "after", laneGit(t, after.Dir, "rev-list", "--count", "HEAD"), "2")
}

// Each lock is taken through a descriptor of its own, so goroutines contend
// just as processes do.
func TestEightAtOnce(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1"})
	cache := gittest.TempDir(t)
	var lanes []*Worktree
	for i := range 8 {
		lanes = append(lanes, describeLane(t, r, fmt.Sprint(i)))
		lanes[i].Cache = cache
	}
	together := func(do func(*Worktree) error) {
		var group errgroup.Group
		for _, w := range lanes {
			group.Go(func() error { return do(w) })
		}
		check(t, group.Wait())
	}
	together(func(w *Worktree) error { return w.Create(t.Context(), nil) })
	for _, w := range lanes {
		equal(t, "the person's status", gittest.Git(t, w.Path(), "status", "-sb"), "## "+w.Branch)
		laneGit(t, w.Dir, "fsck")
	}
	together(func(w *Worktree) error { return w.Remove(t.Context()) })
	for _, w := range lanes {
		wantNoTrace(t, w)
	}
}

func TestCreateLeavesWhatExists(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1"})
	gittest.Git(t, r.Root, "branch", "lane/one")
	w := describeLane(t, r, "one")
	wantInputError(t, w.Create(t.Context(), nil), "lane/one already exists")
	check(t, w.Remove(t.Context()))
	equal(t, "the branch", gittest.Git(t, r.Root, "rev-parse", "lane/one"), w.Base)

	gittest.Git(t, r.Root, "branch", "-m", "lane/one", "lane")
	wantInputError(t, w.Create(t.Context(), nil), "refs/heads/lane")
	wantNoTrace(t, w)

	gittest.Git(t, r.Root, "branch", "-d", "lane")
	check(t, w.Create(t.Context(), nil))
	wantInputError(t, w.Create(t.Context(), nil), "already exists")
	wantChanges(t, w)
}

func TestCreateUnwinds(t *testing.T) {
	w := describeLane(t, newRepo(t, gittest.Files{"a": "1"}), "one")
	for _, name := range []string{"../.env", "/.env", ".git/.env", "a/../.env", "."} {
		if w.Create(t.Context(), GivenFiles{name: {}}) == nil {
			t.Fatalf("a masked file at %s was accepted", name)
		}
		wantNoTrace(t, w)
	}

	// Cancel later each time, until Create finishes first.
	for wait := time.Duration(0); ; wait += wait/3 + time.Millisecond {
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		err := w.Create(ctx, nil)
		cancel()
		if err == nil {
			break
		}
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("after %v: %v", wait, err)
		}
		wantNoTrace(t, w)
	}
	laneGit(t, w.Dir, "fsck")
}

func TestThePersonsCommandsNeverRun(t *testing.T) {
	r := newRepo(t, gittest.Files{"a": "1\n", ".gitattributes": "* filter=crypt diff=crypt merge=crypt\n"})
	script, hasRun := detectorScript(t)
	for _, hook := range []string{"post-checkout", "reference-transaction", "post-index-change"} {
		gittest.Write(t, r.CommonDir, gittest.Files{"hooks/" + hook: "-> " + script})
	}
	global := filepath.Join(gittest.TempDir(t), "config")
	for _, key := range []string{
		"core.fsmonitor", "filter.crypt.clean", "filter.crypt.smudge", "diff.external", "diff.crypt.textconv", "merge.crypt.driver",
	} {
		gittest.Git(t, r.Root, "config", key, script)
		gittest.Git(t, r.Root, "config", "--file", global, key, script)
	}
	gittest.Git(t, r.Root, "config", "filter.crypt.required", "true")
	t.Setenv("GIT_CONFIG_GLOBAL", global)
	t.Setenv("GIT_EXTERNAL_DIFF", script)
	t.Setenv("GIT_CONFIG_PARAMETERS", "'core.fsmonitor'='"+script+"'")

	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{"a": "2\n"})
	tree := wantChanges(t, w, "modified a").Tree
	check(t, w.Diff(t.Context(), tree, new(strings.Builder), true))
	export(t, w, tree)
	check(t, w.Apply(t.Context(), tree, r))
	_, err := r.Status(t.Context(), isDotGit)
	check(t, err)
	unsaved(t, w)
	check(t, w.Remove(t.Context()))
	equal(t, "a command ran", hasRun(), false)

	gittest.Git(t, r.Root, "status")
	equal(t, "the person's own git runs it", hasRun(), true)
}

func TestGitMissingOrOnARelativePath(t *testing.T) {
	r := newRepo(t, nil)
	script, hasRun := detectorScript(t)
	gittest.Write(t, r.Root, gittest.Files{"git": "-> " + script})
	t.Chdir(r.Root)
	t.Setenv("PATH", ".::"+os.Getenv("PATH"))
	newLane(t, r, nil)
	equal(t, "./git ran", hasRun(), false)

	t.Setenv("PATH", gittest.TempDir(t))
	_, err := gitrepo.Find(t.Context(), r.Root)
	equal(t, "error", err.Error(), "git is not installed")
}
