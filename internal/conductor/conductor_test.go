package conductor

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
)

func TestSlots(t *testing.T) {
	for value, want := range map[string]int{"": 3, "8\r": 8, "0": 0, "-1": 0, "257": 0, "2.5": 0, "many": 0} {
		if got, err := Slots(value); got != want || fault.IsInput(err) != (want == 0) {
			t.Errorf("%q: got %d, %v", value, got, err)
		}
	}
}

func ignore(string, string) {}

// withBrokenLane returns a Runner with the pending lane "a", whose worktree is gone. It cannot be run, and that shows without an engine.
func withBrokenLane(t *testing.T, wait *lane.Wait) *runner.Runner {
	dirs := home.Dirs{State: t.TempDir()}
	r, err := runner.Open(t.Context(), runner.Options{Dirs: dirs, Progress: progress.Reporter{Step: ignore, Warn: ignore}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { r.Close() })
	if err := r.Store.Put(t.Context(), &lane.Lane{ID: "a", Status: lane.Pending, Dir: filepath.Join(dirs.State, "gone"), Wait: wait}); err != nil {
		t.Fatal(err)
	}
	return r
}

// No event announces the end of a wait, and this one was stored before the conductor began.
func TestALaneStartsWhenItsWaitEnds(t *testing.T) {
	until := time.Now().Add(500 * time.Millisecond)
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var ended time.Time
	c := &Conductor{Runner: withBrokenLane(t, &lane.Wait{Until: until}), Slots: 1, Warn: ignore, Ended: func(string, *report.Lane, error) {
		ended = time.Now()
		stop()
	}}
	if err := c.Run(ctx); err != nil || ended.Before(until) {
		t.Errorf("it ran at %v, with a wait until %v: %v", ended, until, err)
	}
}

func TestBackOff(t *testing.T) {
	ctx, r := t.Context(), withBrokenLane(t, nil)
	var last *report.Lane
	c := &Conductor{Runner: r, Slots: 1, Ended: func(_ string, result *report.Lane, _ error) { last = result },
		active: map[string]*lane.Lane{}, backoffs: map[string]backoff{}, endings: make(chan ending, 1)}
	turn := func() (started bool) {
		if err := c.startReady(ctx); err != nil {
			t.Fatal(err)
		}
		if started = len(c.active) > 0; started {
			c.finish(<-c.endings)
		}
		return started
	}
	// The waits are made endless or nothing, so that the clock plays no part.
	setWait := func(d time.Duration) {
		s := c.backoffs["a"]
		s.until = time.Now().Add(d)
		c.backoffs["a"] = s
	}

	turn()
	if setWait(time.Hour); turn() {
		t.Fatal("it was tried again at once")
	}
	if err := r.Retry(ctx, "a"); err != nil {
		t.Fatal(err)
	}
	for n := 1; n <= maxErrors; n++ {
		if !turn() || last.Stopped != (n == maxErrors) || last.Attempts != 0 || !strings.Contains(last.HeldBy, "worktree is gone") {
			t.Fatalf("try %d after retry: %+v", n, last)
		}
		setWait(0)
	}
	if turn() || !strings.Contains(last.HeldBy, "laneward retry a") {
		t.Errorf("it is not stopped: %+v", last)
	}
}

func TestAnErrorIsToldOnceWhileItLasts(t *testing.T) {
	var told []string
	c, full := &Conductor{Warn: func(_, message string) { told = append(told, message) }}, errors.New("full")
	for _, err := range []error{full, full, nil, full} {
		c.warnOnce(context.Background(), &c.queueError, err)
	}
	if len(told) != 2 {
		t.Errorf("got %q", told)
	}
}
