package attempt

import (
	"testing"
	"time"

	"github.com/laneward/laneward/internal/netgate/meter"
)

func TestPatience(t *testing.T) {
	now := time.Now()
	stalled := func(ago, ahead time.Duration) meter.Reading {
		limit := &meter.Limit{Since: now.Add(-ago)}
		if ahead > 0 {
			limit.Until = now.Add(ahead)
		}
		return meter.Reading{Limit: limit, Stalled: true}
	}
	const never = -1
	for name, tt := range map[string]struct {
		reading meter.Reading
		want    time.Duration
	}{
		"at work":                     {meter.Reading{Answered: 1}, never},
		"another model is limited":    {meter.Reading{Limit: &meter.Limit{Until: now.Add(time.Hour)}}, never},
		"a wrong key":                 {meter.Reading{KeyRefused: true}, 5 * time.Second},
		"over budget":                 {meter.Reading{OverBudget: true}, 5 * time.Second},
		"no time is named":            {stalled(5*time.Second, 0), 15 * time.Second},
		"no time is named for long":   {stalled(time.Minute, 0), 0},
		"a time that is soon":         {stalled(0, 30*time.Second), 50 * time.Second},
		"a time that keeps moving on": {stalled(40*time.Second, 30*time.Second), 0},
	} {
		got, isStuck := patienceWith(tt.reading, now)
		if !isStuck {
			got = never
		}
		if got != tt.want {
			t.Errorf("%s: got %v, want %v", name, got, tt.want)
		}
	}
}
