package lane

import (
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
)

// Revision is a correction that the person has sent to a lane's agent.
type Revision struct {
	Text string `json:"text"`
	// By says who sent it and through what, as in "cli:root".
	By string    `json:"by"`
	At time.Time `json:"at"`
	// After is the number of the latest attempt that had begun when it was sent, or 0.
	After int `json:"after_attempt"`
	// Question is the one that the lane waited on, if this was sent in place of an answer.
	Question string `json:"question,omitempty"`
}

// NewRevision checks the text of a correction. The store fills in After.
func NewRevision(text, by string, now time.Time) (Revision, error) {
	switch {
	case len(text) > MaxBrief:
		return Revision{}, fault.Input("the revision is over 1 MiB").Hint("keep long material in the repository, and refer to it")
	case !isText(text):
		return Revision{}, fault.Input("the revision is not UTF-8 text").Hint("save it as UTF-8, not UTF-16 or a Windows code page")
	case strings.TrimSpace(text) == "":
		return Revision{}, fault.Input("the revision is empty").Hint("say what the agent should change")
	}
	text = strings.ReplaceAll(text, "\r\n", "\n")
	return Revision{Text: strings.TrimSpace(text), By: by, At: now.UTC()}, nil
}

// CheckRevisable returns an error if no agent could act on a revision of l.
func (l *Lane) CheckRevisable() error {
	switch {
	case l.Pin != nil:
		return fault.Input("lane %s came from a bundle, and has no agent to revise its work", l.ID).Hint("laneward shell %s", l.ID)
	case !l.Spec.HasAgent():
		return fault.Input("lane %s has no agent to revise its work", l.ID).Hint("give it one: laneward run %s --agent NAME --brief FILE", l.ID)
	}
	return nil
}

// SetRevisions records all the revisions that the store has for the lane.
func (l *Lane) SetRevisions(all []Revision) { l.Revisions = all }

// HasUnreadRevision reports whether a revision was sent since the latest attempt began.
func (l *Lane) HasUnreadRevision() bool { return len(l.Revisions) > l.RevisionsRead }

// RequeueForRevision makes pending a lane that has come to its verdict without
// having read its latest revision. It does nothing to any other.
func (l *Lane) RequeueForRevision(now time.Time) error {
	if l.Verdict == nil || !l.HasUnreadRevision() {
		return nil
	}
	l.VerdictUnseen = true
	if err := l.Requeue(); err != nil {
		return err
	}
	l.Enter(string(Pending), now)
	return nil
}
