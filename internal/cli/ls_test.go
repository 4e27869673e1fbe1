package cli

import (
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
)

func TestTheListMarksOnlyRemoteLanes(t *testing.T) {
	for want, r := range map[string]*report.Lane{
		"running":                        {Status: lane.Running},
		"completed (applied)":            {Status: lane.Completed, Applied: true},
		"pending (remote)":               {Status: lane.Pending, Remote: true},
		"completed (remote, applied)":    {Status: lane.Completed, Remote: true, Applied: true},
		"running (remote)":               {Status: lane.Running, Remote: true, Job: &report.Job{Followed: true}},
		"running (remote, held up)":      {Status: lane.Running, Remote: true, Job: &report.Job{Followed: true, HeldBy: "no node"}},
		"running (remote, stopping)":     {Status: lane.Running, Remote: true, Job: &report.Job{Followed: true, Stopping: true}},
		"running (remote, not followed)": {Status: lane.Running, Remote: true, Job: &report.Job{HeldBy: "no node"}},
	} {
		if got := describeStatus(r, time.Now()); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
