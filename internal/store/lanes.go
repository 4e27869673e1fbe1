package store

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"os"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
)

// ErrNotFound is wrapped by the error for an unknown lane.
var ErrNotFound = errors.New("no lane")

const selectLanes = `SELECT ` + wholeRecord + ` FROM lanes `

// Get returns the lane with that id, to look at. To change a lane, call Lock.
func (s *Store) Get(ctx context.Context, id string) (*lane.Lane, error) {
	found, err := query[*lane.Lane](ctx, s.db, selectLanes+`WHERE id = ?`, id)
	if err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, fault.Input("%w named %q", ErrNotFound, id).Hint("laneward ls")
	}
	return found[0], nil
}

// List returns every lane, oldest first.
func (s *Store) List(ctx context.Context) ([]*lane.Lane, error) {
	return query[*lane.Lane](ctx, s.db, selectLanes+`ORDER BY seq`)
}

// Outlines is List with only those fields of each lane that a table of them
// needs. It reads an index, so long briefs and histories cost nothing.
func (s *Store) Outlines(ctx context.Context) ([]*lane.Lane, error) {
	return query[*lane.Lane](ctx, s.db, `SELECT outline FROM lanes INDEXED BY lanes_outlines ORDER BY seq`)
}

// IDs returns the id of every lane, oldest first.
func (s *Store) IDs(ctx context.Context) ([]string, error) {
	return query[string](ctx, s.db, `SELECT outline -> 'id' FROM lanes INDEXED BY lanes_outlines ORDER BY seq`)
}

// In returns the lanes that are in a status, oldest first.
func (s *Store) In(ctx context.Context, status lane.Status) ([]*lane.Lane, error) {
	return query[*lane.Lane](ctx, s.db, selectLanes+`WHERE status = ? ORDER BY seq`, status)
}

// Unsettled returns the lanes that are running or being created. With failed, it adds the failed ones.
func (s *Store) Unsettled(ctx context.Context, failed bool) ([]*lane.Lane, error) {
	return query[*lane.Lane](ctx, s.db, selectLanes+`WHERE seq IN (
		SELECT seq FROM lanes WHERE status IN ('running', iif(?, 'failed', 'running'))
		UNION SELECT seq FROM lanes WHERE record ->> 'partial') ORDER BY seq`, failed)
}

// Status returns the status of the lane with that id.
func (s *Store) Status(ctx context.Context, id string) (status lane.Status, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT status FROM lanes WHERE id = ?`, id).Scan(&status)
	return status, explainDamage(err)
}

// Statuses returns Status in the form that lane.Queue takes. A lane that cannot
// be read counts as gone, which holds back the lanes that come after it.
func (s *Store) Statuses(ctx context.Context) func(id string) lane.Status {
	return func(id string) lane.Status {
		status, _ := s.Status(ctx, id)
		return status
	}
}

// Queue returns what pending lanes are waiting on now, if that many may run at once on this machine.
func (s *Store) Queue(ctx context.Context, slots int) (lane.Queue, error) {
	running, err := s.In(ctx, lane.Running)
	queue := lane.Queue{Running: running, Slots: slots, Status: s.Statuses(ctx)}
	// Settings that cannot be read are reported when a remote lane starts.
	if cluster, _ := config.LoadKubernetes(s.dirs); cluster.IsSet() {
		queue.RemoteSlots = cluster.MaxActive
	}
	return queue, err
}

// Put stores l and its history, in one transaction. The caller must have the lane's lock; see Locked.Save.
func (s *Store) Put(ctx context.Context, l *lane.Lane) error {
	if err := s.transact(ctx, func(tx *sql.Tx) error { return putLane(ctx, tx, l) }); err != nil {
		return err
	}
	l.VerdictsStored()
	return nil
}

// Start moves l to running, unless a running lane of its repository owns
// overlapping paths; then it returns that lane and changes nothing. The test
// and the change are one transaction, so two processes cannot both pass.
func (s *Store) Start(ctx context.Context, l *lane.Lane) (rival *lane.Lane, err error) {
	started := *l
	err = s.transact(ctx, func(tx *sql.Tx) error {
		running, err := query[*lane.Lane](ctx, tx, selectLanes+`WHERE status = ? AND repository = ?`, lane.Running, l.Repository)
		if err != nil {
			return err
		}
		if rival = l.Rival(running); rival != nil {
			return nil
		}
		if err := started.Start(); err != nil {
			return err
		}
		return putLane(ctx, tx, &started)
	})
	if err != nil || rival != nil {
		return rival, err
	}
	l.VerdictsStored()
	return nil, l.Start()
}

// Delete removes a lane's record and its history. The caller must have the lane's lock.
func (s *Store) Delete(ctx context.Context, id string) error {
	slog.Debug("lane removed", "lane", id)
	if !s.reserve.hasRoom(lastReserveSize) {
		_ = os.Remove(s.reserve.last()) // it may have been spent
	}
	_, err := s.db.ExecContext(ctx, `DELETE FROM lanes WHERE id = ?`, id)
	return s.explain(err)
}

func putLane(ctx context.Context, tx *sql.Tx, l *lane.Lane) error {
	if err := requeueIfRevised(ctx, tx, l); err != nil {
		return err
	}
	slog.Debug("lane saved", "lane", l.ID, "status", l.Status, "phase", l.Phase(), "attempt", l.Begun, "paused", l.Paused)
	const upsert = `INSERT INTO lanes (record) VALUES (json_remove(?, '$.decisions', '$.revisions')) ON CONFLICT (id) DO UPDATE SET record = excluded.record`
	if err := execJSON(ctx, tx, upsert, l); err != nil {
		return err
	}
	return putHistory(ctx, tx, l)
}
