package runner_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestCheckJudgesAgainWithoutTheAgent(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	got := f.Run(f.Request("a", "write notes.txt new", "git push origin", "exit 0"))
	wantStatus(t, got, lane.Failed)

	got, err := f.Runner.Check(t.Context(), "a", []string{"notes.txt"}, nil)
	check(t, err)
	if len(got.Reasons) != 1 || got.Reasons[0].Fix != "laneward check a --accept git" {
		t.Errorf("with its path owned, it fails for %+v", got.Reasons)
	}
	got, err = f.Runner.Check(t.Context(), "a", nil, []string{lane.AcceptGit})
	check(t, err)
	if runs := f.Runtime.Runs("do"); got.Status != lane.Completed || got.Attempts != 1 || runs != 1 {
		t.Errorf("the agent ran %d times for %+v", runs, got)
	}
}

func TestCheckRefusesWorkThatHasNotBegun(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, checked)
	f.Add(f.Request("queued", "exit 0"))
	later := f.Request("later", "exit 0")
	later.Spec.After = []string{"queued"}
	f.Add(later)
	byHand := f.Add(runner.Request{ID: "by-hand", Dir: f.Repo, Spec: lane.Spec{Owned: ownership.Owned{"src"}}})

	for id, words := range map[string]string{
		"queued":  "no agent has run in lane queued, so",
		"later":   "lane later comes after queued, and has not started",
		"by-hand": "nothing has changed there",
	} {
		_, err := f.Runner.Check(t.Context(), id, nil, nil)
		runnertest.WantRefused(t, err, words)
	}
	_, err := f.Runner.Check(t.Context(), "by-hand", nil, []string{"everything"})
	runnertest.WantRefused(t, err, `cannot accept "everything"`)

	// A lane with no agent is judged once the person has worked in it.
	gittest.Write(t, byHand.Worktree, gittest.Files{"src/a.txt": "good\n"})
	got, err := f.Runner.Check(t.Context(), "by-hand", nil, nil)
	check(t, err)
	wantStatus(t, got, lane.Completed)
}

func TestBaselineLeavesNoLaneAndSparesLanesARunOnTheBase(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, checked)
	got, err := f.Runner.Baseline(t.Context(), runner.Request{Dir: f.Repo})
	check(t, err)
	log, err := os.ReadFile(got.Log)
	check(t, err)
	if got.Status != lane.CheckFailed || got.Reasons[0].Step != "test" || !bytes.Contains(log, []byte("does not hold good")) {
		t.Errorf("got %+v, with the log %q", got, log)
	}
	f.WantMessage("baseline: check test")
	wantNoTrace(t, f, f.Runtime.Specs()[0].Owner.Lane)

	failed := f.Run(f.Request("a", "write src/a.txt bad"))
	if runs := f.Runtime.Runs("grep"); failed.Reasons[0].OnBase != lane.CheckFailed || runs != 2 {
		t.Errorf("the check ran %d times for %+v", runs, failed.Reasons)
	}
}

func TestBaselineTellsNoChecksFromSkippedOnes(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	got, err := f.Runner.Baseline(t.Context(), runner.Request{Dir: f.Repo})
	check(t, err)
	if got.Status != lane.CheckPassed || !got.NothingChecked {
		t.Errorf("with no checks: %+v", got)
	}

	gittest.Commit(t, f.Repo, gittest.Files{config.ProjectFile: `{"setup": [["exit", "2"]], "checks": {"lane": [{"name": "test", "command": ["exit", "0"]}]}}`})
	got, err = f.Runner.Baseline(t.Context(), runner.Request{Dir: f.Repo})
	check(t, err)
	if got.Status != lane.CheckFailed || got.NothingChecked || got.Reasons[0].Kind != lane.KindSetup {
		t.Errorf("with a failing setup: %+v", got)
	}
}

func TestExecGivesAnExitCodeAndNoVerdict(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	added := f.Add(f.Request("a", "exit 0"))
	var output bytes.Buffer
	argv := []string{"do", "write src/a.txt new", "echo hello", "exit 7"}
	code, err := f.Runner.Exec(t.Context(), "a", argv, container.Streams{Stdout: &output})
	if code != 7 || err != nil || output.String() != "hello\n" {
		t.Errorf("got %d, %v, %q", code, err, &output)
	}
	if l := f.Lane("a"); l.Status != lane.Pending || l.Begun != 0 || gittest.Read(t, added.Worktree)["src/a.txt"] != "new\n" {
		t.Errorf("got %+v", l)
	}
	if _, err := f.Runner.Exec(t.Context(), "unknown", argv, container.Streams{Stdout: &output}); !errors.Is(err, store.ErrNotFound) {
		t.Errorf("an unknown lane: %v", err)
	}
}

func TestDatabaseCommandsRefuseALaneWithoutOne(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	req := f.Request("a", "exit 0")
	req.Spec.Database = new(false)
	f.Add(req)

	const words = "lane a has no database"
	_, err := f.Runner.DatabaseShell(t.Context(), "a", nil, container.Streams{Stdout: io.Discard})
	runnertest.WantRefused(t, err, words)
	runnertest.WantRefused(t, f.Runner.ServeDatabase(t.Context(), "a", func(url string) { t.Errorf("it is served at %s", url) }), words)
	runnertest.WantRefused(t, f.Runner.ResetDatabase(t.Context(), "a"), words)
}
