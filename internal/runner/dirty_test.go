package runner_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// dirtyRequest is Fixture.Request with --dirty.
func dirtyRequest(f *runnertest.Fixture, id string, script ...string) runner.Request {
	req := f.Request(id, script...)
	req.Dirty = true
	return req
}

// wantFilesIn expects that dir has those files, and none where the content is gittest.Gone.
func wantFilesIn(t *testing.T, dir string, want gittest.Files) {
	t.Helper()
	got := gittest.Read(t, dir)
	for name, content := range want {
		if found, exists := got[name]; exists && found != content || !exists && content != gittest.Gone {
			t.Errorf("%s holds %q, want %q", name, found, content)
		}
	}
}

func TestNoUncommittedSecretEntersADirtyLaneOrTheRepository(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{
		".env": "PORT=3000\n", "web/.env": "PORT=3000\n", ".env.example": "A=\n", "api/.env.example": "A=\n", ".npmrc": "fund=false\n",
		"src/a.txt": "old\n", "src/settings.txt": "dev-secret-for-everyone\n",
	})
	gittest.AddSubmodule(t, f.Repo, gittest.Init(t, gittest.Files{".env": "PORT=1\n"}), "lib")
	check(t, f.Runner.Vault().Set("STORED", "hush-stored"))
	secret := gittest.Files{
		".env": "PORT=3000\nAPI_KEY=hush-tracked\n", ".env.local": "# hush\nTOKEN=hush-untracked\nSESSION_SECRET=dev-secret-for-everyone\n",
		"staged/.env": "TOKEN=hush-staged\n", "intended/.env": "TOKEN=hush-intended\n", "lib/.env": "TOKEN=hush-lib\n", "lib/.env.local": "TOKEN=hush-lib-new\n",
		".npmrc": "//registry.example.test/:_authToken=hush\n", "deploy.pem": "hush", "prod.env": "A=hush\n", "api/.env.example": "A=hush0a1b2c3d4e5f6\n",
		"src/a.txt": "hush-untracked\n", "src/stored.txt": "hush-stored\n", "src/lib.txt": "hush-lib-new\n", "src/key.txt": "sk_live_" + strings.Repeat("hush", 5),
	}
	harmless := gittest.Files{"web/.env": "PORT=4000\n", ".env.example": "A=\nAPI_KEY=your-key-here\n", "src/test.txt": "dev-secret-for-everyone\n"}
	gittest.Write(t, f.Repo, secret)
	gittest.Write(t, f.Repo, harmless)
	gittest.Git(t, f.Repo, "add", "staged")
	gittest.Git(t, f.Repo, "add", "--intent-to-add", "intended")

	added := f.Add(dirtyRequest(f, "a", "exit 0"))
	want := gittest.Files{
		".env": "PORT=3000\nAPI_KEY=laneward-masked-API_KEY\n", ".npmrc": "fund=false\n", "src/a.txt": "old\n", "deploy.pem": gittest.Gone,
	}
	given, err := files.Worktree(f.Runner.Dirs, f.Lane("a")).Given()
	check(t, err)
	for _, name := range []string{"staged/.env", "intended/.env", "lib/.env", "lib/.env.local"} {
		if got := string(given[name].Data); got != "TOKEN=laneward-masked-TOKEN\n" {
			t.Errorf("the lane's %s holds %q", name, got)
		}
	}
	maps.Copy(want, harmless)
	wantFilesIn(t, added.Worktree, want)
	for name, content := range gittest.Read(t, f.Runner.Dirs.Lanes()) {
		if strings.Contains(content, "hush") {
			t.Errorf("%s holds a secret", name)
		}
	}
	objects := gittest.Git(t, f.Repo, "cat-file", "--batch", "--batch-all-objects")
	if count := strings.Count(objects, "hush"); count != 1 {
		t.Errorf("the repository has %d secrets, want only the one that the person staged", count)
	}
	if base := gittest.Git(t, f.Repo, "show", added.Base); strings.Contains(base+f.Messages(), "hush") {
		t.Errorf("the base or a message has a secret:\n%s\n%s", base, f.Messages())
	}
	for _, words := range []string{".npmrc (named like", "src/a.txt (the value of your TOKEN)", "src/key.txt (a Stripe key)", "api/.env.example (a secret in A)", "inside the submodule lib"} {
		f.WantMessage(words)
	}
}

func TestDirtyOnACleanCheckoutIsAnOrdinaryLane(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	if added := f.Add(dirtyRequest(f, "a", "exit 0")); added.Dirty || added.Base != gittest.Git(t, f.Repo, "rev-parse", "HEAD") {
		t.Errorf("got %+v, want a lane on HEAD", added)
	}
}

func TestDirtyIsRefused(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	gittest.Write(t, f.Repo, gittest.Files{"src/draft.txt": "1\n"})
	req := dirtyRequest(f, "a", "exit 0")
	withBase := req
	withBase.Base = "HEAD"
	_, err := tryRun(t, f, withBase)
	runnertest.WantRefused(t, err, "--dirty cannot go with --base")
	wantNoTrace(t, f, "a")

	f.Add(req)
	wantStatus(t, f.Run(req), lane.Completed) // the same command line serves again
	gittest.Write(t, f.Repo, gittest.Files{"src/draft.txt": "2\n"})
	_, err = tryRun(t, f, req)
	runnertest.WantRefused(t, err, "lane a exists, and does not start from")

	gittest.Git(t, f.Repo, "switch", "--quiet", "--orphan", "unborn")
	_, err = tryRun(t, f, dirtyRequest(f, "b", "exit 0"))
	runnertest.WantRefused(t, err, "has no commit yet")
}

