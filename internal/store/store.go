// Package store keeps lanes and their history in SQLite, and holds the locks by
// which processes share them. Call Open, then Get to look at a lane, or Lock to
// change and save one. Many processes may use one store at once.
package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"modernc.org/sqlite"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/util/fault"
)

// Store is the state database.
type Store struct {
	db      *sql.DB
	path    string
	reserve reserve
	dirs    home.Dirs
	watcher *watcher
}

// Open opens the state database, creating or migrating it as needed. It works on a full disk too.
func Open(ctx context.Context, dirs home.Dirs) (*Store, error) {
	if err := os.MkdirAll(dirs.Locks(), 0o700); err != nil {
		return nil, err
	}
	path := dirs.Database()
	// SQLite would take an emptied file for a new one, and the lanes would seem never to have existed.
	if info, err := os.Stat(path); err == nil && info.Size() == 0 && len(files.WithWorktree(dirs)) > 0 {
		return nil, Damaged(fmt.Errorf("%s is empty", path))
	}
	reserve := reserveOf(path)
	s, err := connect(ctx, path, reserve)
	if err != nil && reserve.release() {
		s, err = connect(ctx, path, reserve)
	}
	if err != nil {
		return nil, err
	}
	reserve.keep()
	s.dirs = dirs
	s.watcher = &watcher{policyVersion: s.PolicyVersion, subscribers: map[*subscriber]bool{}}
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

// Close releases the database.
func (s *Store) Close() error { return s.db.Close() }
