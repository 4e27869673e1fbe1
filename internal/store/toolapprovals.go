package store

import (
	"context"
	"encoding/json"
	"reflect"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/fault"
)

const (
	// maxWaiting keeps one caller from flooding the person with questions.
	maxWaiting = 5
	// approvalRecord is how long a call and its decision stay on record.
	approvalRecord = 30 * 24 * time.Hour
)

// AddToolApproval stores a, unless its caller has the same call waiting; then it returns that one.
func (s *Store) AddToolApproval(ctx context.Context, a tools.Approval) (_ tools.Approval, err error) {
	defer func() { err = s.explain(err) }()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return a, err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	waiting, err := query[tools.Approval](ctx, tx,
		`SELECT record FROM tool_approvals WHERE expires > ? AND decision IS NULL AND record ->> 'caller' = ?`, a.Created.Unix(), a.Caller)
	if err != nil {
		return a, err
	}
	for _, w := range waiting {
		if w.Tool == a.Tool && w.Lane == a.Lane && w.Checkout == a.Checkout && reflect.DeepEqual(w.Arguments, a.Arguments) {
			return w, nil
		}
	}
	if len(waiting) >= maxWaiting {
		return a, fault.Input("%d calls of yours wait for approval already; make no more until they are answered", len(waiting))
	}
	record, err := json.Marshal(a)
	if err != nil {
		return a, err
	}
	if _, err := tx.ExecContext(ctx, `DELETE FROM tool_approvals WHERE expires < ?`, a.Created.Add(-approvalRecord).Unix()); err != nil {
		return a, err
	}
	if _, err := tx.ExecContext(ctx, `INSERT INTO tool_approvals (id, record, expires) VALUES (?, ?, ?)`, a.ID, string(record), a.Expires.Unix()); err != nil {
		return a, err
	}
	return a, tx.Commit()
}

// ToolApprovals returns the calls that still wait at a time, oldest first.
func (s *Store) ToolApprovals(ctx context.Context, now time.Time) ([]tools.Approval, error) {
	return query[tools.Approval](ctx, s.db, `SELECT record FROM tool_approvals WHERE expires > ? AND decision IS NULL ORDER BY expires, rowid`, now.Unix())
}

// ToolApproval is a call with its decision and its result, if it has them.
type ToolApproval struct {
	Call     tools.Approval
	Decision *lane.Decision
	Result   *tools.Result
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

// DecideTool records d, if its call still waits. Of any number of deciders, one gets true.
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

// RecordToolResult adds to the decision what the approved call gave.
func (s *Store) RecordToolResult(ctx context.Context, id string, result tools.Result) error {
	record, err := json.Marshal(result)
	if err == nil {
		_, err = s.db.ExecContext(ctx, `UPDATE tool_approvals SET decision = json_set(decision, '$.result', json(?)) WHERE id = ?`, string(record), id)
	}
	return s.explain(err)
}
