package lane

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"time"
)

// ErrNotWaiting is wrapped by the error for an answer to a question that is not open.
var ErrNotWaiting = errors.New("waits for no such decision")

// Decision is a person's answer to a lane's question.
type Decision struct {
	// ID is the lane's ApprovalID at the time of the answer.
	ID       string `json:"id"`
	Question string `json:"question"`
	Approved bool   `json:"approved"`
	// Answer is the text that the person gave with it, which may be empty.
	Answer string `json:"decision"`
	// By says who answered and through what, as in "cli:root".
	By string    `json:"resolved_by"`
	At time.Time `json:"resolved_at"`
	// TestEdits is the TestEdits.Digest that the question was about. It is "" if the agent asked the question.
	TestEdits string `json:"test_edits,omitempty"`
	// Budget says that the question was whether the lane may spend more tokens.
	Budget bool `json:"budget,omitempty"`
}

// Rejection returns the reason that a lane fails with when d rejects it.
func (d Decision) Rejection() Reason {
	detail := "rejected"
	if d.By != "" { // a bundle leaves out who answered
		detail += " by " + d.By
	}
	if d.Answer != "" {
		detail += ": " + d.Answer
	}
	return Reason{Kind: KindRejected, Detail: detail}
}

// Question returns what the person is asked: whether the lane's edits to tests are acceptable,
// whether it may spend more tokens, or the agent's own question. It is "" if there is none.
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

// ApprovalID identifies the question that l waits on, and is "" if l does not wait.
// Each question has an id of its own, so a late answer cannot be applied to a later one.
func (l *Lane) ApprovalID() string {
	if l.Status != WaitingApproval {
		return ""
	}
	identity := fmt.Append(nil, "approval", l.Seed, l.Attempts, len(l.Decisions))
	if l.LostAttempts > 0 { // the attempt that replaces a lost one has the same number
		identity = fmt.Appendf(identity, " lost %d ", l.LostAttempts)
	}
	if l.AsksAboutTests() { // `check` can ask about another tree without a new attempt
		identity = append(identity, l.Verdict.Tree...)
	}
	return fmt.Sprintf("%s:%.4x", l.ID, sha256.Sum256(identity))
}

// Decide answers the question of a waiting lane, and returns d as it was recorded.
// A rejection fails the lane. An approval completes it if the question was about
// its edits to tests, and otherwise queues it, so that the agent reads the answer.
func (l *Lane) Decide(d Decision) (Decision, error) {
	if l.Status != WaitingApproval {
		return d, fmt.Errorf("lane %s is %s, and waits for no decision", l.ID, l.Status)
	}
	d.ID = l.ApprovalID()
	d.Question, d.Budget = l.Question(), l.AsksForBudget()
	aboutTests := l.AsksAboutTests()
	if aboutTests {
		d.TestEdits = l.Verdict.Tests.Digest
	}
	l.Decisions = append(l.Decisions, d)
	l.AgentResult.Question = ""

	if d.Approved && aboutTests {
		return d, l.moveTo(Completed)
	}
	if d.Approved && d.Budget {
		l.Budget.From = l.Usage.Tokens().Spent()
	}
	if d.Approved {
		// This reason keeps `check` from passing the lane before the agent has acted on the answer.
		l.AgentResult.fail(Reason{Kind: KindAgent, Detail: "the agent has not run since it was answered"})
		return d, l.Requeue()
	}
	// A "no" to the agent also fails every later check. A "no" to edits fails
	// only the trees that still have those edits, which Conclude sees to.
	if !aboutTests {
		l.AgentResult.Reasons = append(l.AgentResult.Reasons, d.Rejection())
	}
	l.Verdict.Reasons = append(l.Verdict.Reasons, d.Rejection())
	return d, l.moveTo(Failed)
}
