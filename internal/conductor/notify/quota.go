package notify

import (
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
)

// MetQuota reports whether l waits because its own agent found the quota used up. Other
// limits pass by themselves, and the lanes that are held with l would only repeat its news.
func MetQuota(l *lane.Lane) bool {
	wait := report.WaitOf(l)
	return wait != nil && wait.Cause == lane.CauseQuota && wait.MetBy == ""
}

// quotaNotices holds, by lane, the tokens that it had spent when the person was told of its quota.
type quotaNotices map[string]int64

// isNews reports false for a lane that has tried again since its notice, and is still out of quota.
func (told quotaNotices) isNews(l *lane.Lane) bool {
	if !MetQuota(l) {
		return true
	}
	spent := l.Usage.Tokens().Spent()
	before, wasTold := told[l.ID]
	told[l.ID] = spent
	return !wasTold || spent != before
}
