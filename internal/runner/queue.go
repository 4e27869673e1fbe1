package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"os"
	"time"

	"github.com/gofrs/flock"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
)

// DefaultSlots is how many lanes run at once unless MAX_ACTIVE_LANES says otherwise.
const DefaultSlots = 3

// Conductor describes the process that starts pending lanes.
type Conductor struct {
	PID   int    `json:"pid"`
	Slots int    `json:"max_active_lanes"`
	URL   string `json:"url"`
}

// ClaimConductor makes this process the only conductor of this state, until release.
func (r *Runner) ClaimConductor(ctx context.Context, c Conductor) (release func(), err error) {
	lock := flock.New(r.dirs.Conductor())
	// Another process may hold it for a moment, only to see whether anyone does.
	patience, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := lock.TryLockContext(patience, 10*time.Millisecond); err != nil {
		if first := r.Conductor(); first != nil {
			return nil, fault.Input("a conductor is running already: process %d, at %s", first.PID, first.URL).Hint("use that one, or stop it first")
		}
		return nil, err
	}
	data, err := json.Marshal(c)
	if err := cmp.Or(err, os.WriteFile(lock.Path(), data, 0o600)); err != nil {
		lock.Close()
		return nil, err
	}
	return func() { lock.Close() }, nil
}

// Conductor returns the running conductor, or nil.
func (r *Runner) Conductor() *Conductor {
	lock := flock.New(r.dirs.Conductor())
	defer lock.Close()
	if free, err := lock.TryRLock(); free || err != nil {
		return nil
	}
	c := &Conductor{Slots: DefaultSlots}
	if data, err := os.ReadFile(lock.Path()); err == nil {
		_ = json.Unmarshal(data, c) // it may be only just starting
	}
	return c
}

// Lanes returns the lanes that are in a status, oldest first, as they are stored.
func (r *Runner) Lanes(ctx context.Context, status lane.Status) ([]*lane.Lane, error) {
	return r.store.In(ctx, status)
}

// Lane returns a lane's record, after any recovery that is due.
func (r *Runner) Lane(ctx context.Context, id string) (*lane.Lane, error) { return r.get(ctx, id) }

// Queue returns what pending lanes are waiting on now, given that many slots.
func (r *Runner) Queue(ctx context.Context, slots int) (lane.Queue, error) {
	running, err := r.store.In(ctx, lane.Running)
	return lane.Queue{Running: running, Slots: slots, Status: r.statusOf(ctx)}, err
}

// statusOf takes a lane that cannot be read for one that is gone, which holds back those after it.
func (r *Runner) statusOf(ctx context.Context) func(id string) lane.Status {
	return func(id string) lane.Status {
		status, _ := r.store.Status(ctx, id)
		return status
	}
}

// holdups returns a function that says why a lane has not started. It says "" for one that is about to.
func (r *Runner) holdups(ctx context.Context) (func(*lane.Lane) string, error) {
	conductor := r.Conductor()
	if conductor == nil {
		// A stranded lane holds nothing up. One that cannot be recovered says so when it is looked at.
		_, _ = r.ResetStranded(ctx, Reset{})
	}
	queue, err := r.Queue(ctx, cmp.Or(conductor, &Conductor{Slots: DefaultSlots}).Slots)
	return func(l *lane.Lane) string {
		if l.Status != lane.Pending {
			return ""
		}
		why := cmp.Or(l.Troubled(), queue.BlockedBy(l))
		if why == "" && conductor == nil {
			return "no conductor is running: laneward serve, or: laneward run " + l.ID
		}
		return why
	}, err
}

// CanStart says whether a lane may start now, as far as the queue goes, and if not, why.
func (r *Runner) CanStart(ctx context.Context, id string) (allowed bool, reason string, err error) {
	l, err := r.get(ctx, id)
	if err != nil {
		return false, "", err
	}
	queue, err := r.Queue(ctx, cmp.Or(r.Conductor(), &Conductor{Slots: DefaultSlots}).Slots)
	reason = queue.BlockedBy(l)
	return reason == "" && err == nil, cmp.Or(reason, "ok"), err
}

// Event is one write to a lane, by any process.
type Event = store.Event

// Watch yields, at every interval until ctx ends, the events since the last
// time; often there are none. It starts from the moment it is called.
func (r *Runner) Watch(ctx context.Context, interval time.Duration) (iter.Seq[[]Event], error) {
	seq, err := r.store.LastEvent(ctx)
	return func(yield func([]Event) bool) {
		for pause(ctx, interval) == nil {
			events, _ := r.store.Events(context.WithoutCancel(ctx), seq) // a failed read is tried again at the next turn
			if len(events) > 0 {
				seq = events[len(events)-1].Seq
			}
			if !yield(events) {
				return
			}
		}
	}, err
}
