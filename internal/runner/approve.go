package runner

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/fault"
)

// ErrNotWaiting is wrapped by the error for an answer that nothing waits for any more.
var ErrNotWaiting = errors.New("waits for no such decision")

// ErrCompleted is wrapped by the error for a retry of a lane that needs none.
var ErrCompleted = errors.New("is completed")

const maxAnswer = 64 << 10

// Decision is an answer, with the result of the tool call that it approved, if any.
type Decision struct {
	lane.Decision
	// Status is the lane's after the answer to its question.
	Status lane.Status   `json:"status,omitempty"`
	Result *tools.Result `json:"result,omitempty"`
}

// Decide answers a lane's question. id is the lane's, or that of one approval.
// id may also be that of a tool call, which runs here if it is approved.
func (r *Runner) Decide(ctx context.Context, id string, approved bool, answer, by string) (*Decision, error) {
	if answer = strings.TrimSpace(answer); len(answer) > maxAnswer || !utf8.ValidString(answer) {
		return nil, fault.Input("an answer is UTF-8 text of at most 64 KiB")
	}
	d := lane.Decision{ID: id, Approved: approved, Answer: answer, By: by, At: time.Now().UTC()}
	if tools.IsApprovalID(id) {
		return r.decideTool(ctx, d)
	}
	laneID, _, exact := strings.Cut(id, ":")
	check := func(l *lane.Lane) error {
		if l.Status == lane.WaitingApproval && (!exact || id == l.ApprovalID()) {
			return nil
		}
		if exact && !slices.ContainsFunc(l.Decisions, func(d lane.Decision) bool { return d.ID == id }) {
			return fault.Input("%w has the approval %.80q", ErrNotFound, id).Hint("laneward show %s", l.ID)
		}
		return fault.Input("lane %s is %s, and %w", l.ID, l.Status, ErrNotWaiting).Hint("laneward show %s", l.ID)
	}
	// Once before the lock too, which a lane that has gone on would be holding.
	l, err := r.store.Get(ctx, laneID)
	if err != nil {
		return nil, err
	}
	if err := check(l); err != nil {
		return nil, err
	}
	var status lane.Status
	err = r.change(ctx, laneID, func(l *lane.Lane) (err error) {
		if err = check(l); err == nil {
			d, err = l.Decide(d)
		}
		status = l.Status
		return err
	})
	return &Decision{Decision: d, Status: status}, err
}

// Retry queues a lane again, with its work kept and all its attempts ahead of it.
func (r *Runner) Retry(ctx context.Context, id string, accept ...string) error {
	if err := lane.CheckAccept(accept, lane.AcceptTests, lane.AcceptSettings); err != nil {
		return err
	}
	return r.change(ctx, id, func(l *lane.Lane) error {
		switch l.Status {
		case lane.WaitingApproval:
			return errUnanswered(l)
		case lane.Completed:
			return fault.Input("lane %s %w, and a retry would erase its verdict", id, ErrCompleted).
				Hint("to judge it again: laneward check %s; to run its agent again: laneward run %[1]s", id)
		}
		l.Accept(accept)
		if slices.Contains(accept, lane.AcceptSettings) {
			settings, err := r.load(l)
			if err != nil {
				return err
			}
			if err := r.followSettings(ctx, l, settings, "retry", accept); err != nil {
				return err
			}
		}
		return l.Requeue()
	})
}

func errUnanswered(l *lane.Lane) error {
	return fault.Input("lane %s waits for an answer", l.ID).Hint("laneward approve %s, or: laneward reject %[1]s", l.ID)
}

// change edits the record of a lane that nothing else is using.
func (r *Runner) change(ctx context.Context, id string, edit func(*lane.Lane) error) error {
	h, err := r.hold(ctx, id)
	if err != nil {
		return err
	}
	defer h.release()
	if err := edit(h.lane); err != nil {
		return err
	}
	return h.save()
}
