package stall

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestEveryRemindsUntilItIsStopped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var got []time.Duration
		stop := Every(t.Context(), 10*time.Second, func(elapsed time.Duration) { got = append(got, elapsed) })
		time.Sleep(25 * time.Second)
		stop()
		time.Sleep(time.Minute)
		if want := []time.Duration{10 * time.Second, 20 * time.Second}; !slices.Equal(got, want) {
			t.Errorf("reminded at %v, want %v", got, want)
		}
	})
}
