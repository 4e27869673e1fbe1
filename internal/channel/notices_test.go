package channel

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/conductor/notify"
	"github.com/laneward/laneward/internal/lane"
)

func TestANoticeTellsWhatTheVerdictFound(t *testing.T) {
	edits := lane.TestEdits{Paths: []string{"a_test.go"}}
	needed := edits
	needed.Needed, needed.Reasons = true, []lane.Reason{{Detail: "test exited 1", Output: "want 2"}}
	for want, l := range map[string]*lane.Lane{
		"these tests:\n│ a_test.go":             {Status: lane.Completed, Verdict: &lane.Verdict{Tests: edits}},
		"git ignores them:\n│ src/build/":       {Status: lane.Completed, Verdict: &lane.Verdict{Ignored: []string{"src/build/"}}},
		"its own edits to a_test.go":            {Status: lane.WaitingApproval, Verdict: &lane.Verdict{Tests: needed}},
		"edits:\n│ test exited 1\n│ want 2":     {Status: lane.WaitingApproval, Verdict: &lane.Verdict{Tests: needed}},
		"terminal:\n│ laneward check a --own x": {Status: lane.Failed, Verdict: &lane.Verdict{Reasons: []lane.Reason{{}, {Fix: "laneward check a --own x"}}}},
	} {
		if got := laneNotice(l, notify.Message{}).String(); !strings.Contains(got, want) {
			t.Errorf("%q is missing from %q", want, got)
		}
	}
}
