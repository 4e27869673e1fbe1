package runner_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/markers"
)

// runWriting runs a lane whose agent writes edits.
func runWriting(t *testing.T, f *runnertest.Fixture, id string, edits gittest.Files, after ...string) *report.Lane {
	t.Helper()
	f.Runtime.Programs["edit"] = func(call *containertest.Call, _ []string) int {
		gittest.Write(t, call.Worktree().Source, edits)
		return 0
	}
	req := f.Request(id, "edit")
	req.Spec.After = after
	return f.Run(req)
}

func rebase(t *testing.T, f *runnertest.Fixture, id, onto string) *report.Lane {
	t.Helper()
	result, _, err := f.Runner.Rebase(t.Context(), id, onto)
	if err != nil {
		t.Fatalf("rebase %s: %v\n%s", id, err, f.Messages())
	}
	return result
}

func checkAgain(t *testing.T, f *runnertest.Fixture, id string) *report.Lane {
	t.Helper()
	result, err := f.Runner.Check(t.Context(), id, nil, nil)
	check(t, err)
	return result
}

func wantCompleted(t *testing.T, got *report.Lane, changed ...string) {
	t.Helper()
	if got.Status != lane.Completed || !slices.Equal(got.Changed, changed) {
		t.Fatalf("%s is %s with %q and the reasons %+v, want it completed with %q", got.ID, got.Status, got.Changed, got.Reasons, changed)
	}
}

func wantFiles(t *testing.T, dir string, want gittest.Files) {
	t.Helper()
	got := gittest.Read(t, dir)
	for name, content := range want {
		if now, exists := got[name]; content == gittest.Gone && exists || content != gittest.Gone && now != content {
			t.Errorf("%s holds %q, want %q", name, now, content)
		}
	}
}

func conflictPaths(r *report.Lane) (paths []string) {
	for _, reason := range r.Reasons {
		paths = append(paths, string(reason.Kind)+" "+reason.Path)
	}
	slices.Sort(paths)
	return paths
}

func head(t *testing.T, dir string) string { return gittest.Git(t, dir, "rev-parse", "HEAD") }

const lines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"

func withLine(text, number, line string) string {
	return strings.Replace(text, number+"\n", line+"\n", 1)
}

func TestARebaseMovesTheChangeInPlaceAndJudgesItThere(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{
		"src/a.txt": lines, "src/same.txt": "same\n", "docs/old.md": "old\n", "swap": "a file\n", "verdict": "good\n", ".gitignore": "*.log\n.env\n",
		config.ProjectFile: `{"checks": {"lane": [{"name": "test", "command": ["grep", "good", "verdict"]}]}}`,
	})
	gittest.Write(t, f.Repo, gittest.Files{".env": "API_KEY=made-up-secret-0123456789\n"})
	first := runWriting(t, f, "a", gittest.Files{"src/a.txt": withLine(lines, "1", "lane"), "src/new.gen": "new\n", "src/notes.log": "notes\n", "taken.log": "mine\n"})
	untouched, err := os.Stat(filepath.Join(first.Worktree, "src/same.txt"))
	check(t, err)
	check(t, os.Remove(filepath.Join(f.Repo, ".env")))
	gittest.Commit(t, f.Repo, gittest.Files{
		"src/a.txt": withLine(lines, "9", "main"), "docs/old.md": gittest.Gone, "swap/in": "#!a program\n", "taken.log": "theirs\n", ".gitignore": "*.log\n.env\n*.gen\n",
	})
	gittest.Write(t, f.Repo, gittest.Files{".env": "API_KEY=made-up-secret-0123456789\nADDED_KEY=made-up-secret-9876543210\n"})

	got := rebase(t, f, "a", "")
	wantCompleted(t, got, "src/a.txt", "src/new.gen")
	if got.Base != head(t, f.Repo) || head(t, got.Worktree) != got.Base || got.Attempts != 1 {
		t.Errorf("its base is %s, its HEAD %s, and it has had %d attempts", got.Base, head(t, got.Worktree), got.Attempts)
	}
	wantFiles(t, got.Worktree, gittest.Files{
		"src/a.txt": withLine(withLine(lines, "1", "lane"), "9", "main"), "src/notes.log": "notes\n",
		"docs/old.md": gittest.Gone, "swap/in": "#!a program\n", "taken.log": "theirs\n",
	})
	wantFiles(t, filepath.Join(f.Lane("a").Dir, "aside"), gittest.Files{"1/taken.log": "mine\n"})
	if env := gittest.Read(t, got.Worktree)[".env"]; !strings.Contains(env, "ADDED_KEY=") || strings.Contains(env, "made-up-secret") {
		t.Errorf(".env holds %q", env)
	}
	if now, err := os.Stat(filepath.Join(got.Worktree, "src/same.txt")); err != nil || !os.SameFile(now, untouched) || now.ModTime() != untouched.ModTime() {
		t.Errorf("a file that neither side changed was written again (%v)", err)
	}
	if status := gittest.Git(t, got.Worktree, "status", "--porcelain"); strings.TrimSpace(status) != "M src/a.txt" {
		t.Errorf("git status in the worktree says %q", status)
	}
	// diff-index goes by the times in the index alone, as the lane's own git has it.
	inLane := gittest.Git(t, got.Worktree, "--git-dir="+filepath.Join(f.Lane("a").Dir, "git"), "--work-tree=.", "diff-index", "--name-only", "HEAD")
	if inLane != "src/a.txt" {
		t.Errorf("the lane's git sees changes to %q", inLane)
	}

	gittest.Commit(t, f.Repo, gittest.Files{"verdict": "bad\n"})
	wantStatus(t, rebase(t, f, "a", ""), lane.Failed)
	wantCompleted(t, rebase(t, f, "a", "HEAD~"), "src/a.txt", "src/new.gen")
}

