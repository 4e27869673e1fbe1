package hostedits

import (
	"errors"
	"testing"
	"time"
)

// Only a sweep passes on a new mode, and one sweep may find the name in use.
func TestAChangeIsSweptSeveralTimesAndThenNoMore(t *testing.T) {
	dir := t.TempDir()
	s, err := openSides(Overlay{Dir: dir, Mounted: dir})
	must(t, err)
	defer s.close()
	unopened := &nameCache{openErr: errors.New("no overlay"), failedAt: time.Now().Add(time.Hour)}
	f := &follower{sides: s, cache: unopened}

	f.findStale(t.Context(), changes{others: []string{"tool"}})
	sweeps := 0
	for ; !f.nextRound().IsZero() && sweeps < 10; sweeps++ {
		f.sweepAt = time.Now().Add(-time.Second)
		f.dropIfDue(t.Context())
	}
	if sweeps != 3 {
		t.Errorf("there were %d sweeps", sweeps)
	}
}
