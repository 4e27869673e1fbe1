package runner_test

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// addObedient adds the program "obey", which runs the last line of its prompt that begins with "> ". It returns the prompts.
func addObedient(f *runnertest.Fixture) *[]string {
	var prompts []string
	f.Runtime.Programs["obey"] = func(call *containertest.Call, _ []string) int {
		prompt, _ := io.ReadAll(call.Stdin)
		prompts = append(prompts, string(prompt))
		at := strings.LastIndex("\n"+string(prompt), "\n> ")
		order, _, _ := strings.Cut(string(prompt[at+2:]), "\n")
		return call.Run(append([]string{"do"}, strings.Split(order, ";")...)...)
	}
	return &prompts
}

func obedient(f *runnertest.Fixture, order string) runner.Request {
	req := f.Request("a", "obey")
	req.Spec.Brief = "> " + order
	return req
}

func reviseNow(t *testing.T, f *runnertest.Fixture, text string) *report.Lane {
	t.Helper()
	result, err := f.Runner.ReviseNow(t.Context(), "a", text, "cli", container.Streams{Stdout: io.Discard})
	check(t, err)
	return result
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func TestARevisionGoesOnFromTheAgentsEditsAndKeepsTheHistory(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, checked)
	prompts := addObedient(f)
	wantStatus(t, f.Run(obedient(f, "write src/b.txt first")), lane.Failed)

	queued, err := f.Runner.Revise(t.Context(), "a", "> write src/a.txt good\r\n", "cli")
	check(t, err)
	wantStatus(t, queued, lane.Pending)
	_, err = f.Runner.Check(t.Context(), "a", nil, nil)
	runnertest.WantRefused(t, err, "has a revision that its agent has not read")
	second, err := f.Runner.RunQueued(t.Context(), "a", false)
	check(t, err)
	wantStatus(t, second, lane.Completed)
	wantInOrder(t, (*prompts)[1], "src/b.txt first", "--- REVISION ---\n> write src/a.txt good\n", "THE LAST ATTEMPT FAILED", "does not hold good")

	third := reviseNow(t, f, "> write src/c.txt third")
	if third.Status != lane.Completed || strings.Join(third.Changed, " ") != "src/a.txt src/b.txt src/c.txt" {
		t.Errorf("it is %s with %v", third.Status, third.Changed)
	}
	wantInOrder(t, (*prompts)[2], "src/b.txt first", "AN EARLIER REVISION", "src/a.txt good", "--- REVISION ---", "src/c.txt third")
	attempts, err := f.Runner.Store.Attempts(t.Context(), "a")
	check(t, err)
	for i, attempt := range attempts {
		if len(attempt.Verdicts) != 1 || len(attempt.Verdicts[0].Changed) != i+1 {
			t.Errorf("attempt %d has %+v", attempt.Number, attempt.Verdicts)
		}
	}
	if len(attempts) != 3 || third.Revisions[0].After != 1 || third.Revisions[1].After != 2 {
		t.Errorf("%d attempts, and the revisions %+v", len(attempts), third.Revisions)
	}
}

func TestARunningLaneReadsARevisionAtItsNextAttempt(t *testing.T) {
	t.Parallel()
	for first, want := range map[string]lane.Status{"write src/a.txt good": lane.Completed, "write src/a.txt good;git commit": lane.Failed} {
		f := runnertest.New(t, checked)
		addObedient(f)
		f.Runtime.Programs["meanwhile"] = func(call *containertest.Call, _ []string) int {
			_, err := f.Runner.ReviseNow(call.Context, "a", "> exit 1", "cli", container.Streams{})
			runnertest.WantRefused(t, err, "nothing was sent")
			revised, err := f.Runner.Revise(call.Context, "a", "> write src/b.txt too", "cli")
			if err != nil || revised.Status != lane.Running || len(revised.Revisions) != 1 {
				t.Errorf("got %+v, %v", revised, err)
			}
			return 0
		}
		// The person never saw the refused commit, so the revision does not excuse it.
		got := f.Run(obedient(f, first+";meanwhile"))
		if got.Status != want || got.Attempts != 2 || len(got.Changed) != 2 {
			t.Errorf("after %q it is %s after %d attempts, with %v", first, got.Status, got.Attempts, got.Changed)
		}
	}
}

