package disk

import (
	"testing"
	"time"

	"github.com/laneward/laneward/internal/util/poll"
)

func TestOnlyAWatchFarFromEveryBoundWaitsLong(t *testing.T) {
	t.Parallel()
	const much = 100 << 30
	plenty := space{bytes: much, inodes: much}
	now := time.Now()
	for name, w := range map[string]*Watch{
		"a low limit":      {Limit: 1 << 30, free: plenty, measuredAt: now},
		"near its limit":   {Limit: much, used: much / 2, consumed: much/2 - 1<<30, free: plenty, measuredAt: now},
		"few free bytes":   {Limit: much, free: space{bytes: 2 << 30, inodes: much}, measuredAt: now},
		"few free inodes":  {Limit: much, free: space{bytes: much, inodes: 50_000}, measuredAt: now},
		"not yet measured": {Limit: much, free: plenty},
	} {
		if w.period() > 2*usualInterval {
			t.Errorf("%s counts as far", name)
		}
	}
	if far := (&Watch{Limit: much, free: plenty, measuredAt: now}); far.period() != poll.IdleInterval {
		t.Error("an empty lane on an empty disk counts as near")
	}
}
