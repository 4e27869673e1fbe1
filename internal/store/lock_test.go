package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/bell"
	"github.com/laneward/laneward/internal/util/fault"
)

// testTimeout ends a wait for something that should have happened long before.
const testTimeout = 20 * time.Second

// openTwice opens one database as two processes would. Their file locks exclude each other too.
func openTwice(t *testing.T) (ours, theirs *Store) {
	path := filepath.Join(t.TempDir(), "laneward.db")
	return open(t, path), open(t, path)
}

func receive[T any](t *testing.T, from <-chan T) T {
	t.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(testTimeout):
		t.Fatal("timed out")
		panic("unreachable")
	}
}

// awaitTurn returns once the watcher has called every subscriber, in a turn that began after this call.
func awaitTurn(t *testing.T, s *Store) {
	t.Helper()
	turns, stop := s.WatchPolicy()
	defer stop() // this waits for the turn to end
	receive(t, turns)
}

func TestOnlyOneProcessLocksALane(t *testing.T) {
	t.Parallel()
	ours, theirs := openTwice(t)
	lockNew(t, ours, "a")
	for _, timeout := range []time.Duration{0, time.Millisecond} {
		if _, err := theirs.Lock(t.Context(), "a", timeout); !errors.Is(err, ErrBusy) || !fault.IsInput(err) {
			t.Errorf("with a timeout of %s: got %v", timeout, err)
		}
	}
	if _, err := theirs.Get(t.Context(), "a"); err != nil {
		t.Errorf("a locked lane cannot be read: %v", err)
	}
	other := must(theirs.Lock(t.Context(), "b", 0))
	defer other.Unlock()
	if other.Lane != nil || other.Tree != nil {
		t.Errorf("an id with no lane has %+v", other)
	}
}

func TestTheNextHolderGetsWhatWasSavedAndNoMore(t *testing.T) {
	t.Parallel()
	ours, theirs := openTwice(t)
	first := lockNew(t, ours, "a")
	next := make(chan *Locked, 1)
	go func() { next <- must(theirs.Lock(t.Context(), "a", testTimeout)) }()
	first.Lane.SetMasked(1)
	mustDo(t, first.Save())
	first.Lane.SetMasked(2)
	first.Unlock()

	second := receive(t, next)
	defer second.Unlock()
	if second.Lane.Masked != 1 || second.Tree == nil {
		t.Errorf("got %+v", second.Lane)
	}
}

func TestAWaitForALockEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ours, theirs := openTwice(t)
	lockNew(t, ours, "a")
	cause := errors.New("interrupted")
	ctx, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, cause)
	defer cancel()
	if _, err := theirs.Lock(ctx, "a", testTimeout); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestALockThatFailsIsNotKept(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	if _, err := s.Lock(t.Context(), "../a", 0); !fault.IsInput(err) {
		t.Errorf("a bad id gave %v", err)
	}
	lockNew(t, s, "a").Unlock()
	must(s.db.Exec(`UPDATE lanes SET record = json_set(record, '$.attempts', 'many')`))
	for range 2 {
		if _, err := s.Lock(t.Context(), "a", 0); !errors.Is(err, ErrDamaged) {
			t.Errorf("a damaged record gave %v", err)
		}
	}
}

func TestARequestStopsItsLaneAndNoOther(t *testing.T) {
	t.Parallel()
	ours, theirs := openTwice(t)
	beingCreated := must(ours.Lock(t.Context(), "a", 0)) // it has no record yet
	defer beingCreated.Unlock()
	stopped, done := beingCreated.UntilStopped(t.Context())
	defer done()
	running, otherDone := lockNew(t, ours, "b").UntilStopped(t.Context())
	defer otherDone()

	mustDo(t, theirs.RequestStop("a"))
	receive(t, stopped.Done())
	awaitTurn(t, ours)
	if !errors.Is(context.Cause(stopped), ErrStopped) || running.Err() != nil {
		t.Errorf("the causes are %v and %v", context.Cause(stopped), context.Cause(running))
	}
}

func TestARequestToStopIsNotForTheNextHolder(t *testing.T) {
	t.Parallel()
	ours, theirs := openTwice(t)
	mustDo(t, theirs.RequestStop("a"))
	ctx, done := lockNew(t, ours, "a").UntilStopped(t.Context())
	awaitTurn(t, ours)
	if ctx.Err() != nil {
		t.Errorf("it was stopped: %v", context.Cause(ctx))
	}
	done()
	if cause := context.Cause(ctx); !errors.Is(cause, context.Canceled) {
		t.Errorf("after done the cause is %v", cause)
	}
}

func TestWatchPolicySeesTheChangesOfAnotherProcess(t *testing.T) {
	t.Parallel()
	ours, theirs := openTwice(t)
	_, stopIdle := ours.WatchPolicy() // a subscriber that never reads must not hold the others up
	defer stopIdle()
	versions, stop := ours.WatchPolicy()
	if version := receive(t, versions); version != 0 {
		t.Errorf("the first version is %d", version)
	}
	mustDo(t, theirs.RecordPolicy(t.Context(), lane.PolicyChange{Entry: "example.test", Allowed: true}))
	deadline := time.Now().Add(testTimeout)
	for receive(t, versions) != 1 {
		if time.Now().After(deadline) {
			t.Fatal("the change was not seen")
		}
	}
	stop()
	receive(t, versions) // a version may be left in the channel
	if _, open := <-versions; open {
		t.Error("the channel is open after stop")
	}
}

func TestTheWatcherRunsOnlyWhileItHasSubscribers(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	running := func() bool {
		s.watcher.mu.Lock()
		defer s.watcher.mu.Unlock()
		return s.watcher.loop != nil
	}
	for range 2 { // the second time, it has to start again
		awaitTurn(t, s)
		for deadline := time.Now().Add(testTimeout); running(); time.Sleep(time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatal("the watcher is still running")
			}
		}
	}
}

func TestAStopIsSeenWhileTheDatabaseIsHeldUp(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	ctx, done := lockNew(t, s, "a").UntilStopped(t.Context())
	defer done()
	onlyConnection := must(s.db.Conn(t.Context()))
	defer onlyConnection.Close()

	mustDo(t, s.RequestStop("a"))
	select {
	case <-ctx.Done():
	case <-time.After(time.Minute):
		t.Error("the lane did not stop")
	}
}

func TestRequestsRingTheBell(t *testing.T) {
	t.Parallel()
	ours, theirs := openTwice(t)
	listener := must(bell.Listen(ours.watcher.bellDir))
	defer listener.Close()
	for name, request := range map[string]func() error{
		"a stop":   func() error { return theirs.RequestStop("a") },
		"a revoke": func() error { return theirs.RecordPolicy(t.Context(), lane.PolicyChange{Entry: "example.test"}) },
	} {
		mustDo(t, request())
		deadline := time.Now().Add(testTimeout)
		listener.Wait(deadline)
		if !time.Now().Before(deadline) {
			t.Errorf("%s woke nobody", name)
		}
	}
}

func TestAStopIsSeenWhereNoBellCanBeMade(t *testing.T) {
	t.Parallel()
	ours, theirs := openTwice(t)
	mustDo(t, os.WriteFile(ours.watcher.bellDir, nil, 0o600))
	ctx, done := lockNew(t, ours, "a").UntilStopped(t.Context())
	defer done()
	awaitTurn(t, ours)
	mustDo(t, theirs.RequestStop("a"))
	receive(t, ctx.Done())
}
