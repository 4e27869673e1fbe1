// Package store keeps lanes in SQLite. Many processes may use one store at once.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/pressly/goose/v3"
	"modernc.org/sqlite"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
)

//go:embed migrations/*.sql
var migrations embed.FS

// Store is the state database.
type Store struct {
	db      *sql.DB
	path    string
	reserve reserve
}

// Open opens the database at the absolute path, creating or migrating it as needed.
// It works on a full disk too.
func Open(ctx context.Context, path string) (*Store, error) {
	reserve := reserveOf(path)
	s, err := connect(ctx, path, reserve)
	if err != nil && reserve.release() {
		s, err = connect(ctx, path, reserve)
	}
	if err != nil {
		return nil, err
	}
	reserve.keep()
	return s, nil
}

func connect(ctx context.Context, path string, reserve reserve) (*Store, error) {
	// Transactions take the write lock at once, so that what they read still
	// holds when they write.
	dsn := url.URL{Scheme: "file", Path: path,
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(30000)&_pragma=journal_mode(wal)&_pragma=synchronous(normal)"}
	db, err := sql.Open("sqlite", dsn.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{db: db, path: path, reserve: reserve}
	if err := migrate(ctx, db, path); err != nil {
		db.Close()
		return nil, s.explain(fmt.Errorf("open %s: %w", path, err))
	}
	return s, nil
}

// explain names a damaged database, and a full disk, which SQLite may report as any failure to open or write.
func (s *Store) explain(err error) error {
	if showsDamage(err) {
		return explainDamage(err)
	}
	if _, ours := errors.AsType[*sqlite.Error](err); ours && !s.reserve.hasRoom(scraps) {
		return fault.Host("the disk that holds %s is full: %w", s.path, err).Hint(fullHint)
	}
	return err
}

// Sync returns once all that has been stored would outlive a power cut. Without
// it, a cut leaves the database consistent but may undo the last writes.
func (s *Store) Sync() error {
	path, err := filepath.EvalSymlinks(s.path)
	if err != nil {
		return err
	}
	// Every write goes to this log first. SQLite keeps no lock on it, so closing it here releases none.
	log, err := os.OpenFile(path+"-wal", os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // SQLite syncs the database before it removes the log
	} else if err != nil {
		return err
	}
	defer log.Close()
	return log.Sync()
}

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
	provider, err := goose.NewProvider(goose.DialectSQLite3, db, dir)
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

// Close releases the database.
func (s *Store) Close() error { return s.db.Close() }
