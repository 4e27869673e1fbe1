package filelock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestAnAbandonedWaitKeepsNoLock(t *testing.T) {
	defer goleak.VerifyNone(t)
	path := filepath.Join(t.TempDir(), "lock")
	within := func(limit time.Duration) (func(), error) {
		ctx, cancel := context.WithTimeout(t.Context(), limit)
		defer cancel()
		return Wait(ctx, path)
	}
	for range 2 {
		unlock, err := within(time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := within(20 * time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
			t.Fatalf("while the lock is held: %v", err)
		}
		unlock()
	}
}

func TestATryThatTimesOutLeavesNothingBehind(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	unlock, err := Try(path)
	if err != nil {
		t.Fatal(err)
	}
	before, _ := os.ReadDir("/proc/self/fd")
	for range 20 {
		if _, err := TryFor(t.Context(), path, time.Millisecond); !errors.Is(err, ErrTaken) {
			t.Fatalf("got %v while it was taken", err)
		}
	}
	if after, _ := os.ReadDir("/proc/self/fd"); len(after) > len(before) {
		t.Errorf("%d descriptors were open, and now %d are", len(before), len(after))
	}

	time.AfterFunc(time.Millisecond, unlock)
	if unlock, err = TryFor(t.Context(), path, time.Minute); err != nil {
		t.Fatal(err)
	}
	unlock()
}