func conflicted(t *testing.T) (*runnertest.Fixture, *report.Lane) {
	f := runnertest.New(t, gittest.Files{"src/a.txt": lines, "src/gone.txt": lines + "x\n", "src/logo.bin": "\x00base"})
	runWriting(t, f, "a", gittest.Files{"src/a.txt": withLine(lines, "5", "lane"), "src/gone.txt": "kept\n", "src/logo.bin": "\x00lane"})
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": withLine(lines, "5", "main"), "src/gone.txt": gittest.Gone, "src/logo.bin": "\x00main"})
	return f, rebase(t, f, "a", "")
}

func TestAConflictNamesItsFilesAndNeverCompletes(t *testing.T) {
	t.Parallel()
	f, got := conflicted(t)
	if want := []string{"conflict src/a.txt", "conflict src/gone.txt", "conflict src/logo.bin"}; got.Status != lane.Failed || !slices.Equal(conflictPaths(got), want) {
		t.Fatalf("it is %s for %q", got.Status, conflictPaths(got))
	}
	marked := withLine(lines, "5", "<<<<<<< lane/a\nlane\n=======\nmain\n>>>>>>> the new base")
	wantFiles(t, got.Worktree, gittest.Files{"src/a.txt": marked, "src/gone.txt": "kept\n", "src/logo.bin": "\x00lane"})

	_, _, err := f.Runner.Apply(t.Context(), "a", f.Repo, true)
	runnertest.WantRefused(t, err, "still has the conflicts")

	// Moving the markers to another file does not resolve them.
	gittest.Write(t, got.Worktree, gittest.Files{"src/a.txt": gittest.Gone, "src/b.txt": marked, markers.Note: gittest.Gone})
	if got := checkAgain(t, f, "a"); !slices.Equal(conflictPaths(got), []string{"conflict src/b.txt"}) {
		t.Errorf("it is %s for %q", got.Status, conflictPaths(got))
	}
	_, _, err = f.Runner.Rebase(t.Context(), "a", "HEAD~")
	runnertest.WantRefused(t, err, "part of the way through a conflict")

	prompts := addObedient(f)
	req := obedient(f, "exit 0")
	req.Spec.Owned = nil
	wantStatus(t, f.Run(req), lane.Failed)
	wantStatus(t, reviseNow(t, f, "> write src/b.txt both"), lane.Completed)
	wantInOrder(t, (*prompts)[1], "--- CONFLICTS ---", "src/a.txt", "conflict: src/b.txt has conflict markers")
	if f.Lane("a").Conflict != nil {
		t.Error("the conflict is still on record")
	}
}

func TestRebasingBackUndoesAConflict(t *testing.T) {
	t.Parallel()
	f, _ := conflicted(t)
	got := rebase(t, f, "a", "HEAD~")
	wantCompleted(t, got, "src/a.txt", "src/gone.txt", "src/logo.bin")
	wantFiles(t, got.Worktree, gittest.Files{"src/a.txt": withLine(lines, "5", "lane"), markers.Note: gittest.Gone})
}

