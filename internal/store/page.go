package store

import (
	"context"

	"github.com/laneward/laneward/internal/lane"
)

// matching selects the lanes in status ?1 whose id holds ?2, but for those being
// created. It reads indexes alone, so the size of the records costs nothing.
const matching = `FROM lanes WHERE status = ?1 AND +seq NOT IN (SELECT seq FROM lanes WHERE record ->> 'partial') AND (?2 = '' OR +seq IN (SELECT seq FROM lanes WHERE instr(lower(id), lower(?2))))`

// Page counts the lanes in a status whose id holds text, and returns up to limit
// of them: pending ones in the order that they start, others newest first.
func (s *Store) Page(ctx context.Context, status lane.Status, text string, limit int) (page []*lane.Lane, total int, err error) {
	if err := s.db.QueryRowContext(ctx, `SELECT count(*) `+matching, status, text).Scan(&total); err != nil || total == 0 {
		return nil, 0, explainDamage(err)
	}
	order := ` ORDER BY seq DESC`
	if status == lane.Pending {
		order = ` ORDER BY seq`
	}
	page, err = query[*lane.Lane](ctx, s.db, selectLanes+`WHERE seq IN (SELECT seq `+matching+order+` LIMIT ?3)`+order, status, text, limit)
	return page, total, err
}
