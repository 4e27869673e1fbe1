package store

import (
	"context"
	"encoding/json"

	"github.com/laneward/laneward/internal/lane"
)

// LanesOutside returns the ids of the lanes of every repository but one. It reads indexes alone.
func (s *Store) LanesOutside(ctx context.Context, repository string) ([]string, error) {
	return query[string](ctx, s.db, `SELECT json_quote(id) FROM lanes INDEXED BY lanes_by_id
		WHERE +seq IN (SELECT seq FROM lanes INDEXED BY lanes_by_status WHERE repository != ?)`, repository)
}

// PutMoved stores a lane whose checkout has changed. The history of policy is
// kept by checkout, so the lane's begins again, with changes. It is one transaction.
func (s *Store) PutMoved(ctx context.Context, l *lane.Lane, changes []lane.PolicyChange) (err error) {
	defer func() { err = s.explain(err) }()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	if err := tx.QueryRowContext(ctx, `SELECT coalesce(max(seq), 0) FROM policy_changes`).Scan(&l.PolicyBase); err != nil {
		return err
	}
	for _, change := range changes {
		record, err := json.Marshal(change)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, `INSERT INTO policy_changes (record) VALUES (?)`, string(record)); err != nil {
			return err
		}
	}
	if err := put(ctx, tx, l); err != nil {
		return err
	}
	return tx.Commit()
}