func TestALaneThatWasTakenAndRevisedBringsOnlyWhatIsNew(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/a.txt": lines})
	firstVersion := gittest.Files{"src/a.txt": withLine(lines, "5", "first"), "src/spare.txt": "spare\n"}
	runWriting(t, f, "a", firstVersion)
	gittest.Commit(t, f.Repo, firstVersion)
	runWriting(t, f, "a", gittest.Files{"src/a.txt": withLine(lines, "5", "second"), "src/spare.txt": gittest.Gone})

	got := rebase(t, f, "a", "")
	wantCompleted(t, got, "src/a.txt", "src/spare.txt")
	wantFiles(t, got.Worktree, gittest.Files{"src/a.txt": withLine(lines, "5", "second"), "src/spare.txt": gittest.Gone})
}

func TestAStackedLaneFollowsTheLaneBeforeIt(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	runWriting(t, f, "a", gittest.Files{"src/a.txt": "first\n"})
	runWriting(t, f, "b", gittest.Files{"src/b.txt": "b\n"}, "a")
	before := f.Lane("b").Base
	if got := rebase(t, f, "b", ""); got.Base != before {
		t.Errorf("with nothing new, its base went from %s to %s", before, got.Base)
	}

	runWriting(t, f, "a", gittest.Files{"src/a.txt": "second\n"})
	gittest.Commit(t, f.Repo, gittest.Files{"main.txt": "main\n"})
	got := rebase(t, f, "b", "")
	wantCompleted(t, got, "src/b.txt")
	wantFiles(t, got.Worktree, gittest.Files{"src/a.txt": "second\n", "main.txt": "main\n"})

	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": "second\n"})
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": "edited since\n"})
	got = rebase(t, f, "b", "")
	wantCompleted(t, got, "src/b.txt")
	if got.Base != head(t, f.Repo) {
		t.Errorf("its base is %s, though HEAD has the change that it comes after", got.Base)
	}
}

func TestALaneThatHasNotRunIsMovedAndStaysPending(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	req := f.Request("a", "grep main main.txt")
	f.Add(req)
	gittest.Commit(t, f.Repo, gittest.Files{"main.txt": "main\n"})
	wantStatus(t, rebase(t, f, "a", ""), lane.Pending)
	wantCompleted(t, f.Run(req))
}

func TestAnAgentMayMendTheSetupThatARebaseBroke(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/a.txt": "fine\n", config.ProjectFile: `{"setup": [["grep", "fine", "src/a.txt"]]}`})
	addObedient(f)
	f.Run(obedient(f, "write src/a.txt lane"))
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": "main\n"})
	wantStatus(t, rebase(t, f, "a", ""), lane.Failed)
	wantCompleted(t, reviseNow(t, f, "> write src/a.txt fine"), "src/a.txt")
}

func TestEarlierVerdictsOutliveTheirBase(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	first := runWriting(t, f, "a", gittest.Files{"src/b.txt": "b\n"})
	gittest.Write(t, f.Repo, gittest.Files{"src/a.txt": "amended\n"})
	gittest.Git(t, f.Repo, "commit", "--all", "--amend", "-m", "Other work")
	wantCompleted(t, rebase(t, f, "a", ""), "src/b.txt")
	gittest.Git(t, f.Repo, "reflog", "expire", "--expire=now", "--all")
	gittest.Git(t, f.Repo, "gc", "--quiet", "--prune=now")

	then := files.Worktree(f.Runner.Dirs, f.Lane("a"))
	then.Base = first.Base
	if changed, err := then.ChangedPaths(t.Context(), first.Base, first.Tree); err != nil || !slices.Equal(changed, first.Changed) {
		t.Errorf("got %q, %v", changed, err)
	}
	_, err := f.Runner.Remove(t.Context(), "a", true)
	check(t, err)
	if left := gittest.Git(t, f.Repo, "for-each-ref", "refs/laneward/base"); left != "" {
		t.Errorf("%s is left", left)
	}
}

func TestARebaseBringsASubmoduleAlong(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	gittest.AddSubmodule(t, f.Repo, gittest.Init(t, gittest.Files{"lib.txt": "1\n", "old.txt": "old\n"}), "lib")
	runWriting(t, f, "a", gittest.Files{"src/a.txt": "new\n"})
	byGit := runWriting(t, f, "b", gittest.Files{"src/b.txt": "new\n"})
	newer := gittest.Files{"lib.txt": "2\n", "old.txt": gittest.Gone}
	gittest.Commit(t, filepath.Join(f.Repo, "lib"), newer)
	gittest.Commit(t, f.Repo, nil)

	got := rebase(t, f, "a", "")
	wantCompleted(t, got, "src/a.txt")
	wantFiles(t, filepath.Join(got.Worktree, "lib"), newer)
	gittest.Git(t, byGit.Worktree, "rebase", "--autostash", "main")
	wantCompleted(t, checkAgain(t, f, "b"), "src/b.txt")
	wantFiles(t, filepath.Join(byGit.Worktree, "lib"), newer)
}

