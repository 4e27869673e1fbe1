package store

import (
	"context"
	"database/sql"

	"github.com/laneward/laneward/internal/lane"
)

// LanesOutside returns the ids of the lanes of every repository but one. It reads indexes alone.
func (s *Store) LanesOutside(ctx context.Context, repository string) ([]string, error) {
	return query[string](ctx, s.db, `SELECT json_quote(id) FROM lanes INDEXED BY lanes_by_id
		WHERE +seq IN (SELECT seq FROM lanes INDEXED BY lanes_by_status WHERE repository != ?)`, repository)
}

// SaveRelocated stores a lane whose repository has moved, while its checkout has not.
func (locked *Locked) SaveRelocated(ctx context.Context, moved *lane.Lane) error {
	locked.SetLane(moved)
	return locked.store.Put(ctx, moved)
}

// SaveInNewCheckout stores a lane whose checkout has changed. Changes of policy
// are kept by checkout, so the lane's history of them begins again, with changes.
func (locked *Locked) SaveInNewCheckout(ctx context.Context, moved *lane.Lane, changes []lane.PolicyChange) error {
	err := locked.store.transact(ctx, func(tx *sql.Tx) error {
		var version int64
		if err := tx.QueryRowContext(ctx, selectPolicyVersion).Scan(&version); err != nil {
			return err
		}
		moved.SetPolicyBase(version)
		for _, change := range changes {
			if err := execJSON(ctx, tx, insertPolicyChange, change); err != nil {
				return err
			}
		}
		return putLane(ctx, tx, moved)
	})
	if err != nil {
		return err
	}
	locked.store.watcher.ring()
	moved.VerdictsStored()
	locked.SetLane(moved)
	return nil
}
