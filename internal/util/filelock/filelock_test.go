package filelock

import (
	"context"
	"errors"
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
