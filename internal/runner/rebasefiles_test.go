package runner_test

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/test/prereq"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/markers"
)

func patchOf(t *testing.T, f *runnertest.Fixture, id string) string {
	t.Helper()
	change, err := f.Runner.Reports.Change(t.Context(), id, report.ChangeQuery{})
	check(t, err)
	var patch strings.Builder
	check(t, change.Patch(t.Context(), &patch))
	return patch.String()
}

func TestTheLongerMarkersOfTwoRenamesAreFound(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("the same line\n", 20) + lines
	f := runnertest.New(t, gittest.Files{"src/a.txt": long, "src/keep": "k\n"})
	runWriting(t, f, "a", gittest.Files{"src/a.txt": gittest.Gone, "src/b.txt": withLine(long, "5", "lane")})
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": gittest.Gone, "src/c.txt": withLine(long, "5", "main")})
	got := rebase(t, f, "a", "")
	gittest.Write(t, got.Worktree, gittest.Files{markers.Note: gittest.Gone})
	if got := checkAgain(t, f, "a"); got.Status == lane.Completed {
		t.Errorf("completed with %q", strings.ReplaceAll(gittest.Read(t, got.Worktree)["src/b.txt"], "the same line\n", ""))
	}
}

func lfsLane(t *testing.T) (*runnertest.Fixture, string) {
	if git.LookPath("git-lfs") == "" {
		prereq.Missing(t, "git-lfs is not installed")
	}
	f := runnertest.New(t, gittest.Files{".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "src/keep": "k\n"})
	runGit(t, f.Repo, "lfs install --local --skip-repo")
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.bin": "base a", "src/b.bin": "base b"})
	return f, runWriting(t, f, "a", gittest.Files{"src/a.bin": "lane a", "src/new.bin": "lane new"}).Worktree
}

func TestARebaseMovesLFSFiles(t *testing.T) {
	t.Parallel()
	f, worktree := lfsLane(t)
	gittest.Commit(t, f.Repo, gittest.Files{"src/b.bin": "main b"})
	wantCompleted(t, rebase(t, f, "a", ""), "src/a.bin", "src/new.bin")
	want := gittest.Files{"src/a.bin": "lane a", "src/new.bin": "lane new", "src/b.bin": "main b"}
	wantFiles(t, worktree, want)
	_, _, err := f.Runner.Apply(t.Context(), "a", f.Repo, false)
	check(t, err)
	wantFiles(t, f.Repo, want)
}

func TestAConflictInAnLFSFileLeavesTheLanesVersion(t *testing.T) {
	t.Parallel()
	f, worktree := lfsLane(t)
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.bin": "main a"})
	got := rebase(t, f, "a", "")
	wantStatus(t, got, lane.Failed)
	wantFiles(t, worktree, gittest.Files{"src/a.bin": "lane a"})
	wantStatus(t, rebase(t, f, "a", "HEAD~"), lane.Completed)
	wantFiles(t, worktree, gittest.Files{"src/a.bin": "lane a", "src/new.bin": "lane new"})
}

func TestMarkersAreFoundInACRLFFile(t *testing.T) {
	t.Parallel()
	crlf := func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") }
	f := runnertest.New(t, gittest.Files{".gitattributes": "*.txt text eol=crlf\n", "src/a.txt": lines})
	worktree := runWriting(t, f, "a", gittest.Files{"src/a.txt": crlf(withLine(lines, "5", "lane"))}).Worktree
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": withLine(lines, "5", "main")})
	wantStatus(t, rebase(t, f, "a", ""), lane.Failed)
	wantStatus(t, rebase(t, f, "a", "HEAD~"), lane.Completed)
	wantFiles(t, worktree, gittest.Files{"src/a.txt": crlf(withLine(lines, "5", "lane"))})
}

func TestARebaseGoesByTheMergeAttribute(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{".gitattributes": "*.txt merge=union\n*.dat -merge\n", "src/a.txt": lines, "src/b.dat": lines})
	runWriting(t, f, "a", gittest.Files{"src/a.txt": withLine(lines, "5", "lane"), "src/b.dat": withLine(lines, "1", "lane")})
	gittest.Commit(t, f.Repo, gittest.Files{"src/a.txt": withLine(lines, "5", "main"), "src/b.dat": withLine(lines, "9", "main")})
	if got := conflictPaths(rebase(t, f, "a", "")); strings.Join(got, ",") != "conflict src/b.dat" {
		t.Errorf("got %q", got)
	}
}

func TestACopyOfAMaskedFileStaysOutOfARebasedChange(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/a.txt": lines, ".gitignore": "/.env\n"})
	gittest.Write(t, f.Repo, gittest.Files{".env": "API_KEY=made-up-secret-0123456789\n"})
	worktree := runWriting(t, f, "a", gittest.Files{"src/a.txt": "new\n"}).Worktree
	gittest.Write(t, worktree, gittest.Files{"src/.env": gittest.Read(t, worktree)[".env"]})
	gittest.Commit(t, f.Repo, gittest.Files{"main.txt": "main\n", ".env": gittest.Gone})
	gittest.Write(t, f.Repo, gittest.Files{".env": "API_KEY=made-up-secret-0123456789\nPORT=1\n"})
	rebase(t, f, "a", "")
	if patch := patchOf(t, f, "a"); strings.Contains(patch, ".env") {
		t.Errorf("the patch is\n%s", patch)
	}
}

func TestARebaseMasksNoFileThatTheLaneHasEdited(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/.env": "API_KEY=\nPORT=1\n"})
	runWriting(t, f, "a", gittest.Files{"src/.env": "API_KEY=\nPORT=2\n"})
	gittest.Commit(t, f.Repo, gittest.Files{"main.txt": "main\n"})
	gittest.Write(t, f.Repo, gittest.Files{"src/.env": "API_KEY=made-up-secret-0123456789\nPORT=1\n"})
	rebase(t, f, "a", "")
	if patch := patchOf(t, f, "a"); !strings.Contains(patch, "PORT=2") || strings.Contains(patch, "made-up") {
		t.Errorf("the patch is\n%s", patch)
	}
}
