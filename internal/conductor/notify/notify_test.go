package notify

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
)

func TestWanted(t *testing.T) {
	if got, err := Wanted(func(string) (string, bool) { return "", false }); err != nil || !slices.Equal(got, []lane.Status{lane.WaitingApproval, lane.Failed, lane.Pending}) {
		t.Errorf("by default: %v, %v", got, err)
	}
	for value, want := range map[string][]lane.Status{
		"":                                  nil,
		" , ":                               nil,
		"lane_completed":                    {lane.Completed},
		" Lane_Failed, approval_required\r": {lane.Failed, lane.WaitingApproval},
	} {
		if got, err := Wanted(func(string) (string, bool) { return value, true }); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q: got %v, %v", value, got, err)
		}
	}
	if _, err := Wanted(func(string) (string, bool) { return "lane_failed,off", true }); !fault.IsInput(err) || !strings.Contains(err.Error(), `"off"`) {
		t.Errorf("got %v", err)
	}
}

func TestGivingUpCountsAsFailing(t *testing.T) {
	failures := []lane.Status{lane.Failed}
	l := &lane.Lane{ID: "a", Status: lane.Pending, Paused: true, Trouble: "no disk"}
	if !isWanted(l, failures) || isWanted(l, []lane.Status{lane.WaitingApproval}) || describe(l) != (Message{"Lane a could not be run", "no disk"}) {
		t.Errorf("got %q", describe(l))
	}
	if isWanted(&lane.Lane{Status: lane.Pending, Trouble: "no disk"}, failures) || isWanted(&lane.Lane{Status: lane.Pending, Paused: true}, failures) {
		t.Error("a lane that will be tried again, or that the person stopped, is no news")
	}
}

func TestDescribe(t *testing.T) {
	l := &lane.Lane{ID: "a", Status: lane.Completed, Verdict: &lane.Verdict{Changed: []string{"x", "y"}}}
	if got := describe(l); got != (Message{"Lane a completed, but nothing was checked", "2 files changed"}) {
		t.Errorf("got %q", got)
	}
	l.Verdict.Checks = []lane.Check{{Name: "test", Status: lane.CheckPassed}}
	l.Verdict.Tests.Paths, l.Verdict.Ignored = []string{"x"}, []string{"build/"}
	if got := describe(l); got != (Message{"Lane a completed", "2 files changed, with edits to 1 test file; 1 ignored path left out"}) {
		t.Errorf("got %q", got)
	}
	l.Status, l.Verdict.Reasons = lane.Failed, []lane.Reason{{Kind: lane.KindCheck, Detail: "test exited 1", OnBase: lane.CheckFailed}}
	if got := describe(l).Body; got != "check: test exited 1; it also fails on the base" {
		t.Errorf("got %q", got)
	}
	// D-Bus drops a connection that sends a NUL or broken UTF-8.
	l.Status, l.AgentResult.Question = lane.WaitingApproval, "a\x00\xff\n\x1b[2J"+strings.Repeat("é", 1000)
	if got := describe(l).Body; !strings.HasPrefix(got, `a\x00\xff\n\x1b[2Jé`) || !utf8.ValidString(got) || utf8.RuneCountInString(got) != maxBody {
		t.Errorf("got %q", got)
	}
}
