package store

import (
	"context"
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/lane"
)

// Entry is what the board needs to know of a lane to find its place.
type Entry struct {
	// Seq numbers the lanes in the order in which they were added.
	Seq      int64
	ID       string
	Status   lane.Status
	Checkout string
	// Troubled says that Lane.Trouble is set.
	Troubled  bool
	Dismissed bool
}

// Roster returns the lanes that match a filter, but for those that are being created. The
// lane that last entered a new phase comes first. A lane matches if each word of the filter,
// in any letter case, is in its id, its brief or the name of its checkout.
func (s *Store) Roster(ctx context.Context, filter string) (entries []Entry, err error) {
	defer func() { err = explainDamage(err) }()
	words := strings.Fields(strings.ToLower(filter))
	brief := `''` // with no filter, no record is read
	if len(words) > 0 {
		brief = `coalesce(record ->> '$.spec.brief', '')`
	}
	rows, err := s.db.QueryContext(ctx, `SELECT seq, id, status, checkout, troubled, dismissed, `+brief+`
		FROM lanes INDEXED BY lanes_roster WHERE +seq NOT IN (SELECT seq FROM lanes WHERE record ->> 'partial')
		ORDER BY since DESC, seq DESC`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var e Entry
		var status, text string
		if err := rows.Scan(&e.Seq, &e.ID, &status, &e.Checkout, &e.Troubled, &e.Dismissed, &text); err != nil {
			return nil, err
		}
		e.Status = lane.Status(status)
		if len(words) == 0 || holdsAll(e.ID+" "+filepath.Base(e.Checkout)+" "+text, words) {
			entries = append(entries, e)
		}
	}
	return entries, rows.Err()
}

// holdsAll reports whether text, in lower case, holds each of words. SQLite knows the case of ASCII letters alone.
func holdsAll(text string, words []string) bool {
	text = strings.ToLower(text)
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// Some returns the lanes with those ids, in that order. It leaves out any that is gone.
func (s *Store) Some(ctx context.Context, ids []string) ([]*lane.Lane, error) {
	return s.selectByID(ctx, wholeRecord, ids)
}

// SomeOutlines is Some with only those fields of each lane that Outlines gives.
func (s *Store) SomeOutlines(ctx context.Context, ids []string) ([]*lane.Lane, error) {
	return s.selectByID(ctx, `outline`, ids)
}

func (s *Store) selectByID(ctx context.Context, column string, ids []string) ([]*lane.Lane, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	list, _ := json.Marshal(ids) // strings always encode
	return query[*lane.Lane](ctx, s.db,
		`SELECT `+column+` FROM json_each(?) AS wanted JOIN lanes ON lanes.id = wanted.value ORDER BY wanted.key`, string(list))
}

// Checkouts returns the checkouts that lanes were added from, the one last used first. It
// leaves out those of replayed lanes, which are not the person's.
func (s *Store) Checkouts(ctx context.Context) ([]string, error) {
	return query[string](ctx, s.db, `SELECT json_quote(checkout) FROM lanes
		WHERE seq IN (SELECT max(seq) FROM lanes INDEXED BY lanes_roster GROUP BY checkout) AND record -> 'pin' IS NULL
		ORDER BY seq DESC`)
}
