package runner

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/fault"
)

const maxAnswer = 64 << 10

// Decide answers a question. id is that of a lane, of one of its approvals, or of
// a tool call. A tool call that is approved runs here.
func (r *Runner) Decide(ctx context.Context, id string, approved bool, answer, by string) (*report.Decision, error) {
	answer = strings.TrimSpace(answer)
	if len(answer) > maxAnswer || !utf8.ValidString(answer) {
		return nil, fault.Input("an answer is UTF-8 text of at most 64 KiB")
	}
	d := lane.Decision{ID: id, Approved: approved, Answer: answer, By: by, At: time.Now().UTC()}
	if !tools.IsApprovalID(id) {
		return r.decideLane(ctx, d)
	}
	d, toolResult, err := r.Tools.Decide(ctx, d)
	if err != nil {
		return nil, err
	}
	result := report.OfDecision(d)
	result.Result = toolResult
	return result, nil
}

func (r *Runner) decideLane(ctx context.Context, d lane.Decision) (*report.Decision, error) {
	laneID, _, _ := strings.Cut(d.ID, ":")
	// This is checked before the lock too, because a lane that has gone on is locked, and would be reported as busy.
	l, err := r.Store.Get(ctx, laneID)
	if err != nil {
		return nil, err
	}
	if err := checkWaitsFor(l, d.ID); err != nil {
		return nil, err
	}
	locked, err := r.Recovery.Lock(ctx, laneID)
	if err != nil {
		return nil, err
	}
	defer locked.Unlock()
	if err := checkWaitsFor(locked.Lane, d.ID); err != nil {
		return nil, err
	}
	if d, err = locked.Lane.Decide(d); err != nil {
		return nil, err
	}
	result := report.OfDecision(d)
	result.Status = locked.Lane.Status
	return result, locked.Save()
}

// checkWaitsFor refuses an answer unless l waits for one. id is the lane's, or that of one approval.
func checkWaitsFor(l *lane.Lane, id string) error {
	anyQuestion := id == l.ID
	if l.Status == lane.WaitingApproval && (anyQuestion || id == l.ApprovalID()) {
		return nil
	}
	answered := slices.ContainsFunc(l.Decisions, func(d lane.Decision) bool { return d.ID == id })
	if !anyQuestion && !answered {
		return fault.Input("%w has the approval %.80q", store.ErrNotFound, id).Hint("laneward show %s", l.ID)
	}
	return fault.Input("lane %s is %s, and %w", l.ID, l.Status, lane.ErrNotWaiting).Hint("laneward show %s", l.ID)
}

// Retry queues a lane again, with its work kept and all its attempts ahead of it.
// It ends any wait for the agent's API.
func (r *Runner) Retry(ctx context.Context, id string, accept ...string) error {
	if err := lane.CheckAccept(accept, lane.AcceptTests, lane.AcceptSettings); err != nil {
		return err
	}
	// This comes before the lock, which a `run` in some terminal keeps while it waits for the API.
	stored, err := r.Store.Get(ctx, id)
	if err != nil {
		return err
	}
	if wait := report.WaitOf(stored); wait != nil && len(accept) == 0 {
		return r.Store.LiftWaits(ctx, wait.Account)
	}
	locked, err := r.Recovery.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer locked.Unlock()
	l := locked.Lane
	switch l.Status {
	case lane.WaitingApproval:
		return errUnanswered(l)
	case lane.Completed:
		return fault.Input("lane %s is completed, and a retry would erase its verdict", id).
			Hint("to judge it again: laneward check %s; to run its agent again: laneward run %[1]s", id)
	}
	l.Accept(accept)
	if slices.Contains(accept, lane.AcceptSettings) {
		settings, err := config.LoadFor(r.Dirs, l.Subject())
		if err != nil {
			return err
		}
		l.AcceptDeclared(settings.Declared())
	}
	if err := r.liftWait(ctx, l); err != nil {
		return err
	}
	if err := l.Requeue(); err != nil {
		return err
	}
	return locked.Save()
}

func errUnanswered(l *lane.Lane) error {
	if l.AsksForBudget() {
		return fault.Input("lane %s is at its budget, and waits for an answer", l.ID).Hint("to grant as much again: laneward approve %s", l.ID)
	}
	return fault.Input("lane %s waits for an answer", l.ID).Hint("laneward approve %s, or: laneward reject %[1]s", l.ID)
}
