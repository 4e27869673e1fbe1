package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
)

// ErrDamaged is wrapped by the error for a database that does not hold what was written to it.
var ErrDamaged = errors.New("the state database is damaged")

// Damaged returns the error for a database that has been found damaged in that way.
func Damaged(how error) error {
	return fault.Host("%w: %w", ErrDamaged, how).Hint("the lanes' files are intact; laneward doctor says how to get their work back")
}

// explainDamage names a damaged database, if that is what err comes from.
func explainDamage(err error) error {
	if err == nil || errors.Is(err, ErrDamaged) || !showsDamage(err) {
		return err
	}
	return Damaged(err)
}

func showsDamage(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		const primaryCode = 0xff
		switch failure.Code() & primaryCode {
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
			return true
		case sqlite3.SQLITE_ERROR:
			// The statements are fixed, so they fail only on a table or a record that is not as it was made.
			text := failure.Error()
			return strings.Contains(text, "no such ") || strings.Contains(text, "malformed") ||
				strings.Contains(text, "already exists") || strings.Contains(text, "unsupported file format")
		}
		return false
	}
	_, badSyntax := errors.AsType[*json.SyntaxError](err)
	_, badType := errors.AsType[*json.UnmarshalTypeError](err)
	_, badTime := errors.AsType[*time.ParseError](err)
	return badSyntax || badType || badTime
}

// Check reads every page and record, and returns the first damage that it finds.
func (s *Store) Check(ctx context.Context) error {
	var finding string
	if err := s.db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&finding); err != nil {
		return s.explain(err)
	}
	if finding != "ok" {
		return Damaged(fmt.Errorf("%s", strings.Join(strings.Fields(finding), " ")))
	}
	if _, err := s.List(ctx); err != nil {
		return s.explain(err)
	}
	_, err := s.PolicyHistory(ctx)
	return s.explain(err)
}

// CheckState reads the whole state database, if there is one, and returns the
// lanes that have files and no record. An error for damage wraps ErrDamaged.
func CheckState(ctx context.Context, dirs home.Dirs) (unrecorded []string, err error) {
	ids := files.WithWorktree(dirs) // first, since a lane is on record before it has files
	if !dirtree.MayExist(dirs.Database()) {
		return ids, nil
	}
	s, err := Open(ctx, dirs)
	if err != nil {
		return nil, err
	}
	defer s.Close()
	if err := s.Check(ctx); err != nil {
		return nil, err
	}
	if err := s.CheckRoom(); err != nil {
		return nil, err
	}
	for _, id := range ids {
		_, err := s.Get(ctx, id)
		if errors.Is(err, ErrNotFound) && dirtree.MayExist(files.Dir(dirs, id)) {
			unrecorded = append(unrecorded, id)
		}
	}
	return unrecorded, nil
}
