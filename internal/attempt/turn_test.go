package attempt_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func after(req runner.Request, earlier ...string) runner.Request {
	req.Spec.After = earlier
	return req
}

func TestALaneWaitsOnlyForARunningLaneWhosePathsOverlap(t *testing.T) {
	f := newFixture(t)
	release := make(chan struct{})
	f.Runtime.Programs["block"] = func(call *containertest.Call, _ []string) int {
		select {
		case <-release:
		case <-call.Context.Done():
		}
		return 0
	}
	waitForFirst := runInBackground(t, f, f.Request("first", "block"))
	awaitMessage(t, f, "first: sandbox ready")

	waitForRival := runInBackground(t, f, f.Request("rival", "exit 0"))
	awaitMessage(t, f, "rival: waiting for lane first, whose paths overlap")
	elsewhere := f.Request("elsewhere", "exit 0")
	elsewhere.Spec.Owned = ownership.Owned{"docs"}
	wantOutcome(t, run(f, elsewhere), lane.Completed, 1)
	wantOutcome(t, f.Lane("rival"), lane.Pending, 0)

	close(release)
	must(t, waitForFirst())
	must(t, waitForRival())
	wantOutcome(t, f.Lane("rival"), lane.Completed, 1)
}

func TestALaneWaitsForTheOneBeforeItAndStartsFromItsChange(t *testing.T) {
	f := newFixture(t)
	f.Runtime.Programs["work"] = inTurn("exit 10", "write src/a.txt first")
	first := f.Request("first", "work")
	f.Add(first)

	wait := runInBackground(t, f, after(f.Request("second", "write src/b.txt second", "grep first src/a.txt"), "first"))
	awaitMessage(t, f, "waiting for lane first, which no conductor is running to start: laneward run first")
	f.Run(first)
	awaitMessage(t, f, "waiting for lane first, which waits for approval")
	_, err := f.Runner.Decide(t.Context(), "first", true, "", "test")
	must(t, err)
	f.Run(first)
	must(t, wait())

	l := f.Lane("second")
	wantOutcome(t, l, lane.Completed, 1)
	if l.Origin != f.Lane("first").Base || !slices.Equal(l.Verdict.Changed, []string{"src/b.txt"}) {
		t.Errorf("it started from %q, and changed %q", l.Origin, l.Verdict.Changed)
	}
}

func TestALaneStartsFromWhatWasJudgedAndNotFromLaterEdits(t *testing.T) {
	f := newFixture(t)
	first := run(f, f.Request("first", "write src/a.txt judged"))
	gittest.Write(t, files.Worktree(f.Runner.Dirs, first).Path(), gittest.Files{"src/a.txt": "edited\n"})

	wantOutcome(t, run(f, after(f.Request("second", "grep judged src/a.txt"), "first")), lane.Completed, 1)
	wantText(t, f.Messages(), "lane first was edited since its verdict")
}

func TestAnEarlierLaneThatChangedNothingLeavesTheBaseAlone(t *testing.T) {
	f := newFixture(t)
	first := run(f, f.Request("first", "exit 0"))
	second := run(f, after(f.Request("second", "exit 0"), "first"))
	if second.Base != first.Base || second.Origin != "" || !second.Stacked {
		t.Errorf("base %s, origin %q, stacked %t", second.Base, second.Origin, second.Stacked)
	}
}

func TestALaneDoesNotStartAfterOneThatFailed(t *testing.T) {
	f := newFixture(t)
	f.Run(f.Request("first", "exit 1"))

	err := tryRun(t.Context(), f, after(f.Request("second", "exit 0"), "first"))
	if !fault.IsInput(err) || err.Error() != "lane second comes after first, which failed" {
		t.Errorf("got %v", err)
	}
	wantOutcome(t, f.Lane("second"), lane.Pending, 0)
}

func TestStackingRefusesToLoseWork(t *testing.T) {
	f := newFixture(t)
	f.Run(f.Request("first", "write src/a.txt first"))
	second := after(f.Request("second", "exit 0"), "first")
	f.Add(second)
	work := files.Worktree(f.Runner.Dirs, f.Lane("second")).Path()
	gittest.Write(t, work, gittest.Files{"src/mine.txt": "by hand\n"})

	err := tryRun(t.Context(), f, second)
	if !fault.IsInput(err) || !strings.Contains(err.Error(), "would lose work") {
		t.Errorf("got %v", err)
	}
	if got := gittest.Read(t, work)["src/mine.txt"]; got != "by hand\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestEarlierLanesThatConflictStopTheNext(t *testing.T) {
	f := newFixture(t)
	f.Run(f.Request("left", "write src/a.txt left"))
	f.Run(f.Request("right", "write src/a.txt right"))

	err := tryRun(t.Context(), f, after(f.Request("both", "exit 0"), "left", "right"))
	if !errors.Is(err, worktree.ErrConflict) {
		t.Errorf("got %v", err)
	}
	wantOutcome(t, f.Lane("both"), lane.Pending, 0)
}
