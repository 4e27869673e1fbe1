package store

import (
	"context"

	"github.com/laneward/laneward/internal/lane"
)

// pageFilter selects the lanes in status ?1 whose id contains ?2, and leaves out those
// that are being created. Each subquery is answered from an index, so no record is read.
// The plus signs keep SQLite from searching by seq, in place of the index on status.
const pageFilter = `FROM lanes WHERE status = ?1
	AND +seq NOT IN (SELECT seq FROM lanes WHERE record ->> 'partial')
	AND (?2 = '' OR +seq IN (SELECT seq FROM lanes WHERE instr(lower(id), lower(?2))))`

// Page finds the lanes in a status whose id contains text, in any letter case. It returns
// up to limit of them, and how many there are in all. Pending lanes come oldest
// first, which is the order in which they start. Others come newest first.
func (s *Store) Page(ctx context.Context, status lane.Status, text string, limit int) (page []*lane.Lane, total int, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT count(*) `+pageFilter, status, text).Scan(&total)
	if err != nil || total == 0 {
		return nil, 0, explainDamage(err)
	}
	order := ` ORDER BY seq DESC`
	if status == lane.Pending {
		order = ` ORDER BY seq`
	}
	onPage := `SELECT seq ` + pageFilter + order + ` LIMIT ?3`
	page, err = query[*lane.Lane](ctx, s.db, selectLanes+`WHERE seq IN (`+onPage+`)`+order, status, text, limit)
	return page, total, err
}
