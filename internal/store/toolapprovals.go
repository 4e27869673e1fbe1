package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"reflect"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/fault"
)

const (
	// maxWaiting is how many calls of one caller may wait at once, so that it cannot flood the person with questions.
	maxWaiting = 5
	// approvalRetention is how long a call and its decision are kept after the call has expired.
	approvalRetention = 30 * 24 * time.Hour
)

// AddToolApproval stores a tool call that needs the person's approval, and returns it.
// If its caller has the same call waiting already, it stores nothing and returns that one.
func (s *Store) AddToolApproval(ctx context.Context, call tools.Approval) (tools.Approval, error) {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		const selectWaiting = `SELECT record FROM tool_approvals WHERE expires > ? AND decision IS NULL AND record ->> 'caller' = ?`
		waiting, err := query[tools.Approval](ctx, tx, selectWaiting, call.Created.Unix(), call.Caller)
		if err != nil {
			return err
		}
		for _, earlier := range waiting {
			if sameCall(earlier, call) {
				call = earlier
				return nil
			}
		}
		if len(waiting) >= maxWaiting {
			return fault.Input("%d calls of yours wait for approval already; make no more until they are answered", len(waiting))
		}
		cutoff := call.Created.Add(-approvalRetention)
		if _, err := tx.ExecContext(ctx, `DELETE FROM tool_approvals WHERE expires < ?`, cutoff.Unix()); err != nil {
			return err
		}
		return execJSON(ctx, tx, `INSERT INTO tool_approvals (record, id, expires) VALUES (?, ?, ?)`, call, call.ID, call.Expires.Unix())
	})
	return call, err
}

func sameCall(a, b tools.Approval) bool {
	return a.Tool == b.Tool && a.Lane == b.Lane && a.Checkout == b.Checkout && reflect.DeepEqual(a.Arguments, b.Arguments)
}

// ToolApprovals returns the calls that have no answer and have not expired by now, oldest first.
func (s *Store) ToolApprovals(ctx context.Context, now time.Time) ([]tools.Approval, error) {
	return query[tools.Approval](ctx, s.db, `SELECT record FROM tool_approvals WHERE expires > ? AND decision IS NULL ORDER BY expires, rowid`, now.Unix())
}

// ToolApproval is a stored tool call, with what has become of it.
type ToolApproval struct {
	Call tools.Approval
	// Decision is nil until the person has answered.
	Decision *lane.Decision
	// Result is nil until an approved call has run.
	Result *tools.Result
}

// ToolApproval returns the call with that id, or nil.
func (s *Store) ToolApproval(ctx context.Context, id string) (*ToolApproval, error) {
	found, err := query[*ToolApproval](ctx, s.db,
		`SELECT json_object('call', json(record), 'decision', json(decision), 'result', decision -> 'result') FROM tool_approvals WHERE id = ?`, id)
	if len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// DecideTool records the answer d, and returns true, if the call d.ID still waits.
// If several processes answer at once, only one of them gets true.
func (s *Store) DecideTool(ctx context.Context, d lane.Decision) (bool, error) {
	record, err := json.Marshal(d)
	if err != nil {
		return false, err
	}
	result, err := s.db.ExecContext(ctx, `UPDATE tool_approvals SET decision = ? WHERE id = ? AND expires > ? AND decision IS NULL`, string(record), d.ID, d.At.Unix())
	if err != nil {
		return false, s.explain(err)
	}
	changed, err := result.RowsAffected()
	return changed == 1, err
}

// RecordToolResult stores the result of an approved call, inside the record of its decision.
func (s *Store) RecordToolResult(ctx context.Context, id string, result tools.Result) error {
	const update = `UPDATE tool_approvals SET decision = json_set(decision, '$.result', json(?)) WHERE id = ?`
	return s.explain(execJSON(ctx, s.db, update, result, id))
}
