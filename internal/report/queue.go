package report

import (
	"cmp"
	"context"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/store"
)

// heldBy returns a function that says why a pending lane has not started. It says "" for one that is about to.
func (r *Reader) heldBy(ctx context.Context) (func(*lane.Lane) string, error) {
	conductor := r.Store.Conductor()
	hasConductor := conductor != nil
	if !hasConductor {
		// A stranded lane holds nothing up. One that cannot be recovered says so when it is looked at.
		_, _ = r.Recovery.ResetStranded(ctx, recovery.Reset{})
	}
	queue, err := r.Store.Queue(ctx, slotsOf(conductor))
	return func(l *lane.Lane) string {
		if l.Status != lane.Pending {
			return ""
		}
		why := cmp.Or(l.Troubled(), waitSentence(l), queue.BlockedBy(l))
		if why == "" && !hasConductor {
			return "no conductor is running: laneward serve, or: laneward run " + l.ID
		}
		return why
	}, err
}

// CanStart says whether the queue lets a lane start now, and if not, why.
func (r *Reader) CanStart(ctx context.Context, id string) (allowed bool, reason string, err error) {
	l, err := r.Recovery.Get(ctx, id)
	if err != nil {
		return false, "", err
	}
	queue, err := r.Store.Queue(ctx, slotsOf(r.Store.Conductor()))
	if err != nil {
		return false, "", err
	}
	reason = queue.BlockedBy(l)
	return reason == "", cmp.Or(reason, "ok"), nil
}

// slotsOf is how many lanes a conductor runs at once. For nil, it is how many a new one would by default.
func slotsOf(conductor *store.Conductor) int {
	if conductor == nil {
		return store.DefaultSlots
	}
	return conductor.Slots
}
