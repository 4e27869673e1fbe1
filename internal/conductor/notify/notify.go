// Package notify tells the person's desktop when a lane needs them.
// Call Wanted for the statuses that the person cares about, and pass those and Desktop to Watch.
package notify

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

const (
	pollInterval = 250 * time.Millisecond
	maxBody      = 300 // characters
)

// statusByEvent has the names that LANEWARD_NOTIFY takes. Of all pending lanes, only one that is out of quota is news.
var statusByEvent = map[string]lane.Status{
	"approval_required": lane.WaitingApproval,
	"lane_failed":       lane.Failed,
	"lane_completed":    lane.Completed,
	"quota_used_up":     lane.Pending,
}

// Wanted reads LANEWARD_NOTIFY, and returns the states that are worth a notification.
func Wanted(lookupEnv func(string) (string, bool)) (wanted []lane.Status, err error) {
	value, set := lookupEnv("LANEWARD_NOTIFY")
	if !set {
		value = "approval_required,lane_failed,quota_used_up"
	}
	for name := range strings.FieldsSeq(strings.ReplaceAll(value, ",", " ")) {
		status, known := statusByEvent[strings.ToLower(name)]
		if !known {
			return nil, fault.Input("LANEWARD_NOTIFY: there is no event %.40q", name).
				Hint("choose from approval_required, lane_failed, lane_completed and quota_used_up; an empty value turns notifications off")
		}
		wanted = append(wanted, status)
	}
	return wanted, nil
}

// A Message is a notification. Both parts are plain text.
type Message struct{ Summary, Body string }

// Watch sends a message whenever a lane, in any process, comes to one of the
// wanted states, until ctx ends. It drops a message that cannot be sent, because many hosts
// have no desktop.
func Watch(ctx context.Context, r *runner.Runner, wanted []lane.Status, send func(context.Context, Message) error) error {
	return Follow(ctx, r, wanted, func(_ *lane.Lane, m Message) { _ = send(ctx, m) })
}

// Follow is Watch for a caller that needs the lane too.
func Follow(ctx context.Context, r *runner.Runner, wanted []lane.Status, handle func(*lane.Lane, Message)) error {
	if len(wanted) == 0 {
		return nil
	}
	batches, err := r.Store.WatchEvents(ctx, pollInterval)
	if err != nil {
		return err
	}
	told := quotaNotices{}
	for events := range batches {
		for i, e := range events {
			// Of several changes to a lane in one batch, only the last is news.
			movedAgain := slices.ContainsFunc(events[i+1:], func(later store.Event) bool { return later.Moved && later.Lane == e.Lane })
			if !e.Moved || movedAgain || e.Status == lane.Running {
				continue
			}
			l, err := r.Recovery.Get(ctx, e.Lane)
			if err != nil || l.Status != lane.Pending && l.Status != lane.Running {
				delete(told, e.Lane)
			}
			if err == nil && l.Status == e.Status && isWanted(l, wanted) && told.isNews(l) {
				handle(l, describe(l))
			}
		}
	}
	return nil
}

// isWanted reports whether l is worth a notification. A lane that the conductor has given up
// on counts as failed.
func isWanted(l *lane.Lane, wanted []lane.Status) bool {
	if l.Paused && l.Trouble != "" {
		return slices.Contains(wanted, lane.Failed)
	}
	if l.Status == lane.Pending {
		return slices.Contains(wanted, lane.Pending) && MetQuota(l)
	}
	return slices.Contains(wanted, l.Status) && !rejected(l)
}

// rejected reports whether l failed because the person rejected it. They need not be told of that.
func rejected(l *lane.Lane) bool {
	return slices.ContainsFunc(l.Verdict.Reasons, func(r lane.Reason) bool { return r.Kind == lane.KindRejected })
}

// ButNothingChecked follows the word "completed" for a lane that had no checks.
const ButNothingChecked = ", but nothing was checked"

// describeChanges counts the files that a lane changed, its edits to tests, and its ignored paths.
func describeChanges(v *lane.Verdict) string {
	text := plain.Count(v.FileCount(), "file") + " changed"
	if n := len(v.Tests.Paths); n > 0 {
		text += ", with edits to " + plain.Count(n, "test file")
	}
	if n := len(v.Ignored); n > 0 {
		text += "; " + plain.Count(n, "ignored path") + " left out"
	}
	return text
}

// describe returns the notification for a lane that isWanted accepts.
func describe(l *lane.Lane) Message {
	what, body := "could not be run", l.Trouble
	switch {
	case MetQuota(l):
		what, body = "is out of quota", l.Wait.Sentence(time.Now())
	case l.AsksForBudget():
		what, body = "is at its budget", l.Question()
	case l.Status == lane.Completed:
		what, body = "completed", describeChanges(l.Verdict)
		if l.Verdict.NothingChecked() {
			what += ButNothingChecked
		}
	case l.Status == lane.WaitingApproval:
		what, body = "waits for approval", l.Question()
	case l.Status == lane.Failed:
		what, body = "failed", fmt.Sprintf("%s: %s", l.Verdict.Reasons[0].Kind, l.Verdict.Reasons[0].Sentence())
	}
	return Message{Summary: fmt.Sprintf("Lane %s %s", l.ID, what), Body: fmt.Sprintf("%.*s", maxBody, plain.Line(body))}
}
