package store

import (
	"context"
	"database/sql"
	"encoding/json"

	"golang.org/x/sync/errgroup"
)

// conn is a database or a transaction.
type conn interface {
	ExecContext(context.Context, string, ...any) (sql.Result, error)
	QueryContext(context.Context, string, ...any) (*sql.Rows, error)
}

// transact runs work in a transaction, and commits that unless work fails.
func (s *Store) transact(ctx context.Context, work func(*sql.Tx) error) error {
	tx, err := s.db.BeginTx(ctx, nil)
	if err != nil {
		return s.explain(err)
	}
	defer tx.Rollback() //nolint:errcheck // does nothing after Commit
	if err := work(tx); err != nil {
		return s.explain(err)
	}
	return s.explain(tx.Commit())
}

// execJSON runs a statement whose first parameter is value as JSON.
func execJSON(ctx context.Context, c conn, statement string, value any, more ...any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	_, err = c.ExecContext(ctx, statement, append([]any{string(text)}, more...)...)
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
	return decodeAll[T](records)
}

// decodeAll uses every core, because decoding is most of the time that a long list takes.
func decodeAll[T any](records [][]byte) ([]T, error) {
	const batch = 256
	all := make([]T, len(records))
	var group errgroup.Group
	for first := 0; first < len(records); first += batch {
		group.Go(func() error {
			for i := first; i < min(first+batch, len(records)); i++ {
				if err := json.Unmarshal(records[i], &all[i]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return all, nil
}