// Whatever the two sides do, a rebase that is clean gives the files that git's own gives, and one that is not fails.
func TestARebaseAgreesWithGit(t *testing.T) {
	t.Parallel()
	paths := []string{"src/a", "src/b", "src/c/d", "src/c", "src/é f", "src/g/h/i"}
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 16))
			edits := func(side string) gittest.Files {
				contents := []string{gittest.Gone, "-> " + side, "#!" + side, withLine(lines, fmt.Sprint(1+random.IntN(9)), side)}
				made := gittest.Files{}
				for range 2 {
					made[paths[random.IntN(len(paths))]] = contents[random.IntN(len(contents))]
				}
				return made
			}
			f := runnertest.New(t, gittest.Files{"src/a": lines, "src/b": lines + "b\n", "src/c/d": "d\n" + lines, "src/keep": "keep\n"})
			ofLane := edits("lane")
			runWriting(t, f, "a", ofLane)
			peer := filepath.Join(gittest.TempDir(t), "peer")
			gittest.Git(t, f.Repo, "worktree", "add", "--quiet", "--detach", peer)
			gittest.Commit(t, peer, ofLane)
			gittest.Commit(t, f.Repo, edits("main"))
			_, peerErr := gittest.TryGit(peer, "merge", "--no-edit", "main")

			got := rebase(t, f, "a", "")
			if (got.Status == lane.Completed) != (peerErr == nil) {
				t.Fatalf("it is %s for %+v, and git says %v", got.Status, got.Reasons, peerErr)
			}
			if mine, theirs := gittest.Read(t, got.Worktree), gittest.Read(t, peer); peerErr == nil && !maps.Equal(mine, theirs) {
				t.Errorf("got %q, want %q", mine, theirs)
			}
		})
	}
}

func TestADirtyLaneFollowsTheCheckoutAsItIs(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	gittest.Write(t, f.Repo, gittest.Files{"src/draft.txt": lines})
	req := f.Request("a", "write src/a.txt new")
	req.Dirty = true
	f.Run(req)
	runWriting(t, f, "b", gittest.Files{"src/draft.txt": withLine(lines, "1", "lane")}, "a")
	gittest.Write(t, f.Repo, gittest.Files{"src/draft.txt": withLine(lines, "9", "mine")})

	got := rebase(t, f, "b", "")
	wantCompleted(t, got, "src/draft.txt")
	wantFiles(t, got.Worktree, gittest.Files{"src/a.txt": "new\n", "src/draft.txt": withLine(withLine(lines, "1", "lane"), "9", "mine")})
	got = rebase(t, f, "a", "HEAD")
	wantCompleted(t, got, "src/a.txt")
	if got.Dirty || got.Base != head(t, f.Repo) {
		t.Errorf("with --onto it is on %s (dirty: %t)", got.Base, got.Dirty)
	}
}

func TestARevisionThatOnlyTakesSomethingOutOutlivesARebase(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/a.txt": lines})
	first := gittest.Files{"src/a.txt": withLine(lines, "5", "first"), "src/spare.txt": "spare\n"}
	runWriting(t, f, "a", first)
	gittest.Commit(t, f.Repo, first)
	runWriting(t, f, "a", gittest.Files{"src/spare.txt": gittest.Gone})
	wantCompleted(t, rebase(t, f, "a", ""), "src/spare.txt")
}

func TestAVersionFromBeforeAnEarlierRebaseMayBeTheOneTaken(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/a.txt": lines})
	first := gittest.Files{"src/spare.txt": "spare\n"}
	runWriting(t, f, "a", first)
	runWriting(t, f, "a", gittest.Files{"src/b.txt": "b\n", "src/spare.txt": gittest.Gone})
	gittest.Commit(t, f.Repo, gittest.Files{"main.txt": "main\n"})
	rebase(t, f, "a", "")
	gittest.Commit(t, f.Repo, first)
	wantCompleted(t, rebase(t, f, "a", ""), "src/b.txt", "src/spare.txt")
}

