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
	Seq    int64
	ID     string
	Status lane.Status
	// Troubled says that Lane.Trouble is set.
	Troubled  bool
	Dismissed bool
	// OutOfQuota says that the lane waits for a quota that is used up, and has not been stopped.
	OutOfQuota bool
}

// Roster returns the lanes that match a filter, but for those that are being created. The
// lane that last entered a new phase comes first. A lane matches if each word of the filter,
// in any letter case, is in its id, its brief or the name of its checkout.
func (s *Store) Roster(ctx context.Context, filter string) (entries []Entry, err error) {
	defer func() { err = explainDamage(err) }()
	words := strings.Fields(strings.ToLower(filter))
	isFiltered := len(words) > 0
	var e Entry
	var checkout, brief string
	columns := `seq, id, status, troubled, dismissed, quota_until > unixepoch('subsec')`
	fields := []any{&e.Seq, &e.ID, (*string)(&e.Status), &e.Troubled, &e.Dismissed, &e.OutOfQuota}
	if isFiltered { // with no filter, no record is read
		columns += `, checkout, coalesce(record ->> '$.spec.brief', '')`
		fields = append(fields, &checkout, &brief)
	}
	rows, err := s.db.QueryContext(ctx, `SELECT `+columns+`
		FROM lanes INDEXED BY lanes_roster WHERE +seq NOT IN (SELECT seq FROM lanes WHERE record ->> 'partial')
		ORDER BY since DESC, seq DESC`)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(fields...); err != nil {
			return nil, err
		}
		if !isFiltered || holdsAll(e.ID+" "+filepath.Base(checkout)+" "+brief, words) {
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
	return s.selectByID(ctx, ids, `SELECT `+wholeRecord+` FROM json_each(?) AS wanted
		JOIN lanes ON lanes.id = wanted.value ORDER BY wanted.key`)
}

// SomeOutlines is Some with only those fields of each lane that Outlines gives.
func (s *Store) SomeOutlines(ctx context.Context, ids []string) ([]*lane.Lane, error) {
	// Without the index, SQLite would make each outline anew from its record.
	return s.selectByID(ctx, ids, `SELECT outline FROM json_each(?) AS wanted
		CROSS JOIN lanes INDEXED BY lanes_outlines ON lanes.seq = (SELECT seq FROM lanes WHERE id = wanted.value) ORDER BY wanted.key`)
}

// selectByID runs a statement whose parameter is ids as JSON.
func (s *Store) selectByID(ctx context.Context, ids []string, statement string) ([]*lane.Lane, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	list, _ := json.Marshal(ids) // strings always encode
	return query[*lane.Lane](ctx, s.db, statement, string(list))
}

// Checkouts returns the checkouts that lanes were added from, the one last used first. It
// leaves out those of replayed lanes, which are not the person's.
func (s *Store) Checkouts(ctx context.Context) ([]string, error) {
	return query[string](ctx, s.db, `SELECT json_quote(checkout) FROM lanes
		WHERE seq IN (SELECT max(seq) FROM lanes INDEXED BY lanes_roster GROUP BY checkout) AND record -> 'pin' IS NULL
		ORDER BY seq DESC`)
}
