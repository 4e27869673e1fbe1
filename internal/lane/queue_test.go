package lane

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane/ownership"
)

func TestBlockedBy(t *testing.T) {
	running := &Lane{ID: "busy", Repository: "r", Spec: Spec{Owned: ownership.Owned{"src/auth"}}}
	statuses := map[string]Status{"done": Completed, "broken": Failed}
	for want, l := range map[string]Lane{
		"":                               {Repository: "r", Spec: Spec{Owned: ownership.Owned{"src/auth2"}, After: []string{"done"}}},
		"overlap those of busy":          {Repository: "r", Spec: Spec{Owned: ownership.Owned{"src"}}},
		"after broken, which has failed": {Spec: Spec{After: []string{"done", "broken"}}},
		"after lost, which is gone":      {Spec: Spec{After: []string{"lost"}}},
		"stopped":                        {Paused: true},
	} {
		l.Status = Pending
		q := Queue{Running: []*Lane{running}, Slots: 2, Status: func(id string) Status { return statuses[id] }}
		if got := q.BlockedBy(&l); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
		if q.Slots = 1; want == "" && !strings.Contains(q.BlockedBy(&l), "MAX_ACTIVE_LANES is 1") {
			t.Errorf("with no free slot: %q", q.BlockedBy(&l))
		}
	}
}

func waiting(question string) *Lane {
	return &Lane{ID: "a", Status: WaitingApproval, Spec: Spec{Brief: "Do it."}, AgentResult: AgentResult{Question: question}, Verdict: &Verdict{}}
}

func TestAnAnswerIsKeptAndAsksNothing(t *testing.T) {
	l := waiting("APPROVAL REQUIRED: may I?")
	first := l.ApprovalID()
	if d, err := l.Decide(Decision{Approved: true, Answer: "Yes, once."}); err != nil || d.ID != first || l.Status != Pending || l.AgentResult.Finished() {
		t.Fatalf("got %+v, %v; the lane is %+v", d, err, l)
	}
	if _, err := l.Decide(Decision{}); err == nil {
		t.Error("it was decided twice")
	}
	l.LastFailure = []Reason{{Kind: KindCheck, Detail: "test exited with code 1", Output: "APPROVAL REQUIRED: says a test"}}
	prompt := l.Prompt()
	if !strings.HasPrefix(prompt, "Do it.\n\n--- APPROVAL DECISION ---\nYes, once.\n") || !strings.Contains(prompt, "check: test exited with code 1") {
		t.Error(prompt)
	}
	echo := new(Markers)
	if _, _ = echo.Write([]byte(prompt)); echo.Question() != "" {
		t.Errorf("echoing the prompt asks %q", echo.Question())
	}
	if l.Status = WaitingApproval; l.ApprovalID() == first {
		t.Error("the next question has the same id")
	}
}

func TestARejectionOutlastsJudgingAgain(t *testing.T) {
	l := waiting("may I?")
	if _, err := l.Decide(Decision{Answer: "no", By: "cli:me"}); err != nil || l.Status != Failed || l.retryable(l.Verdict) {
		t.Fatalf("%v; the lane is %+v", err, l)
	}
	if got := l.AgentResult.Reasons; len(got) != 1 || got[0] != (Reason{Kind: KindRejected, Detail: "rejected by cli:me: no"}) {
		t.Errorf("got %v", got)
	}
}