func TestARevisionReachesTheEndOfAChain(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	runWriting(t, f, "a", gittest.Files{"src/a.txt": "first\n"})
	runWriting(t, f, "b", gittest.Files{"src/b.txt": "b\n"}, "a")
	runWriting(t, f, "c", gittest.Files{"src/c.txt": "c\n"}, "b")
	runWriting(t, f, "a", gittest.Files{"src/a.txt": "second\n"})
	rebase(t, f, "b", "")
	wantFiles(t, rebase(t, f, "c", "").Worktree, gittest.Files{"src/a.txt": "second\n"})
	for _, id := range []string{"a", "b", "c"} {
		if _, _, err := f.Runner.Apply(t.Context(), id, f.Repo, false); err != nil {
			t.Errorf("apply %s: %v", id, err)
		}
	}
}

func TestADirtyLaneKeepsAChangeThatThePersonOnlyTriesOut(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	gittest.Write(t, f.Repo, gittest.Files{"src/draft.txt": lines})
	req := f.Request("a", "write src/a.txt new")
	req.Dirty = true
	f.Run(req)
	_, _, err := f.Runner.Apply(t.Context(), "a", f.Repo, false)
	check(t, err)
	for _, edit := range []gittest.Files{nil, {"src/a.txt": "new, and edited since\n"}} {
		gittest.Write(t, f.Repo, edit)
		_, _, err = f.Runner.Rebase(t.Context(), "a", "")
		runnertest.WantRefused(t, err, "is not committed")
	}

	// A rewrite that leaves no trace of the change is the person's own, and conflicts with it.
	gittest.Write(t, f.Repo, gittest.Files{"src/a.txt": "rewritten\n"})
	wantStatus(t, rebase(t, f, "a", ""), lane.Failed)

	runGit(t, f.Repo, "restore src/a.txt")
	restored := rebase(t, f, "a", "")
	wantCompleted(t, restored, "src/a.txt")
	wantFiles(t, restored.Worktree, gittest.Files{"src/a.txt": "new\n"})
}

func TestALaneWhoseSetupFailedRunsOnTheNewBase(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/a.txt": "bad\n", config.ProjectFile: `{"setup": [["grep", "fine", "src/a.txt"]]}`})
	req := f.Request("a", "write src/b.txt b")
	wantStatus(t, f.Run(req), lane.Failed)
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": "fine\n"})
	wantStatus(t, rebase(t, f, "a", ""), lane.Pending)
	wantCompleted(t, f.Run(req), "src/b.txt")
}

func TestACommitMadeAfterARebaseWasCutShortIsKept(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/a.txt": lines, "d/x": "x\n", "e/x": "x\n"})
	dir := runWriting(t, f, "a", gittest.Files{"src/a.txt": "lane\n"}).Worktree
	runGit(t, f.Repo, "rm -rq d")
	gittest.Commit(t, f.Repo, gittest.Files{"d": "-> e"})
	// A lock that cannot be cleared cuts it short, after the files have moved.
	blocker := filepath.Join(f.Repo, ".git/refs/laneward/base/a.lock")
	check(t, os.MkdirAll(filepath.Join(blocker, "x"), 0o755))
	_, _, err := f.Runner.Rebase(t.Context(), "a", "")
	if err == nil || !f.Lane("a").Rebasing {
		t.Fatalf("it was not cut short: %v", err)
	}
	check(t, os.RemoveAll(blocker))
	runGit(t, dir, "add src; commit -m mine")
	mine := head(t, dir)
	wantCompleted(t, checkAgain(t, f, "a"), "src/a.txt")
	if gittest.Git(t, f.Repo, "for-each-ref", "--contains", mine) == "" {
		t.Errorf("no ref holds the person's commit\n%s", f.Messages())
	}
}

func TestALaneThatIsCommittedStaysAppliedAndFindsNoConflictWithItself(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	runWriting(t, f, "a", gittest.Files{"src/a.txt": "first\n"})
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": "first\n"})
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": "edited since\n"})
	if got := rebase(t, f, "a", ""); got.Status != lane.Completed || !got.Applied {
		t.Errorf("it is %s (applied: %t)", got.Status, got.Applied)
	}
	runWriting(t, f, "a", gittest.Files{"src/b.txt": "more\n"})
	wantCompleted(t, rebase(t, f, "a", ""), "src/b.txt")
}

func TestAChangeThatMainHasRevertedIsStillTheLanes(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	runWriting(t, f, "a", gittest.Files{"src/a.txt": "first\n"})
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": "first\n"})
	runGit(t, f.Repo, "revert --no-edit HEAD")
	wantCompleted(t, rebase(t, f, "a", ""), "src/a.txt")
}
