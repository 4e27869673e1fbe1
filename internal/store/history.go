package store

import (
	"context"
	"database/sql"

	"github.com/laneward/laneward/internal/lane"
)

// wholeRecord is the SQL for a lane's record with the person's answers and revisions put back into it.
const wholeRecord = `iif(EXISTS (SELECT 1 FROM messages WHERE lane = lanes.id) OR EXISTS (SELECT 1 FROM revisions WHERE lane = lanes.id),
	json_patch(lanes.record, json_object(
		'decisions', json((SELECT nullif(json_group_array(json(messages.record) ORDER BY number), '[]') FROM messages WHERE lane = lanes.id)),
		'revisions', json((SELECT nullif(json_group_array(json(revisions.record) ORDER BY revisions.seq), '[]') FROM revisions WHERE lane = lanes.id)))),
	lanes.record)`

// putHistory adds what is new in l to its attempts, verdicts and messages. An
// attempt's row follows the lane until its verdict. It changes later only if a power cut
// loses the attempt, which then runs again under the same number.
func putHistory(ctx context.Context, tx *sql.Tx, l *lane.Lane) error {
	if l.Begun > 0 {
		const upsert = `INSERT INTO attempts (result, lane, number) VALUES (?, ?, ?)
			ON CONFLICT DO UPDATE SET result = excluded.result WHERE ?`
		unjudged := l.Attempts < l.Begun
		if err := execJSON(ctx, tx, upsert, l.AgentResult, l.ID, l.Begun, unjudged); err != nil {
			return err
		}
	}
	for _, v := range l.NewVerdicts() {
		const insert = `INSERT INTO verdicts (record, lane, attempt) VALUES (?, ?, ?)`
		if err := execJSON(ctx, tx, insert, v.Verdict, l.ID, v.Attempt); err != nil {
			return err
		}
	}
	for number, decision := range l.Decisions {
		const insert = `INSERT INTO messages (record, lane, number) VALUES (?, ?, ?) ON CONFLICT DO NOTHING`
		if err := execJSON(ctx, tx, insert, decision, l.ID, number); err != nil {
			return err
		}
	}
	return nil
}

// Attempts returns a lane's attempts with their verdicts, oldest first.
func (s *Store) Attempts(ctx context.Context, id string) ([]lane.Attempt, error) {
	return query[lane.Attempt](ctx, s.db, `SELECT json_object('number', number, 'result', json(result), 'verdicts', json((
			SELECT json_group_array(json(record) ORDER BY seq) FROM verdicts WHERE lane = attempts.lane AND attempt = attempts.number)))
		FROM attempts WHERE lane = ? ORDER BY number`, id)
}
