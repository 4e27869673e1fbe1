package report

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

func TestEachMessageFollowsItsAttempt(t *testing.T) {
	at := func(minute int) time.Time { return time.Date(2030, 1, 1, 0, minute, 0, 0, time.UTC) }
	asks := lane.AgentResult{Question: "May I?"}
	attempts := []lane.Attempt{
		{Number: 1},
		{Number: 2, Result: asks},
		{Number: 3, Result: asks},
		{Number: 4, Result: asks},
		{Number: 5, Verdicts: []lane.Verdict{{Tests: lane.TestEdits{Needed: true, Digest: "d"}}}},
	}
	l := &lane.Lane{
		Decisions: []lane.Decision{
			{Question: "May I?", Answer: "yes", At: at(1)},
			{Question: "May I?", Answer: "again", At: at(3)},
			{Question: "Keep the tests?", TestEdits: "d", Answer: "keep", At: at(4)},
		},
		Revisions:     []lane.Revision{{Text: "instead", After: 3, At: at(2)}, {Text: "late", After: 5, At: at(5)}},
		RevisionsRead: 1,
	}
	var got []string
	for _, step := range stepsOf(l, attempts) {
		switch {
		case step.Attempt != nil:
			got = append(got, fmt.Sprint(step.Attempt.Number))
		case step.Decision != nil:
			got = append(got, step.Decision.Answer)
		case step.Unread:
			got = append(got, "unread:"+step.Revision.Text)
		default:
			got = append(got, step.Revision.Text)
		}
	}
	if got := strings.Join(got, " "); got != "1 2 yes 3 instead 4 again 5 keep unread:late" {
		t.Errorf("got %s", got)
	}
}