func TestOnlyADirtyLanesOwnChangeIsJudgedAndApplied(t *testing.T) {
	t.Parallel()
	for name, meanwhile := range map[string]func(repo string){
		"untouched": func(string) {},
		"committed": func(repo string) { gittest.Commit(t, repo, nil) },
	} {
		f := runnertest.New(t, gittest.Files{"src/a.txt": "old\n", "unowned": "old\n", "deleted": "old\n"})
		gittest.Write(t, f.Repo, gittest.Files{"src/draft.txt": "1\n2\n3\n4\n", "src/scratch.txt": "1\n", "unowned": "mine\n", "deleted": gittest.Gone})
		added := f.Add(dirtyRequest(f, "a", "grep mine unowned"))
		gittest.Write(t, added.Worktree, gittest.Files{"src/draft.txt": "lane\n2\n3\n4\n", "src/scratch.txt": gittest.Gone})
		wantStatus(t, f.Run(f.Request("a", "grep mine unowned")), lane.Completed)
		if changed := strings.Join(f.Lane("a").Verdict.Changed, " "); changed != "src/draft.txt src/scratch.txt" || !added.Dirty {
			t.Errorf("%s: the change is %s, and dirty is %v", name, changed, added.Dirty)
		}

		meanwhile(f.Repo)
		gittest.Write(t, f.Repo, gittest.Files{"src/draft.txt": "1\n2\n3\nmine\n", "unowned": "later\n"})
		_, _, err := f.Runner.Apply(t.Context(), "a", f.Repo, false)
		check(t, err)
		wantFilesIn(t, f.Repo, gittest.Files{"src/draft.txt": "lane\n2\n3\nmine\n", "src/scratch.txt": gittest.Gone, "unowned": "later\n", "deleted": gittest.Gone})
		kept, err := f.Runner.Remove(t.Context(), "a", false)
		check(t, err)
		if got := gittest.Git(t, f.Repo, "show", kept.Ref+"^:src/scratch.txt"); got != "1" {
			t.Errorf("%s: the kept ref has %q of the file that the lane deleted", name, got)
		}
	}
}

func TestLanesAfterADirtyOne(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	gittest.Write(t, f.Repo, gittest.Files{"src/draft.txt": "first\n", "src/scratch.txt": "1\n"})
	f.Run(dirtyRequest(f, "a", "write src/a.txt new"))
	after := func(req runner.Request) string {
		req.Spec.After = []string{"a"}
		result := f.Run(req)
		wantStatus(t, result, lane.Completed)
		return result.Worktree
	}
	wantFilesIn(t, after(f.Request("plain", "write src/draft.txt edited")), gittest.Files{"src/a.txt": "new\n", "src/scratch.txt": "1\n"})
	wantFilesIn(t, after(dirtyRequest(f, "same", "exit 0")), gittest.Files{"src/a.txt": "new\n", "src/draft.txt": "first\n"})
	for _, id := range []string{"a", "plain"} {
		_, _, err := f.Runner.Apply(t.Context(), id, f.Repo, false)
		check(t, err)
	}
	wantFilesIn(t, f.Repo, gittest.Files{"src/a.txt": "new\n", "src/draft.txt": "edited\n"})

	// Once the person has gone on, the work that lane a started from does not come back.
	later := gittest.Files{"src/a.txt": "new\n", "src/draft.txt": "second\n", "src/scratch.txt": gittest.Gone}
	gittest.Write(t, f.Repo, gittest.Files{"src/a.txt": "old\n", "src/draft.txt": "edited\n", "src/scratch.txt": gittest.Gone})
	wantFilesIn(t, after(dirtyRequest(f, "tidied", "exit 0")), gittest.Files{"src/a.txt": "new\n", "src/scratch.txt": gittest.Gone})
	gittest.Commit(t, f.Repo, gittest.Files{"src/draft.txt": "second\n"})
	wantFilesIn(t, after(f.Request("committed", "exit 0")), later)
}

func TestUncommittedWorkOutlastsARebaseAndARemoval(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	for id, script := range map[string]string{"changed": "write src/a.txt new", "unchanged": "exit 0"} {
		gittest.Write(t, f.Repo, gittest.Files{"src/draft.txt": "the only copy for " + id})
		base := f.Run(dirtyRequest(f, id, script)).Base
		gittest.Git(t, f.Repo, "clean", "--force")
		rebased, _, err := f.Runner.Rebase(t.Context(), id, "")
		check(t, err)
		wantFilesIn(t, rebased.Worktree, gittest.Files{"src/draft.txt": gittest.Gone})

		kept, err := f.Runner.Remove(t.Context(), id, true)
		check(t, err)
		if kept == nil || !strings.Contains(gittest.Git(t, f.Repo, "rev-list", kept.Ref), base) {
			t.Errorf("%s: %+v does not hold the former base", id, kept)
		}
	}
}
