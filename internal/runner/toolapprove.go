package runner

import (
	"context"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/fault"
)

// ToolApprovals lists the tool calls that wait for a person, oldest first.
func (r *Runner) ToolApprovals(ctx context.Context) ([]tools.Approval, error) {
	waiting, err := r.store.ToolApprovals(ctx, time.Now())
	return list(waiting), err
}

// decideTool records d and, if it approves, runs the call. The record comes
// first, so a call never runs twice, even if this process dies in it.
func (r *Runner) decideTool(ctx context.Context, d lane.Decision) (*Decision, error) {
	found, err := r.store.ToolApproval(ctx, d.ID)
	if err != nil {
		return nil, err
	} else if found == nil {
		return nil, fault.Input("%w or tool call has the approval %q", ErrNotFound, d.ID).Hint("laneward approve lists what waits")
	}
	call := found.Call
	var set *tools.Set
	if d.Question = call.Question(); d.Approved { // before the record, so that broken settings do not use the approval up
		settings, err := r.settingsOf(&lane.Lane{Checkout: call.Checkout})
		if err != nil {
			return nil, err
		}
		set = tools.New(r.toolHost(settings, r.searchServer(settings)), func(error) {})
	}
	if won, err := r.store.DecideTool(ctx, d); err != nil {
		return nil, err
	} else if !won {
		what := "has been answered"
		if found.Decision == nil && d.At.Unix() >= call.Expires.Unix() {
			what = "has expired"
		}
		return nil, fault.Input("the call of %s %s, and %w", call.Tool, what, ErrNotWaiting).Hint("laneward approve lists what waits")
	}
	decision := &Decision{Decision: d}
	if d.Approved {
		decision.Result = new(set.RunApproved(ctx, call))
		if err := r.store.RecordToolResult(context.WithoutCancel(ctx), d.ID, *decision.Result); err != nil {
			r.progress.Warn(call.Lane, "the caller will not learn the result: "+err.Error())
		}
	}
	return decision, nil
}

// toolFate tells a caller of its own calls alone.
func (r *Runner) toolFate(ctx context.Context, caller, id string) (*tools.Fate, error) {
	found, err := r.store.ToolApproval(ctx, id)
	if found == nil || found.Call.Caller != caller {
		return nil, err
	}
	fate := &tools.Fate{Call: found.Call, Result: found.Result}
	if d := found.Decision; d != nil {
		fate.Decided, fate.Approved, fate.Answer = true, d.Approved, d.Answer
	}
	return fate, nil
}
