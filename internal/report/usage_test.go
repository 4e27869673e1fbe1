package report_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
)

func encode(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	check(t, err)
	return string(text)
}

func TestUsageHasOnlyWhatIsKnown(t *testing.T) {
	for want, usage := range map[string]lane.Usage{
		`null`: {{Attempt: 1, Models: map[string]lane.Tokens{"m": {}}}},
		`{"cost_usd":0.5,"attempts":[{"attempt":1,"cost_usd":0.5,"models":[]}]}`: {{Attempt: 1, CostUSD: 0.5}},
		`{"input_tokens":30,"output_tokens":3,"cached_tokens":5,"attempts":[{"attempt":2,"input_tokens":30,"output_tokens":3,"cached_tokens":5,"models":[` +
			`{"model":"z","input_tokens":20,"output_tokens":2,"cached_tokens":5},{"model":"a","input_tokens":10,"output_tokens":1,"cached_tokens":0}]}]}`: {
			{Attempt: 2, Models: map[string]lane.Tokens{"a": {Input: 10, Output: 1}, "z": {Input: 20, Output: 2, Cached: 5}}},
		},
	} {
		if got := encode(t, report.UsageOf(usage)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

// editRecord changes a lane in the store.
func editRecord(t *testing.T, f *runnertest.Fixture, id string, edit func(*lane.Lane)) {
	t.Helper()
	l := f.Lane(id)
	edit(l)
	check(t, f.Runner.Store.Put(t.Context(), l))
}

func TestAnOutlineHasTheTokensOfALaneAtItsBudget(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "exit 10"))
	editRecord(t, f, "a", func(l *lane.Lane) {
		l.AddTokens(1, "m", lane.Tokens{Input: 100, Output: 7})
		l.AgentResult.OverBudget = true
	})
	// A list reads the newest verdicts again in full, so this goes to the store.
	outlines, err := f.Runner.Store.Outlines(t.Context())
	check(t, err)
	if l := outlines[0]; l.Usage.Tokens().Spent() != 107 || !l.AsksForBudget() {
		t.Errorf("got %+v", l)
	}
}

func TestOnlyAQuotaThatStillHoldsALaneNeedsThePerson(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	later, earlier := time.Now().Add(time.Hour).In(time.FixedZone("", -8*3600)), time.Now().Add(-time.Minute)
	for id, wait := range map[string]lane.Wait{
		"quota": {Cause: "quota", Until: later}, "busy": {Cause: "overload", Until: later},
		"over": {Cause: "quota", Until: earlier}, "stopped": {Cause: "quota", Until: later},
	} {
		f.Add(f.Request(id, "exit 0"))
		wait.Account = "the-digest"
		editRecord(t, f, id, func(l *lane.Lane) { l.Wait, l.Paused = &wait, id == "stopped" })
	}

	sections, err := f.Runner.Reports.Sections(t.Context(), "", func(report.Need) int { return 10 })
	check(t, err)
	for _, section := range sections {
		for _, card := range section.Lanes {
			if (section.Need == report.NeedQuota) != (card.ID == "quota") {
				t.Errorf("%s is under %s", card.ID, section.Need)
			}
		}
	}
	outlines, err := f.Runner.Reports.Outline(t.Context(), report.Filter{})
	check(t, err)
	whole, err := f.Runner.Reports.List(t.Context())
	check(t, err)
	for _, l := range append(outlines, whole...) {
		waits := l.WaitsUntil != nil && l.WaitsUntil.Equal(later)
		if waits != (l.ID == "quota" || l.ID == "busy") {
			t.Errorf("%s waits until %v", l.ID, l.WaitsUntil)
		}
	}
	if text := encode(t, []any{sections, whole}); strings.Contains(text, "the-digest") {
		t.Errorf("a report has the digest of the key: %s", text)
	}
}

func TestARunningAgentThatSitsOutALimitIsRetryingAndDoesNotWait(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("a", "exit 0"))
	l := f.Lane("a")
	check(t, l.Start())
	l.SetWait(&lane.Wait{Cause: "overload", Until: time.Now().Add(time.Hour)})
	if got := f.Runner.Reports.Of(l); got.Retrying != "the API is overloaded" || got.WaitsUntil != nil {
		t.Errorf("it is retrying since %q, and waits until %v", got.Retrying, got.WaitsUntil)
	}
}
