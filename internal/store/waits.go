package store

import (
	"context"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

// Waits returns, by account, the longest wait that any lane has at that time. Its MetBy is never "".
func (s *Store) Waits(ctx context.Context, now time.Time) (map[string]lane.Wait, error) {
	all, err := query[lane.Wait](ctx, s.db, `SELECT json_insert(record -> 'wait', '$.met_by', id) FROM lanes
		WHERE status IN ('pending', 'running') AND record -> 'wait' IS NOT NULL`)
	longest := map[string]lane.Wait{}
	for _, wait := range all {
		if wait.Until.After(now) && wait.Until.After(longest[wait.Account].Until) {
			longest[wait.Account] = wait
		}
	}
	return longest, err
}

// LiftWaits ends the wait of every lane that has one for that account. It needs no lane's lock.
func (s *Store) LiftWaits(ctx context.Context, account string) error {
	_, err := s.db.ExecContext(ctx, `UPDATE lanes SET record = json_remove(record, '$.wait')
		WHERE status IN ('pending', 'running') AND record ->> '$.wait.account' = ?`, account)
	return s.explain(err)
}

// dropLiftedWait keeps a save from bringing back a wait that LiftWaits has ended while the lane was locked.
func (locked *Locked) dropLiftedWait(ctx context.Context) error {
	if wait := locked.Lane.Wait; wait == nil || wait != locked.storedWait {
		return nil
	}
	stored, err := locked.store.Get(ctx, locked.ID)
	if err == nil && stored.Wait == nil {
		locked.Lane.SetWait(nil)
	}
	return err
}
