package lane

import (
	"crypto/sha256"
	"fmt"
)

// AgentSession is the agent's own conversation, which its next run resumes.
type AgentSession struct {
	ID string `json:"id"`
	// Task is a digest of the agent and the brief that it began with.
	Task string `json:"task"`
	// CostUSD is the agent's estimate for the whole session so far.
	CostUSD float64 `json:"cost_usd,omitempty"`

	// What the agent had been told when it last ran to its end: how many of the
	// lane's decisions and revisions, and which base its work was on.
	Decisions int    `json:"decisions,omitempty"`
	Revisions int    `json:"revisions,omitempty"`
	Base      string `json:"base"`
	// Unfinished says that its latest run was cut short.
	Unfinished bool `json:"unfinished,omitempty"`
}

func (l *Lane) taskDigest() string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(l.Spec.Agent+"\n"+l.Spec.Brief)))
}

// CanResume reports whether the lane's present agent has a session on its present brief.
func (l *Lane) CanResume() bool { return l.AgentSession.Task == l.taskDigest() }

// EnterSession records that the agent is at work in the session with that id. Call it as soon as a
// model has answered, so that even a kill leaves a session to resume. resumed says that
// the agent went on from l.AgentSession, even if it gives that a new id.
func (l *Lane) EnterSession(id string, resumed bool) {
	if !resumed {
		l.AgentSession = AgentSession{Task: l.taskDigest(), Base: l.Base}
	}
	l.AgentSession.ID, l.AgentSession.Unfinished = id, true
}

// RestoreSession undoes EnterSession, given what l.AgentSession was before.
func (l *Lane) RestoreSession(earlier AgentSession) { l.AgentSession = earlier }

// LeaveSession records that the agent has run to its end, and so has read all that it was told.
func (l *Lane) LeaveSession() {
	l.AgentSession.Decisions, l.AgentSession.Revisions = len(l.Decisions), l.RevisionsRead
	l.AgentSession.Base, l.AgentSession.Unfinished = l.Base, false
}

// AddCost counts the agent's estimate for its latest run. ofSession says that the figure includes the session's earlier runs.
func (l *Lane) AddCost(usd float64, ofSession bool) {
	if ofSession && usd > 0 {
		earlier := l.AgentSession.CostUSD
		l.AgentSession.CostUSD = usd
		if usd >= earlier { // a smaller figure has begun again at zero
			usd -= earlier
		}
	}
	if usd > 0 {
		l.usageOf(l.Begun).CostUSD += usd
	}
}
