package runner_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// behindMain gives a completed lane, a, and a main that has since changed files which a does not own.
func behindMain(t *testing.T, onMain gittest.Files) (f *runnertest.Fixture, worktree string) {
	f = runnertest.New(t, gittest.Files{"src/a.txt": lines, "docs/x.md": "old\n"})
	worktree = runWriting(t, f, "a", gittest.Files{"src/a.txt": withLine(lines, "1", "lane")}).Worktree
	gittest.Write(t, f.Repo, onMain)
	gittest.Commit(t, f.Repo, gittest.Files{"docs/x.md": "new\n", "docs/y.md": "new\n"})
	return f, worktree
}

func runGit(t *testing.T, dir string, commands string) {
	t.Helper()
	for command := range strings.SplitSeq(commands, ";") {
		gittest.Git(t, dir, strings.Fields(command)...)
	}
}

func TestWhatThePersonsGitBringsInIsNotTheLanesChange(t *testing.T) {
	t.Parallel()
	for _, commands := range []string{
		"rebase --autostash main",
		"commit -am work; rebase main",
		"commit -am work; merge --no-edit main",
		"commit -am work; rebase main; branch backup; pack-refs --all",
		"stash; merge --ff-only main; stash pop",
	} {
		t.Run(commands, func(t *testing.T) {
			t.Parallel()
			f, worktree := behindMain(t, nil)
			runGit(t, worktree, commands)
			shown, err := f.Runner.Reports.Show(t.Context(), "a")
			check(t, err)
			if shown.Status != lane.Pending || shown.Base != head(t, f.Repo) {
				t.Errorf("it is %s on %s", shown.Status, shown.Base)
			}
			tip := head(t, worktree)
			wantCompleted(t, checkAgain(t, f, "a"), "src/a.txt")
			if head(t, worktree) != tip {
				t.Error("the person's branch was moved")
			}
		})
	}
}

func TestOtherUsesOfGitLeaveTheBaseAlone(t *testing.T) {
	t.Parallel()
	for name, use := range map[string]func(t *testing.T, repo, worktree string){
		"a commit":               func(t *testing.T, _, worktree string) { runGit(t, worktree, "commit -am work") },
		"a reset, with no files": func(t *testing.T, _, worktree string) { runGit(t, worktree, "reset main") },
		"a merge into main": func(t *testing.T, repo, worktree string) {
			runGit(t, worktree, "commit -am work")
			runGit(t, repo, "merge --no-edit lane/a")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, worktree := behindMain(t, nil)
			before := f.Lane("a").Base
			use(t, f.Repo, worktree)
			shown, err := f.Runner.Reports.Show(t.Context(), "a")
			check(t, err)
			if shown.Status != lane.Completed || shown.Stale || shown.Base != before {
				t.Errorf("it is %s (stale: %t) on %s", shown.Status, shown.Stale, shown.Base)
			}
		})
	}
}

func TestARebaseByGitIsNotJudgedHalfWayOrWithMarkers(t *testing.T) {
	t.Parallel()
	f, worktree := behindMain(t, gittest.Files{"src/a.txt": withLine(lines, "1", "main")})
	runGit(t, worktree, "commit -am work")
	if _, err := gittest.TryGit(worktree, "rebase", "main"); err == nil {
		t.Fatal("git found no conflict")
	}
	_, err := f.Runner.Check(t.Context(), "a", nil, nil)
	runnertest.WantRefused(t, err, "git rebase --continue")
	runnertest.WantRefused(t, f.Runner.QueueCheck(t.Context(), "a", nil, nil), "git rebase --continue")

	runGit(t, worktree, "add --all; -c core.editor=true rebase --continue")
	if got := checkAgain(t, f, "a"); !slices.Equal(conflictPaths(got), []string{"conflict src/a.txt"}) {
		t.Fatalf("it is %s for %q", got.Status, conflictPaths(got))
	}
	gittest.Write(t, worktree, gittest.Files{"src/a.txt": "both\n"})
	wantCompleted(t, checkAgain(t, f, "a"), "src/a.txt")
}

func TestARebaseDropsNoCommitOfThePersons(t *testing.T) {
	t.Parallel()
	f, worktree := behindMain(t, nil)
	runGit(t, worktree, "commit -am work")
	_, _, err := f.Runner.Rebase(t.Context(), "a", "")
	runnertest.WantRefused(t, err, "rebase --autostash")

	runGit(t, f.Repo, "merge --no-edit lane/a")
	wantCompleted(t, rebase(t, f, "a", "HEAD"))
}

