package lane

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"time"
)

// ErrNotWaiting is wrapped by the error for an answer that nothing waits for any more.
var ErrNotWaiting = errors.New("waits for no such decision")

// Decision is a person's answer to a lane's question.
type Decision struct {
	ID       string    `json:"id"`
	Question string    `json:"question"`
	Approved bool      `json:"approved"`
	Answer   string    `json:"decision"`
	By       string    `json:"resolved_by"`
	At       time.Time `json:"resolved_at"`
	// TestEdits is the digest of the edits, if the question was about tests and not the agent's own.
	TestEdits string `json:"test_edits,omitempty"`
}

// Rejection is the reason that a lane fails for when d rejects it.
func (d Decision) Rejection() Reason {
	detail := "rejected"
	if d.By != "" { // a bundle names nobody
		detail += " by " + d.By
	}
	if d.Answer != "" {
		detail += ": " + d.Answer
	}
	return Reason{Kind: KindRejected, Detail: detail}
}

// Question is what the agent asked, or else what its verdict waits to be told, or "".
func (l *Lane) Question() string {
	if l.AsksAboutTests() {
		return l.Verdict.Tests.question()
	}
	return l.AgentResult.Question
}

// AsksAboutTests reports whether l waits only for the person to accept its edits to tests.
func (l *Lane) AsksAboutTests() bool {
	return l.Status == WaitingApproval && l.Verdict != nil && l.Verdict.Tests.Needed
}

// ApprovalID names the question that l waits on, so that a late answer cannot
// be taken for that of its next. It is "" if l does not wait.
func (l *Lane) ApprovalID() string {
	if l.Status != WaitingApproval {
		return ""
	}
	question := fmt.Append(nil, "approval", l.Seed, l.Attempts, len(l.Decisions))
	if l.LostAttempts > 0 { // the attempt that replaces a lost one has the same number
		question = fmt.Appendf(question, " lost %d ", l.LostAttempts)
	}
	if l.AsksAboutTests() { // check can put a new question without a new attempt
		question = append(question, l.Verdict.Tree...)
	}
	return fmt.Sprintf("%s:%.4x", l.ID, sha256.Sum256(question))
}

// Decide answers the question of a waiting lane. Rejected, the lane has failed.
// Approved, it is completed if the question was about its tests, and else pending.
func (l *Lane) Decide(d Decision) (Decision, error) {
	if l.Status != WaitingApproval {
		return d, fmt.Errorf("lane %s is %s, and waits for no decision", l.ID, l.Status)
	}
	d.ID, d.Question = l.ApprovalID(), l.Question()
	aboutTests := l.AsksAboutTests()
	if aboutTests {
		d.TestEdits = l.Verdict.Tests.Digest
	}
	l.Decisions = append(l.Decisions, d)
	l.AgentResult.Question = ""
	switch {
	case d.Approved && aboutTests:
		return d, l.moveTo(Completed)
	case d.Approved:
		// Until it has gone on, its work is not finished.
		l.AgentResult.fail(Reason{Kind: KindAgent, Detail: "the agent has not run since it was answered"})
		return d, l.Requeue()
	case !aboutTests: // a rejection of edits lasts only as long as they do; see Conclude
		l.AgentResult.Reasons = append(l.AgentResult.Reasons, d.Rejection())
	}
	l.Verdict.Reasons = append(l.Verdict.Reasons, d.Rejection())
	return d, l.moveTo(Failed)
}

// Prompt is the brief, then every decision, then why the last attempt failed.
func (l *Lane) Prompt() string {
	var b strings.Builder
	b.WriteString(l.Spec.Brief)
	section := func(title string) {
		if b.Len() > 0 {
			b.WriteString("\n\n")
		}
		fmt.Fprintf(&b, "--- %s ---\n", title)
	}
	for _, d := range l.Decisions {
		section("APPROVAL DECISION")
		answer := cmp.Or(d.Answer, "Approved.")
		if !d.Approved {
			answer = strings.TrimSpace("Rejected. " + d.Answer)
		}
		about := "You had asked"
		if d.TestEdits != "" {
			about = "This is about your earlier work"
		}
		fmt.Fprintf(&b, "%s\n\n(%s: %s)\n", answer, about, d.Question)
	}
	if len(l.LastFailure) > 0 {
		section("THE LAST ATTEMPT FAILED")
		b.WriteString("Its edits are still in the worktree.\n")
	}
	for _, reason := range l.LastFailure {
		fmt.Fprintf(&b, "%s: %s\n", reason.Kind, reason.Sentence())
		for line := range strings.Lines(reason.Output) {
			fmt.Fprintf(&b, "  | %s\n", strings.TrimSuffix(line, "\n"))
		}
	}
	return b.String()
}
