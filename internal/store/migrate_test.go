package store

import (
	"database/sql"
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestMigrationGivesEachLaneItsHistory(t *testing.T) {
	t.Parallel()
	for dump, want := range map[string]rowCounts{"v5.sql": {3, 2, 1}, "v6.sql": {3, 3, 1}} {
		path, old := restore(t, dump)
		old.Close()
		s := open(t, path)
		if got := countRows(s); got != want {
			t.Errorf("%s: got %+v, want %+v", dump, got, want)
		}
		for _, l := range must(s.List(t.Context())) {
			var want []lane.Attempt
			if l.Begun > 0 {
				want = []lane.Attempt{{Number: l.Begun, Result: l.AgentResult, Verdicts: []lane.Verdict{}}}
			}
			if l.Verdict != nil {
				want[0].Verdicts = []lane.Verdict{*l.Verdict}
			}
			if got := must(s.Attempts(t.Context(), l.ID)); !reflect.DeepEqual(got, want) {
				t.Errorf("%s: lane %s has %+v, want %+v", dump, l.ID, got, want)
			}
			mustDo(t, s.Put(t.Context(), l))
		}
		if got := countRows(s); got != want {
			t.Errorf("%s: saving the lanes again left %+v, want %+v", dump, got, want)
		}
		mustDo(t, s.Check(t.Context()))
	}
}

func TestMigrationGivesReasonsTheirFields(t *testing.T) {
	t.Parallel()
	path, old := restore(t, "v5.sql")
	// The sample has reasons of a verdict. These are the other places that hold some.
	must(old.Exec(`UPDATE lanes SET record = json_set(record,
		'$.last_failure', json('[{"kind": "setup", "detail": "npm ci timed out after 1m0s", "output": "<waiting>"}]'),
		'$.conduct.reasons', json('[{"kind": "agent", "detail": "the agent exited with code 3"}]'),
		'$.verdict.tests', json('{"reasons": [{"kind": "check", "detail": "unit ended its sandbox"}]}')
	) WHERE id = 'strays'`))
	old.Close()

	s := open(t, path)
	l := must(s.Get(t.Context(), "strays"))
	want := []lane.Reason{
		{Kind: lane.KindGit, Detail: "the agent tried git commit"},
		{Kind: lane.KindOwnership, Detail: "README.md is outside owned_paths", Path: "README.md"},
		{Kind: lane.KindCheck, Detail: "test exited with code 1", Step: "test", ExitCode: 1},
		{Kind: lane.KindCheck, Detail: "unit ended its sandbox", Step: "unit", SandboxEnded: true},
		{Kind: lane.KindAgent, Detail: "the agent exited with code 3", ExitCode: 3},
		{Kind: lane.KindSetup, Detail: "npm ci timed out after 1m0s", Output: "<waiting>", Step: "npm ci", TimedOut: true},
	}
	if got := slices.Concat(l.Verdict.Reasons, l.Verdict.Tests.Reasons, l.AgentResult.Reasons, l.LastFailure); !slices.Equal(got, want) {
		t.Errorf("the lane has %+v", got)
	}
	attempt := must(s.Attempts(t.Context(), l.ID))[0]
	if !reflect.DeepEqual(attempt.Verdicts[0], *l.Verdict) || !reflect.DeepEqual(attempt.Result, l.AgentResult) {
		t.Errorf("its history has %+v", attempt)
	}
}

func TestMigrationKeepsManyDecisionsInOrder(t *testing.T) {
	t.Parallel()
	path, old := restore(t, "v5.sql")
	want := numberedDecisions(25)
	mustDo(t, execJSON(t.Context(), old, `UPDATE lanes SET record = json_set(record, '$.decisions', json(?)) WHERE id = 'asks'`, want))
	old.Close()
	if got := must(open(t, path).Get(t.Context(), "asks")).Decisions; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

// contents returns a database's format, schema, lanes and events.
func contents(t *testing.T, db *sql.DB) []string {
	return must(query[string](t.Context(), db, `SELECT json_quote('format ' || max(version_id)) FROM goose_db_version
		UNION ALL SELECT json_quote(coalesce(sql, name)) FROM sqlite_schema
		UNION ALL SELECT json_quote(record || '') FROM lanes
		UNION ALL SELECT json_quote('events ' || count(*)) FROM lane_events`))
}

// Each migration is a transaction of its own. Both of these fail late, after they have written to the database.
func TestAMigrationThatFailsChangesNothing(t *testing.T) {
	t.Parallel()
	for name, tt := range map[string]struct{ obstacle, remedy string }{
		"7": {
			obstacle: `UPDATE lanes SET record = json_set(record, '$.verdict.tests.reasons', json('[7]')) WHERE id = 'accepted'`,
			remedy:   `UPDATE lanes SET record = json_remove(record, '$.verdict.tests.reasons') WHERE id = 'accepted'`,
		},
		"8": {
			obstacle: `INSERT INTO goose_db_version (version_id, is_applied) VALUES (7, 1);
				CREATE TRIGGER obstacle BEFORE UPDATE ON lanes BEGIN SELECT raise(ABORT, 'refused'); END`,
			remedy: `DROP TRIGGER obstacle`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			path, db := restore(t, "v6.sql")
			must(db.Exec(tt.obstacle))
			before := contents(t, db)
			if _, err := Open(t.Context(), dirsOf(path)); err == nil {
				t.Fatal("the database opened")
			}
			if after := contents(t, db); !slices.Equal(after, before) {
				t.Errorf("it holds %q\nand held %q", after, before)
			}
			must(db.Exec(tt.remedy))
			if got, want := countRows(open(t, path)), (rowCounts{3, 3, 1}); got != want {
				t.Errorf("the next try gave %+v, want %+v", got, want)
			}
		})
	}
}

func TestCheckFindsDamageInEveryRecord(t *testing.T) {
	t.Parallel()
	for _, damage := range []string{
		`UPDATE lanes SET record = json_set(record, '$.attempts', 'many')`,
		`UPDATE policy_changes SET record = json_set(record, '$.time', 'noon')`,
		`UPDATE attempts SET result = '{"exit_code":'`,
		`UPDATE verdicts SET record = '{"tree": 7}'`,
		`UPDATE messages SET record = '{"approved"'`,
		`DROP TABLE verdicts`,
	} {
		path, old := restore(t, "v5.sql")
		old.Close()
		s := open(t, path)
		must(s.db.Exec(damage))
		if err := s.Check(t.Context()); !errors.Is(err, ErrDamaged) {
			t.Errorf("after %s: got %v", damage, err)
		}
	}
}
