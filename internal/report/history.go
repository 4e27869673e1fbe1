package report

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

// Step is one thing that has happened to a lane. Exactly one of its pointers is set.
type Step struct {
	Attempt  *lane.Attempt
	Revision *lane.Revision
	Decision *lane.Decision
	// After is the number of the attempt, or of the one that the person's message followed.
	After int
	// Unread says that no attempt has been given the revision yet.
	Unread bool
}

// History returns a lane's attempts, revisions and answers in the order that its agent met them.
func (r *Reader) History(ctx context.Context, id string) ([]Step, error) {
	l, err := r.Store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	attempts, err := r.Store.Attempts(ctx, id)
	if err != nil {
		return nil, err
	}
	return stepsOf(l, attempts), nil
}

func stepsOf(l *lane.Lane, attempts []lane.Attempt) (steps []Step) {
	for i := range attempts {
		steps = append(steps, Step{Attempt: &attempts[i], After: attempts[i].Number})
	}
	steps = append(steps, messagesOf(l, attempts)...)
	// The sort is stable, so an attempt stays before the messages that followed it.
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.After, b.After) })
	return steps
}

// messagesOf returns the person's revisions and answers, oldest first. An answer does not record its
// attempt, so it is placed after the first one that asked its question and has had no reply yet.
func messagesOf(l *lane.Lane, attempts []lane.Attempt) (messages []Step) {
	for i, revision := range l.Revisions {
		messages = append(messages, Step{Revision: &revision, After: revision.After, Unread: i >= l.RevisionsRead})
	}
	for _, decision := range l.Decisions {
		messages = append(messages, Step{Decision: &decision})
	}
	slices.SortStableFunc(messages, func(a, b Step) int { return a.sentAt().Compare(b.sentAt()) })

	repliedTo := 0 // the latest attempt that a message has followed
	for i, message := range messages {
		if message.Decision != nil {
			messages[i].After = cmp.Or(firstToAsk(attempts, repliedTo, message.Decision), repliedTo)
		}
		repliedTo = messages[i].After
	}
	return messages
}

func (s Step) sentAt() time.Time {
	if s.Revision != nil {
		return s.Revision.At
	}
	return s.Decision.At
}

// firstToAsk returns the number of the first attempt beyond after that asked what d answers, or 0.
func firstToAsk(attempts []lane.Attempt, after int, d *lane.Decision) int {
	hasTheEdits := func(v lane.Verdict) bool { return v.Tests.Needed && v.Tests.Digest == d.TestEdits }
	for _, attempt := range attempts {
		asked := attempt.Result.Question == d.Question || slices.ContainsFunc(attempt.Verdicts, hasTheEdits)
		if asked && attempt.Number > after {
			return attempt.Number
		}
	}
	return 0
}
