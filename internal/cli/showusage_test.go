package cli

import (
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
)

var someUsage = report.UsageOf(lane.Usage{
	{Attempt: 1, CostUSD: 1.234, Models: map[string]lane.Tokens{"big": {Input: 2_000_000, Cached: 1_500_000, Output: 30_500}, "\x1b[2J\n": {Input: 900, Output: 9}}},
	{Attempt: 0, Models: map[string]lane.Tokens{"": {Input: 10, Output: 1}}},
})

func wantText(t *testing.T, got *strings.Builder, want string) {
	t.Helper()
	if got.String() != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestTheSummaryOfALaneAtItsBudget(t *testing.T) {
	var text strings.Builder
	screen{Writer: &text}.summary(&report.Lane{
		ID: "a", Status: lane.WaitingApproval, AsksForBudget: true, Question: "more?", DurationMS: 1000,
		Usage: someUsage, Budget: &report.Budget{Tokens: 1_000_000, Ceiling: 2_010_000},
	})
	wantText(t, &text, `a  waiting_approval after 1.0s, at its budget
  ! budget     it is spent, so the agent was stopped before it had finished
  · check      nothing was checked
  · go on      grant it 1M more tokens: laneward approve a
  · give up    fail it, with its work kept: laneward reject a
  · tokens     2.03M of 2.01M: 2M in (1.5M cached), 30.5k out
  · cost       $1.23, by the agent's own estimate
`)
}

func TestTheSummaryOfALaneThatWaits(t *testing.T) {
	var text strings.Builder
	screen{Writer: &text}.summary(&report.Lane{ID: "a", Status: lane.Pending, HeldBy: "why, and until when", Waiting: report.Waiting{WaitsUntil: new(time.Now())}})
	wantText(t, &text, `a  pending, and waits for the API
  · waits      why, and until when
  · try now    that has cost it no attempt; to end the wait: laneward retry a
  · pause      to keep it from starting by itself: laneward stop a
`)
}

func TestTheTableOfUsage(t *testing.T) {
	var text strings.Builder
	s := screen{Writer: &text}
	s.usageTable(nil)
	s.usageTable(someUsage)
	s.usageTable(report.UsageOf(lane.Usage{{Attempt: 1, CostUSD: 0.001}}))
	wantText(t, &text, `
  attempt  model          input     cached  output  agent's estimate
  1        big        2,000,000  1,500,000  30,500             $1.23
           \x1b[2J\n        900          0       9
  exec     unnamed           10          0       1

  attempt  agent's estimate
  1             under $0.01
`)
}

func TestAttemptsThatResumedAreNamed(t *testing.T) {
	resumed := lane.AgentResult{Resumed: true}
	history := []report.Step{{Attempt: &lane.Attempt{Number: 1}}, {}, {Attempt: &lane.Attempt{Number: 2, Result: resumed}}}
	if got := describeAttempts(2, history); got != "2; attempt 2 resumed the agent's session" {
		t.Errorf("got %q", got)
	}
}

func TestTheListHasTokensAndWaitsAndFitsATerminal(t *testing.T) {
	now := time.Date(2027, 1, 1, 14, 0, 0, 0, time.FixedZone("", 3600))
	wait := report.Waiting{WaitsUntil: new(now.Add(5 * time.Minute).UTC()), WaitCause: "rate_limit"}
	lanes := []*report.Lane{
		{ID: "a", Status: lane.Pending, Created: now, Checkout: "/shop", Owned: []string{"src/checkout", "docs/checkout"}, Waiting: wait},
		{ID: "b", Status: lane.WaitingApproval, Created: now, Checkout: "/shop", Usage: someUsage, AsksForBudget: true},
	}
	var text strings.Builder
	printTable(&text, lanes[:1], now, 0)
	printTable(&text, lanes, now, 80)
	wantText(t, &text, `LANE  STATUS                            AGE  BEHIND  REPOSITORY  CHANGES  OWNS
a     pending (rate limit until 14:05)  0s   0       shop        -        src/checkout, docs/checkout
LANE  STATUS                            AGE  CHANGES  TOKENS  OWNS
a     pending (rate limit until 14:05)  0s   -             -  src/checkout, doc…
b     waiting_approval (budget)         0s   -         2.03M  nothing
`)
}
