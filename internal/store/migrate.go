package store

import (
	"context"
	"database/sql"
	"embed"
	"io/fs"

	"github.com/pressly/goose/v3"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/released"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
)

//go:embed migrations/*.sql
var migrations embed.FS

// migrate brings the database to the current format, and refuses a newer one.
func migrate(ctx context.Context, db *sql.DB, path string) error {
	// SQLite does not wait when two processes switch a new file to WAL.
	unlock, err := filelock.Wait(ctx, path+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	dir, err := fs.Sub(migrations, "migrations")
	if err != nil {
		return err
	}
	inGo := goose.WithGoMigrations(goose.NewGoMigration(7, &goose.GoFunc{RunTx: fillReasons}, nil))
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, dir, inGo)
	if err != nil {
		return err
	}
	have, known, err := provider.GetVersions(ctx)
	switch {
	case err != nil:
		return err
	case have > known:
		return fault.Input("its format is version %d, and this Laneward reads up to %d", have, known).Hint("upgrade Laneward")
	case have < known:
		_, err = provider.Up(ctx)
	}
	return err
}

// fillReasons is migration 7. It gives every stored reason the fields that its sentence stood for.
func fillReasons(ctx context.Context, tx *sql.Tx) error {
	type found struct {
		Lane    string
		Reasons []lane.Reason
	}
	for _, path := range []string{"$.last_failure", "$.conduct.reasons", "$.verdict.reasons", "$.verdict.tests.reasons"} {
		lists, err := query[found](ctx, tx,
			`SELECT json_object('lane', id, 'reasons', record -> ?1) FROM lanes WHERE json_type(record, ?1) = 'array'`, path)
		if err != nil {
			return err
		}
		for _, list := range lists {
			released.FillReasons(list.Reasons)
			err := execJSON(ctx, tx, `UPDATE lanes SET record = json_set(record, ?2, json(?1)) WHERE id = ?3`, list.Reasons, path, list.Lane)
			if err != nil {
				return err
			}
		}
	}
	return nil
}