func TestAStackedLaneThatGitMovesKeepsItsOwnChange(t *testing.T) {
	t.Parallel()
	for _, commands := range []string{"rebase --autostash main", "merge --no-edit main"} {
		f, _ := behindMain(t, nil)
		runGit(t, f.Repo, "switch --detach HEAD~")
		b := runWriting(t, f, "b", gittest.Files{"src/b.txt": "b\n"}, "a")
		runGit(t, b.Worktree, commands)
		wantCompleted(t, checkAgain(t, f, "b"), "src/b.txt")
		look(t, f, "b")
		if l := f.Lane("b"); l.Status != lane.Completed {
			t.Errorf("after %q, a look has made it %s", commands, l.Status)
		}
	}
}

// look reads a lane, as ls and the hub do.
func look(t *testing.T, f *runnertest.Fixture, id string) {
	t.Helper()
	_, err := f.Runner.Reports.Show(t.Context(), id)
	check(t, err)
}

func TestAStashThatConflictsAfterTheRebaseWasSeenFailsTheLane(t *testing.T) {
	t.Parallel()
	f, worktree := behindMain(t, gittest.Files{"src/a.txt": withLine(lines, "1", "main")})
	runGit(t, worktree, "stash; rebase main")
	look(t, f, "a")
	_, _ = gittest.TryGit(worktree, "stash", "pop")
	if got := checkAgain(t, f, "a"); got.Status == lane.Completed {
		t.Errorf("completed with %q", gittest.Read(t, worktree)["src/a.txt"])
	}
}

func TestAPullOfTheLanesOwnBranchIsNoRebase(t *testing.T) {
	t.Parallel()
	f, worktree := behindMain(t, nil)
	runGit(t, worktree, "commit -am work")
	peer := filepath.Join(gittest.TempDir(t), "peer")
	gittest.Git(t, f.Repo, "clone", "--quiet", "--branch=lane/a", f.Repo, peer)
	gittest.Commit(t, peer, gittest.Files{"src/typo.txt": "a reviewer's fix\n"})
	gittest.Git(t, f.Repo, "remote", "add", "origin", peer)
	runGit(t, worktree, "pull --ff-only origin lane/a")
	wantCompleted(t, checkAgain(t, f, "a"), "src/a.txt", "src/typo.txt")
}

func TestAResetDoesNotMakeTheLaneRevertMain(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/a.txt": lines})
	worktree := runWriting(t, f, "a", gittest.Files{"src/a.txt": withLine(lines, "1", "lane")}).Worktree
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": withLine(lines, "9", "main")})
	runGit(t, worktree, "reset --soft main")
	checkAgain(t, f, "a")
	_, _, err := f.Runner.Apply(t.Context(), "a", f.Repo, false)
	check(t, err)
	wantFiles(t, f.Repo, gittest.Files{"src/a.txt": withLine(withLine(lines, "1", "lane"), "9", "main")})
}

func TestTheBaseFollowsAResetOnceTheFilesHave(t *testing.T) {
	t.Parallel()
	f, worktree := behindMain(t, nil)
	runGit(t, worktree, "reset main")
	look(t, f, "a")
	runGit(t, worktree, "restore docs")
	wantCompleted(t, checkAgain(t, f, "a"), "src/a.txt")
}

func TestARebaseByGitOnAnotherBranchIsFollowed(t *testing.T) {
	t.Parallel()
	f, worktree := behindMain(t, nil)
	runGit(t, worktree, "switch -c mine; commit -am work; rebase main")
	wantCompleted(t, checkAgain(t, f, "a"), "src/a.txt")
	gittest.Commit(t, f.Repo, gittest.Files{"main.txt": "main\n"})
	_, _, err := f.Runner.Rebase(t.Context(), "a", "")
	runnertest.WantRefused(t, err, "is not on its branch")
}

func TestARebaseByGitOntoANewIgnoreRuleDropsNoFile(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	worktree := runWriting(t, f, "a", gittest.Files{"src/a.txt": "new\n", "src/new.gen": "new\n"}).Worktree
	gittest.Commit(t, f.Repo, gittest.Files{".gitignore": "*.gen\n"})
	runGit(t, worktree, "add --all; commit -m work; rebase main")
	wantCompleted(t, checkAgain(t, f, "a"), "src/a.txt", "src/new.gen")
}