func TestARevisionThatComesWithTheVerdictIsNotLost(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "write src/a.txt new"))
	locked, err := f.Runner.Store.Lock(t.Context(), "a", time.Second)
	check(t, err)
	defer locked.Unlock()
	verdict := locked.Lane.Verdict
	_, err = locked.Start()
	check(t, err)
	check(t, locked.Lane.Conclude(verdict))

	_, err = f.Runner.Revise(t.Context(), "a", "One more thing.", "cli")
	check(t, err)
	check(t, locked.Save())
	if l := f.Lane("a"); l.Status != lane.Pending || !l.HasUnreadRevision() {
		t.Errorf("it is %s with %+v", l.Status, l.Revisions)
	}
}

func TestARevisionTakesThePlaceOfAnAnswer(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	prompts := addObedient(f)
	wantStatus(t, f.Run(obedient(f, "echo "+question)), lane.WaitingApproval)
	wantStatus(t, reviseNow(t, f, "> write src/a.txt new"), lane.Completed)
	wantInOrder(t, (*prompts)[1], "src/a.txt new", "This question was open: "+question)
}

func TestABadRevisionChangesNothing(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "write src/a.txt new"))
	for text, why := range map[string]string{"\n": "is empty", "\xff": "not UTF-8", "a\x00": "not UTF-8", strings.Repeat("x", lane.MaxBrief+1): "over 1 MiB"} {
		_, err := f.Runner.Revise(t.Context(), "a", text, "cli")
		runnertest.WantRefused(t, err, why)
	}
	if l := f.Lane("a"); l.Status != lane.Completed || len(l.Revisions) > 0 {
		t.Errorf("it is %s with %+v", l.Status, l.Revisions)
	}
	f.Add(runner.Request{ID: "mine", Dir: f.Repo})
	_, err := f.Runner.Revise(t.Context(), "mine", "Do it.", "cli")
	runnertest.WantRefused(t, err, "has no agent")
}

func TestRevisionsGoWithTheirLane(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("a", "exit 0"))
	_, err := f.Runner.Revise(t.Context(), "a", "Do it.", "cli")
	check(t, err)
	_, err = f.Runner.Remove(t.Context(), "a", true)
	check(t, err)
	f.Add(f.Request("a", "exit 0"))
	if got := f.Lane("a").Revisions; len(got) > 0 {
		t.Errorf("a new lane has %+v", got)
	}
}

func TestARevisionAfterARebaseExcusesWhatThePersonHasSeen(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	addObedient(f)
	wantStatus(t, f.Run(obedient(f, "write src/a.txt x;git commit")), lane.Failed)
	gittest.Commit(t, f.Repo, gittest.Files{"main.txt": "main\n"})
	check(t, f.Runner.QueueRebase(t.Context(), "a", ""))
	wantCompleted(t, reviseNow(t, f, "> write src/a.txt y"), "src/a.txt")
}

func TestARevisionThatWasAppliedAndThrownAwayCanBeAppliedAgain(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	apply := func() {
		t.Helper()
		_, _, err := f.Runner.Apply(t.Context(), "a", f.Repo, false)
		check(t, err)
	}
	runWriting(t, f, "a", gittest.Files{"src/a.txt": "old\nfirst\n", "src/new.txt": "first\n"})
	apply()
	gittest.Commit(t, f.Repo, nil)
	second := gittest.Files{"src/a.txt": "old\nfirst\nfix\n", "src/new.txt": "first\nfix\n"}
	runWriting(t, f, "a", second)
	apply()
	runGit(t, f.Repo, "checkout .")
	if f.Runner.Reports.IsApplied(t.Context(), f.Lane("a")) {
		t.Error("it counts as applied")
	}
	apply()
	wantFiles(t, f.Repo, second)
}
