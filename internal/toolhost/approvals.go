package toolhost

import (
	"context"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/nonnil"
)

// Approvals lists the tool calls that wait for a person, oldest first.
func (h *Host) Approvals(ctx context.Context) ([]tools.Approval, error) {
	waiting, err := h.Store.ToolApprovals(ctx, time.Now())
	return nonnil.List(waiting), err
}

// Decide records the answer to the tool call with the id d.ID, and returns it with its
// question. If it approves, Decide runs the call and returns the result too.
// The answer is recorded first, so a call never runs twice, even if this process dies in it.
func (h *Host) Decide(ctx context.Context, d lane.Decision) (lane.Decision, *tools.Result, error) {
	found, err := h.Store.ToolApproval(ctx, d.ID)
	if err != nil {
		return d, nil, err
	}
	if found == nil {
		return d, nil, fault.Input("%w or tool call has the approval %q", store.ErrNotFound, d.ID).Hint("laneward approve lists what waits")
	}
	call := found.Call
	d.Question = call.Question()
	var settings config.Settings
	if d.Approved { // before the answer is recorded, so that broken settings do not use the approval up
		if settings, err = h.Planner.Settings(lane.Subject{Checkout: call.Checkout}); err != nil {
			return d, nil, err
		}
	}

	first, err := h.Store.DecideTool(ctx, d)
	if err != nil {
		return d, nil, err
	}
	if !first {
		what := "has been answered"
		if found.Decision == nil && d.At.Unix() >= call.Expires.Unix() {
			what = "has expired"
		}
		return d, nil, fault.Input("the call of %s %s, and %w", call.Tool, what, lane.ErrNotWaiting).Hint("laneward approve lists what waits")
	}
	if !d.Approved {
		return d, nil, nil
	}
	result := tools.New(h.toolSettings(settings), func(error) {}).RunApproved(ctx, call)
	if err := h.Store.RecordToolResult(context.WithoutCancel(ctx), d.ID, result); err != nil {
		h.Progress.Warn(call.Lane, "the caller will not learn the result: "+err.Error())
	}
	return d, &result, nil
}

// approvalStatus reports what became of a call. Only the caller who made it may ask; any other gets nil.
func (h *Host) approvalStatus(ctx context.Context, caller, id string) (*tools.ApprovalStatus, error) {
	found, err := h.Store.ToolApproval(ctx, id)
	if found == nil || found.Call.Caller != caller {
		return nil, err
	}
	status := &tools.ApprovalStatus{Call: found.Call, Result: found.Result}
	if d := found.Decision; d != nil {
		status.Decided, status.Approved, status.Answer = true, d.Approved, d.Answer
	}
	return status, nil
}
