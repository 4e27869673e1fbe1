package store

import (
	"context"
	"encoding/json"

	"github.com/laneward/laneward/internal/lane"
)

// RecordPolicy adds a change of policy.
func (s *Store) RecordPolicy(ctx context.Context, c lane.PolicyChange) error {
	record, err := json.Marshal(c)
	if err == nil {
		_, err = s.db.ExecContext(ctx, `INSERT INTO policy_changes (record) VALUES (?)`, string(record))
	}
	return s.explain(err)
}

// PolicyVersion returns a number that grows with every change of policy.
func (s *Store) PolicyVersion(ctx context.Context) (version int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(max(seq), 0) FROM policy_changes`).Scan(&version)
	return version, explainDamage(err)
}

// PolicyChanges returns the changes made to l, its repository or every repository since l was created, in order.
func (s *Store) PolicyChanges(ctx context.Context, l *lane.Lane) ([]lane.PolicyChange, error) {
	return query[lane.PolicyChange](ctx, s.db,
		`SELECT record FROM policy_changes WHERE checkout IN (?, '') AND seq > ? AND (lane IS NULL OR lane = ?) ORDER BY seq`,
		l.Checkout, l.PolicyBase, l.ID)
}

// PolicyHistory returns every change, in order.
func (s *Store) PolicyHistory(ctx context.Context) ([]lane.PolicyChange, error) {
	return query[lane.PolicyChange](ctx, s.db, `SELECT record FROM policy_changes ORDER BY seq`)
}
