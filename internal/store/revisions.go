package store

import (
	"context"
	"database/sql"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

// A revision must reach a lane that another process is running, so it is stored without the lane's
// lock. That process reads it before its next attempt. If it comes too late for that, the
// transaction that saves the verdict finds it, and queues the lane again.

const insertRevisionSQL = `INSERT INTO revisions (record, lane) VALUES (?, ?)`

// ReviseBusy stores a revision for a lane that another process has locked, and returns the lane
// as it then is. It stores nothing, and returns nil, unless the lane is running or pending.
func (s *Store) ReviseBusy(ctx context.Context, id string, revision lane.Revision) (revised *lane.Lane, err error) {
	defer s.watcher.ring() // the process that follows a remote lane passes it on
	err = s.transact(ctx, func(tx *sql.Tx) error {
		found, err := query[*lane.Lane](ctx, tx, selectLanes+`WHERE id = ? AND status IN (?, ?)`, id, lane.Running, lane.Pending)
		if err != nil || len(found) == 0 {
			return err
		}
		revised = found[0]
		if err := insertRevision(ctx, tx, revised, revision); err != nil {
			return err
		}
		return loadRevisions(ctx, tx, revised)
	})
	if err != nil {
		return nil, err
	}
	return revised, nil
}

// Revise stores a revision and queues the lane, in one transaction.
func (locked *Locked) Revise(revision lane.Revision) error {
	ctx, l := context.Background(), locked.Lane
	if l.Status == lane.WaitingApproval {
		revision.Question = l.Question()
	}
	if err := l.Requeue(); err != nil {
		return err
	}
	if l.Attempts == l.Begun { // the work has had its verdict, and needs no other before the agent goes on
		l.ChangeTask()
	}
	l.Enter(string(l.Status), time.Now())
	return locked.store.transact(ctx, func(tx *sql.Tx) error {
		if err := insertRevision(ctx, tx, l, revision); err != nil {
			return err
		}
		if err := loadRevisions(ctx, tx, l); err != nil {
			return err
		}
		return putLane(ctx, tx, l)
	})
}

// CopyRevisions stores those of a lane's revisions that this store lacks. all is the list that another store has.
func (s *Store) CopyRevisions(ctx context.Context, id string, all []lane.Revision) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		var have int
		if err := tx.QueryRowContext(ctx, `SELECT count(*) FROM revisions WHERE lane = ?`, id).Scan(&have); err != nil {
			return err
		}
		for _, revision := range all[min(have, len(all)):] {
			if err := execJSON(ctx, tx, insertRevisionSQL, revision, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// LoadRevisions gives the lane the revisions that were sent since it was locked.
func (locked *Locked) LoadRevisions(ctx context.Context) error {
	return loadRevisions(ctx, locked.store.db, locked.Lane)
}

func insertRevision(ctx context.Context, tx *sql.Tx, l *lane.Lane, revision lane.Revision) error {
	revision.After = l.Begun
	return execJSON(ctx, tx, insertRevisionSQL, revision, l.ID)
}

func loadRevisions(ctx context.Context, c conn, l *lane.Lane) error {
	all, err := query[lane.Revision](ctx, c, `SELECT record FROM revisions WHERE lane = ? ORDER BY seq`, l.ID)
	if err != nil {
		return err
	}
	l.SetRevisions(all)
	return nil
}

// requeueIfRevised keeps a verdict from standing if a revision was sent while it was being reached.
func requeueIfRevised(ctx context.Context, tx *sql.Tx, l *lane.Lane) error {
	if l.Verdict == nil {
		return nil
	}
	if err := loadRevisions(ctx, tx, l); err != nil {
		return err
	}
	return l.RequeueForRevision(time.Now())
}
