package channel

import (
	"strings"
	"testing"
	"time"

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

func TestANoticeNamesWhatWasRefused(t *testing.T) {
	l := &lane.Lane{ID: "a", Status: lane.Completed, Verdict: &lane.Verdict{Blocked: []lane.Blocked{
		{Host: "a.test:443", Method: "PUT", Path: "/x", Reason: "no entry", Entry: "PUT a.test/x"},
		{Host: "b.test:443", Reason: "the client rejected the gate's certificate", Fix: "have it trust the file"},
	}}}
	const want = `│ PUT a.test/x: no entry
/allow PUT a.test/x a
│ b.test: the client rejected the gate's certificate
To allow that, at your computer:
│ have it trust the file`
	if got := laneNotice(l, notify.Message{}).String(); !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestANoticeOfABudgetOrAQuotaSaysWhatToDo(t *testing.T) {
	l := &lane.Lane{ID: "a", Status: lane.WaitingApproval, AgentResult: lane.AgentResult{OverBudget: true, Question: "More?"}, Budget: lane.Budget{Tokens: 1000}}
	l.AddTokens(1, "m", lane.Tokens{Input: 1200, Output: 30})
	want := "Budget:\nMore?\nIts work is unfinished, and nothing was checked.\n/approve " + l.ApprovalID() + "\n/reject " + l.ApprovalID() +
		"\nIts tokens: 1.23k of 1k: 1.2k in, 30 out"
	if got := laneNotice(l, notify.Message{Summary: "Budget"}).String(); got != want {
		t.Errorf("got:\n%s", got)
	}

	l = &lane.Lane{ID: "a", Status: lane.Pending, Wait: &lane.Wait{Cause: "quota", Until: time.Now().Add(time.Hour)}}
	want = "Quota:\nuntil when\nThat has cost it no attempt. To try now, or to pause it:\n/retry a\n/stop a"
	if got := laneNotice(l, notify.Message{Summary: "Quota", Body: "until when"}).String(); got != want {
		t.Errorf("got:\n%s", got)
	}
}
