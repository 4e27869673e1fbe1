package store

import (
	"context"

	"github.com/laneward/laneward/internal/lane"
)

// Event is one write to a lane, by any process.
type Event struct {
	Seq  int64  `json:"seq"`
	Lane string `json:"lane_id"`
	// Status is "removed" for a lane that was deleted.
	Status lane.Status `json:"status"`
	// Moved says that the status changed.
	Moved bool `json:"moved"`
}

// LastEvent returns the Seq of the latest event.
func (s *Store) LastEvent(ctx context.Context) (seq int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(max(seq), 0) FROM lane_events`).Scan(&seq)
	return seq, explainDamage(err)
}

// Events returns those after seq, in order. Only the latest 10,000 are kept.
func (s *Store) Events(ctx context.Context, seq int64) ([]Event, error) {
	return query[Event](ctx, s.db, `SELECT json_object('seq', seq, 'lane_id', lane, 'status', status, 'moved', json(iif(moved, 'true', 'false')))
		FROM lane_events WHERE seq > ? ORDER BY seq`, seq)
}
