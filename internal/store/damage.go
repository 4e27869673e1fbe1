package store

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
)

// ErrDamaged is wrapped by the error for a database that does not hold what was written to it.
var ErrDamaged = errors.New("the state database is damaged")

// Damaged wraps how, which describes the damage, in ErrDamaged, and adds a hint for the person.
func Damaged(how error) error {
	return fault.Host("%w: %w", ErrDamaged, how).Hint("the lanes' files are intact; laneward doctor says how to get their work back")
}

// explainDamage returns Damaged(err) if err comes from a damaged database, and otherwise err itself.
func explainDamage(err error) error {
	if err == nil || errors.Is(err, ErrDamaged) || !showsDamage(err) {
		return err
	}
	return Damaged(err)
}

// showsDamage reports whether err means that SQLite's file, a table or a JSON record is not as it was written.
func showsDamage(err error) bool {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		const primaryCode = 0xff // the higher bits give details
		switch failure.Code() & primaryCode {
		case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB:
			return true
		case sqlite3.SQLITE_ERROR:
			// Our statements are valid, so these errors come from the data. SQLite gives them no codes of their own.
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

// Check reads every page of the database, and decodes the lanes, their history and
// the changes of policy. It returns an error for the first damage that it finds.
func (s *Store) Check(ctx context.Context) error {
	var finding string
	if err := s.db.QueryRowContext(ctx, `PRAGMA integrity_check(1)`).Scan(&finding); err != nil {
		return s.explain(err)
	}
	if finding != "ok" {
		oneLine := strings.Join(strings.Fields(finding), " ")
		return Damaged(errors.New(oneLine))
	}
	return s.explain(s.decodeEverything(ctx))
}

// decodeEverything finds the damage that SQLite cannot: a record that is not the JSON that was stored.
func (s *Store) decodeEverything(ctx context.Context) error {
	if _, err := s.List(ctx); err != nil { // this reads the messages too
		return err
	}
	if _, err := query[lane.AgentResult](ctx, s.db, `SELECT result FROM attempts`); err != nil {
		return err
	}
	if _, err := query[lane.Verdict](ctx, s.db, `SELECT record FROM verdicts`); err != nil {
		return err
	}
	_, err := s.PolicyHistory(ctx)
	return err
}

// CheckState opens and checks the state database, if there is one. It returns the ids
// of the lanes that have files on disk and no record. An error for damage wraps ErrDamaged.
func CheckState(ctx context.Context, dirs home.Dirs) (unrecorded []string, err error) {
	// A new lane gets its record before its files. Listing the files first keeps it from looking unrecorded.
	ids := files.WithWorktree(dirs)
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
