package removal_test

import (
	"os"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane/drafts"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unchecked is a repository with no checks.
var unchecked = gittest.Files{"src/a.txt": "old\n"}

func TestAnAppliedLaneIsRemovedWithItsFilesAndLogs(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "write src/a.txt new"))
	l := f.Lane("a")
	_, _, err := f.Runner.Apply(t.Context(), "a", f.Repo, false)
	check(t, err)
	gittest.Commit(t, f.Repo, nil)

	_, err = f.Runner.Remove(t.Context(), "a", false)
	check(t, err)
	if left := gittest.Read(t, l.LogDir); len(left) != 0 || fileio.Exists(l.Dir) {
		t.Errorf("its directory or the logs %v are left", left)
	}
	if branches := gittest.Git(t, f.Repo, "branch", "--list", "lane/*"); branches != "" {
		t.Errorf("%s is left", branches)
	}
}

func TestALaneThatAnotherIsToStartFromStays(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("first", "exit 0"))
	second := f.Request("second", "exit 0")
	second.Spec.After = []string{"first"}
	f.Add(second)

	_, err := f.Runner.Remove(t.Context(), "first", false)
	runnertest.WantRefused(t, err, "lane second comes after first, and has not started")
	for _, id := range []string{"second", "first"} {
		if kept, err := f.Runner.Remove(t.Context(), id, false); kept != nil || err != nil {
			t.Errorf("%s: got %+v, %v", id, kept, err)
		}
	}
}

func TestUnsentDraftsGoOnlyByForce(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "write src/a.txt new"))
	dir := f.Lane("a").Dir
	check(t, drafts.Save(dir, drafts.Values{"note": []byte(`"Shorter"`), "comment-1": []byte(`{"text": "Why?"}`)}))
	const unsent = "have not sent: 1 comment, a revision"

	// One refusal names all that force would override.
	next := f.Request("next", "exit 0")
	next.Spec.After = []string{"a"}
	f.Add(next)
	_, err := f.Runner.Remove(t.Context(), "a", false)
	for _, why := range []string{"lane next comes after a", "would lose work", unsent} {
		runnertest.WantRefused(t, err, why)
	}
	_, err = f.Runner.Remove(t.Context(), "next", false)
	check(t, err)

	_, _, err = f.Runner.Apply(t.Context(), "a", f.Repo, false)
	check(t, err)
	_, err = f.Runner.Remove(t.Context(), "a", false)
	runnertest.WantRefused(t, err, unsent)
	_, err = f.Runner.RemoveApplied(t.Context(), "a")
	runnertest.WantRefused(t, err, unsent)

	kept, err := f.Runner.Remove(t.Context(), "a", true)
	check(t, err)
	if kept.Ref == "" || !slices.Equal(kept.Drafts, []string{"1 comment", "a revision"}) || fileio.Exists(dir) {
		t.Errorf("got %+v", kept)
	}
}

// The tab may be closed after it has sent a draft, and before it has deleted the hub's copy.
func TestDraftsThatHaveArrivedKeepNoLane(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Runtime.Programs["ask"] = func(call *containertest.Call, _ []string) int { return call.Run("echo", "APPROVAL REQUIRED: may I?") }
	approval := f.Run(f.Request("a", "ask")).ApprovalID
	_, err := f.Runner.Decide(t.Context(), approval, true, "Blue", "hub")
	check(t, err)
	_, err = f.Runner.Revise(t.Context(), "a", "Shorter", "hub")
	check(t, err)
	check(t, drafts.Save(f.Lane("a").Dir, drafts.Values{
		"answer-" + approval: []byte(`{"text": "Blue"}`),
		"note":               []byte(`"Shorter"`),
		"sent":               []byte(`{"text": "Shorter", "revisions": 0, "note": "Shorter", "comments": {}}`),
	}))

	kept, err := f.Runner.Remove(t.Context(), "a", false)
	check(t, err)
	if kept != nil {
		t.Errorf("got %+v", kept)
	}
}

func TestDamagedDraftsGoOnlyByForce(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("a", "exit 0"))
	check(t, os.WriteFile(drafts.Path(f.Lane("a").Dir), []byte(`{"note": "Shor`), 0o600))

	_, err := f.Runner.Remove(t.Context(), "a", false)
	runnertest.WantRefused(t, err, "cannot tell whether lane a has unsent drafts")
	_, err = f.Runner.Remove(t.Context(), "a", true)
	check(t, err)
}

func TestKeptWorkHasIgnoredFilesButNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "made-up-0123456789"
	f := runnertest.New(t, gittest.Files{"src/a.txt": "old\n", ".gitignore": "*.local\n"})
	check(t, f.Runner.Vault().Set("API_KEY", secret))
	added := f.Add(f.Request("a", "exit 0"))
	gittest.Write(t, added.Worktree, gittest.Files{"src/a.txt": "new\n", "notes.local": "ideas\n", "key.local": secret})

	kept, err := f.Runner.Remove(t.Context(), "a", true)
	check(t, err)
	if !slices.Equal(kept.Ignored, []string{"notes.local"}) || !slices.Equal(kept.Secret, []string{"key.local"}) {
		t.Errorf("got %+v", kept)
	}
	if got := gittest.Git(t, f.Repo, "diff", "--name-only", "HEAD", kept.Ref); got != "notes.local\nsrc/a.txt" {
		t.Errorf("%s changes %q", kept.Ref, got)
	}
}

func TestSalvageNeedsNoStoreAndReplacesNoFile(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	gittest.Write(t, f.Add(f.Request("a", "exit 0")).Worktree, gittest.Files{"src/a.txt": "new\n"})
	check(t, os.Remove(f.Runner.Dirs.Database()))
	to := t.TempDir()

	saved, err := removal.Salvage(t.Context(), f.Runner.Dirs, to)
	if err != nil || len(saved) != 1 || saved[0].Error != "" {
		t.Fatalf("got %+v, %v", saved, err)
	}
	gittest.Git(t, f.Repo, "apply", saved[0].Patch)
	if got := gittest.Read(t, f.Repo)["src/a.txt"]; got != "new\n" {
		t.Errorf("the patch gives %q", got)
	}

	gittest.Write(t, to, gittest.Files{"a.patch": "mine\n"})
	_, err = removal.Salvage(t.Context(), f.Runner.Dirs, to)
	if got := gittest.Read(t, to)["a.patch"]; err != nil || got != "mine\n" {
		t.Errorf("a second salvage left %q, with the error %v", got, err)
	}
}

func TestMakeRoomDeletesNothingWhileThereIsRoom(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "write src/a.txt new"))
	l := f.Lane("a")
	before := gittest.Read(t, l.Dir)
	kept := removal.MakeRoom(t.Context(), f.Runner.Dirs, []string{"a"}, f.Runner.Progress)
	if after := gittest.Read(t, l.Dir); kept != nil || len(after) != len(before) || !fileio.Exists(logs.Of(l).Output()) {
		t.Errorf("kept %v, and left %d of %d files", kept, len(after), len(before))
	}
}
