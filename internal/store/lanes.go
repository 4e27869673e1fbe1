package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
)

// ErrNotFound is wrapped by the error for an unknown lane.
var ErrNotFound = errors.New("no lane")

// conn is a database or a transaction.
type conn interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

// Get returns the lane with that id.
func (s *Store) Get(ctx context.Context, id string) (*lane.Lane, error) {
	found, err := query[*lane.Lane](ctx, s.db, `SELECT record FROM lanes WHERE id = ?`, id)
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
	return query[*lane.Lane](ctx, s.db, `SELECT record FROM lanes ORDER BY seq`)
}

// Outlines is List with only those fields of each lane that a table of them
// needs. It reads an index, so long briefs and histories cost nothing.
func (s *Store) Outlines(ctx context.Context) ([]*lane.Lane, error) {
	return query[*lane.Lane](ctx, s.db, `SELECT outline FROM lanes INDEXED BY lanes_outlines ORDER BY seq`)
}

// In returns the lanes that are in a status, oldest first.
func (s *Store) In(ctx context.Context, status lane.Status) ([]*lane.Lane, error) {
	return query[*lane.Lane](ctx, s.db, `SELECT record FROM lanes WHERE status = ? ORDER BY seq`, status)
}

// Unsettled returns the lanes that are running or being created, and with failed, those too.
func (s *Store) Unsettled(ctx context.Context, failed bool) ([]*lane.Lane, error) {
	return query[*lane.Lane](ctx, s.db, `SELECT record FROM lanes WHERE seq IN (
		SELECT seq FROM lanes WHERE status IN ('running', iif(?, 'failed', 'running'))
		UNION SELECT seq FROM lanes WHERE record ->> 'partial') ORDER BY seq`, failed)
}

// Status returns the status of the lane with that id.
func (s *Store) Status(ctx context.Context, id string) (status lane.Status, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT status FROM lanes WHERE id = ?`, id).Scan(&status)
	return status, explainDamage(err)
}

// Put stores l. Only the holder of the lane's lock may call it.
func (s *Store) Put(ctx context.Context, l *lane.Lane) error { return s.explain(put(ctx, s.db, l)) }

// Start moves l to running, unless a running lane of its repository owns
// overlapping paths; then it returns that lane and changes nothing. The test
// and the change are one transaction, so two processes cannot both pass.
func (s *Store) Start(ctx context.Context, l *lane.Lane) (rival *lane.Lane, err error) {
	defer func() { err = s.explain(err) }()
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	running, err := query[*lane.Lane](ctx, tx, `SELECT record FROM lanes WHERE status = ? AND repository = ?`, lane.Running, l.Repository)
	if err != nil {
		return nil, err
	}
	if rival := l.Rival(running); rival != nil {
		return rival, nil
	}
	started := *l
	if err := started.MoveTo(lane.Running); err != nil {
		return nil, err
	}
	if err := put(ctx, tx, &started); err != nil {
		return nil, err
	}
	if err := tx.Commit(); err != nil {
		return nil, err
	}
	*l = started
	return nil, nil
}

// Delete forgets a lane.
func (s *Store) Delete(ctx context.Context, id string) error {
	_, err := s.db.ExecContext(ctx, `DELETE FROM lanes WHERE id = ?`, id)
	return s.explain(err)
}

func put(ctx context.Context, c conn, l *lane.Lane) error {
	record, err := json.Marshal(l)
	if err != nil {
		return err
	}
	_, err = c.ExecContext(ctx, `INSERT INTO lanes (record) VALUES (?) ON CONFLICT (id) DO UPDATE SET record = excluded.record`, string(record))
	return err
}

// query decodes the JSON records that a statement selects.
func query[T any](ctx context.Context, c conn, statement string, args ...any) (_ []T, err error) {
	defer func() { err = explainDamage(err) }()
	rows, err := c.QueryContext(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var records [][]byte
	for rows.Next() {
		var record []byte
		if err := rows.Scan(&record); err != nil {
			return nil, err
		}
		records = append(records, record)
	}
	if err := rows.Err(); err != nil || len(records) == 0 {
		return nil, err
	}
	// Decoding is most of the time that a long list takes.
	const batch = 256
	all := make([]T, len(records))
	var group errgroup.Group
	for first := 0; first < len(records); first += batch {
		group.Go(func() (err error) {
			for i := first; i < min(first+batch, len(records)) && err == nil; i++ {
				err = json.Unmarshal(records[i], &all[i])
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return all, nil
}
