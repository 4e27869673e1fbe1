package store

import (
	"context"

	"github.com/laneward/laneward/internal/lane"
)

const (
	insertPolicyChange  = `INSERT INTO policy_changes (record) VALUES (?)`
	selectPolicyVersion = `SELECT coalesce(max(seq), 0) FROM policy_changes`
)

// RecordPolicy adds a change of policy.
func (s *Store) RecordPolicy(ctx context.Context, change lane.PolicyChange) error {
	defer s.watcher.ring()
	return s.explain(execJSON(ctx, s.db, insertPolicyChange, change))
}

// PolicyVersion returns a number that grows with every change of policy.
func (s *Store) PolicyVersion(ctx context.Context) (version int64, err error) {
	err = s.db.QueryRowContext(ctx, selectPolicyVersion).Scan(&version)
	return version, explainDamage(err)
}

// PolicyChanges returns the changes since the subject was created that bear on it, in
// order: those made to its lane, to its repository and to every repository.
func (s *Store) PolicyChanges(ctx context.Context, subject lane.Subject) ([]lane.PolicyChange, error) {
	return query[lane.PolicyChange](ctx, s.db,
		`SELECT record FROM policy_changes WHERE checkout IN (?, '') AND seq > ? AND (lane IS NULL OR lane = ?) ORDER BY seq`,
		subject.Checkout, subject.PolicyBase, subject.Lane)
}

// PolicyHistory returns every change, in order.
func (s *Store) PolicyHistory(ctx context.Context) ([]lane.PolicyChange, error) {
	return query[lane.PolicyChange](ctx, s.db, `SELECT record FROM policy_changes ORDER BY seq`)
}
