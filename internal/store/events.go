package store

import (
	"context"
	"iter"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/poll"
)

// Event says that some process saved or deleted a lane. Triggers in the database record it.
type Event struct {
	// Seq numbers the events, in the order of the writes.
	Seq  int64  `json:"seq"`
	Lane string `json:"lane_id"`
	// Status is "removed" for a lane that was deleted.
	Status lane.Status `json:"status"`
	// Moved says that the status changed.
	Moved bool `json:"moved"`
}

// LastEvent returns the Seq of the latest event, or 0 if there is none.
func (s *Store) LastEvent(ctx context.Context) (seq int64, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT coalesce(max(seq), 0) FROM lane_events`).Scan(&seq)
	return seq, explainDamage(err)
}

// Events returns the events after seq, in order. Only the latest 10,000 are kept.
func (s *Store) Events(ctx context.Context, seq int64) ([]Event, error) {
	return query[Event](ctx, s.db, `SELECT json_object('seq', seq, 'lane_id', lane, 'status', status, 'moved', json(iif(moved, 'true', 'false')))
		FROM lane_events WHERE seq > ? ORDER BY seq`, seq)
}

// WatchEvents returns an iterator over the events that follow this call. Once every
// interval, until ctx ends, it yields the new events. That list is often empty.
func (s *Store) WatchEvents(ctx context.Context, interval time.Duration) (iter.Seq[[]Event], error) {
	seq, err := s.LastEvent(ctx)
	if err != nil {
		return nil, err
	}
	return func(yield func([]Event) bool) {
		for poll.Pause(ctx, interval) == nil {
			events, _ := s.Events(context.WithoutCancel(ctx), seq) // a failed read is tried again at the next turn
			if len(events) > 0 {
				seq = events[len(events)-1].Seq
			}
			if !yield(events) {
				return
			}
		}
	}, nil
}
