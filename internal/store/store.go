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

// Store is the open state database. Its methods may be called from several goroutines.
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
	if isEmptyFile(path) && len(files.WithWorktree(dirs)) > 0 {
		return nil, Damaged(fmt.Errorf("%s is empty", path))
	}
	reserve := reserveOf(path)
	s, err := connect(ctx, path, reserve)
	if err != nil && reserve.releaseIfFull() {
		s, err = connect(ctx, path, reserve)
	}
	if err != nil {
		return nil, err
	}
	reserve.ensure()
	s.dirs = dirs
	s.watcher = &watcher{
		policyVersion: s.PolicyVersion, subscribers: map[*subscriber]bool{},
		bellDir: filepath.Join(dirs.Locks(), ".watchers"), // no lane's id starts with a dot
	}
	return s, nil
}

func isEmptyFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == 0
}

// connect opens the database at path, and migrates it.
func connect(ctx context.Context, path string, reserve reserve) (*Store, error) {
	// With _txlock=immediate a transaction takes the write lock as it begins, so
	// no other process can change what it has read before it writes.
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

// explain adds the cause to err if that is a damaged database or a full disk. SQLite
// reports a full disk with many different errors, so explain looks at the free space.
func (s *Store) explain(err error) error {
	if showsDamage(err) {
		return explainDamage(err)
	}
	_, fromSQLite := errors.AsType[*sqlite.Error](err)
	if fromSQLite && !s.reserve.hasRoom(minFreeSpace) {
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
	// Every write goes to the write-ahead log first, so syncing that is enough. Closing a file
	// drops the process's POSIX locks on it, which is safe here because SQLite locks only its other files.
	log, err := os.OpenFile(path+"-wal", os.O_WRONLY, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil // SQLite syncs the database before it removes the log
	}
	if err != nil {
		return err
	}
	defer log.Close()
	return log.Sync()
}

// Close closes the database. It waits for the watcher's last read: while that has the
// connection, SQLite cannot move the write-ahead log into the database's own file.
func (s *Store) Close() error {
	s.watcher.reading.Lock()
	defer s.watcher.reading.Unlock()
	return s.db.Close()
}
