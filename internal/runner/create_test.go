package runner_test

import (
	"errors"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestAddMakesAPendingLaneAndRunsNothing(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	gittest.Write(t, f.Repo, gittest.Files{"src/a.txt": "uncommitted\n"})

	added := f.Add(f.Request("a", "exit 0"))
	wantStatus(t, added, lane.Pending)
	if head := gittest.Git(t, f.Repo, "rev-parse", "HEAD"); added.Base != head || added.Branch != "lane/a" {
		t.Errorf("got %s on %s, want lane/a on %s", added.Branch, added.Base, head)
	}
	if got := gittest.Read(t, added.Worktree)["src/a.txt"]; got != "old\n" {
		t.Errorf("the worktree has %q", got)
	}
	if started := len(f.Runtime.Specs()); started != 0 || f.Lane("a").Partial {
		t.Errorf("%d containers were started for %+v", started, f.Lane("a"))
	}
	f.WantMessage("without your uncommitted changes")

	if _, err := f.Runner.Add(t.Context(), f.Request("a", "exit 1")); !errors.Is(err, runner.ErrExists) {
		t.Errorf("adding it again: %v", err)
	}
}

func TestARefusedLaneLeavesNothing(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	for words, spoil := range map[string]func(*runner.Request){
		"cannot own paths":                  func(r *runner.Request) { r.Spec.ReadOnly = true },
		"outside the repository":            func(r *runner.Request) { r.Spec.Owned = ownership.Owned{"../elsewhere"} },
		`cannot accept "git"`:               func(r *runner.Request) { r.Accept = []string{lane.AcceptGit} },
		"no-such-commit":                    func(r *runner.Request) { r.Base = "no-such-commit" },
		"no-such-lane":                      func(r *runner.Request) { r.Spec.After = []string{"no-such-lane"} },
		"that would be a cycle: a after a":  func(r *runner.Request) { r.Spec.After = []string{"a"} },
		"./agent is not in the lane's base": func(r *runner.Request) { r.Spec.Command = []string{"./agent"} },
		"may hold only letters":             func(r *runner.Request) { r.ID = "../a" },
	} {
		req := f.Request("a", "exit 0")
		spoil(&req)
		_, err := f.Runner.Add(t.Context(), req)
		runnertest.WantRefused(t, err, words)
	}
	wantNoTrace(t, f, "a")
}

func TestAnIDThatMayHoldWorkIsNotTakenOver(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	gittest.Git(t, f.Repo, "branch", "lane/a")
	_, err := f.Runner.Add(t.Context(), f.Request("a", "exit 0"))
	runnertest.WantRefused(t, err, "branch lane/a exists already")
	gittest.Git(t, f.Repo, "rev-parse", "--verify", "lane/a")

	left := files.Dir(f.Runner.Dirs, "b")
	gittest.Write(t, left, gittest.Files{"work/notes": "mine\n"})
	_, err = f.Runner.Add(t.Context(), f.Request("b", "exit 0"))
	runnertest.WantRefused(t, err, "is left from an earlier lane")
	if got := gittest.Read(t, left)["work/notes"]; got != "mine\n" {
		t.Errorf("the earlier lane's file has %q", got)
	}
}

func TestALaneCannotBeMadeFromInsideAnother(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	req := f.Request("b", "exit 0")
	req.Dir = f.Add(f.Request("a", "exit 0")).Worktree
	_, err := f.Runner.Add(t.Context(), req)
	runnertest.WantRefused(t, err, "is inside a lane")
}

func TestAnExistingIDMustMeanTheSameLane(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("a", "exit 0"))
	gittest.Commit(t, f.Repo, gittest.Files{"src/b.txt": "later\n"})

	_, err := tryRun(t, f, runner.Request{ID: "a", Base: "HEAD"})
	runnertest.WantRefused(t, err, "lane a exists, and starts from")
	_, err = tryRun(t, f, runner.Request{ID: "a", Dir: gittest.Init(t, unchecked)})
	runnertest.WantRefused(t, err, "lane a belongs to "+f.Repo)
	wantStatus(t, f.Run(runner.Request{ID: "a", Base: "HEAD~"}), lane.Completed)
}

func TestAfterMakesNoCycleAndMovesNoStartedLane(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	after := func(id string, earlier ...string) runner.Request {
		req := f.Request(id, "exit 0")
		req.Spec.After = earlier
		return req
	}
	f.Add(after("a"))
	f.Add(after("b", "a"))
	f.Add(after("c", "b"))
	_, err := tryRun(t, f, after("a", "c"))
	runnertest.WantRefused(t, err, "that would be a cycle: a after c after b after a")

	f.Run(after("started"))
	_, err = tryRun(t, f, after("started", "a"))
	runnertest.WantRefused(t, err, "lane started has started, so it cannot be put after a")
}
