package store

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// restore makes a database from a dump in testdata, and opens it without migrating it.
func restore(t *testing.T, dump string) (path string, db *sql.DB) {
	path = filepath.Join(t.TempDir(), "laneward.db")
	db = must(sql.Open("sqlite", path+"?_pragma=synchronous(off)"))
	t.Cleanup(func() { db.Close() })
	must(db.Exec(string(must(os.ReadFile(filepath.Join("testdata", dump))))))
	return path, db
}

func TestAReleasedDatabaseOpensWhole(t *testing.T) {
	for _, dump := range []string{"v5.sql", "v6.sql", "v8.sql", "v9.sql", "v12.sql"} {
		t.Run(dump, func(t *testing.T) { wantWhole(t, dump) })
	}
}

func wantWhole(t *testing.T, dump string) {
	path, old := restore(t, dump)
	stored := map[string]any{}
	for _, table := range []string{"lanes", "policy_changes", "tool_approvals"} {
		stored[table] = must(query[any](t.Context(), old, "SELECT record FROM "+table))
	}
	old.Close()

	s := open(t, path)
	var read any
	if err := json.Unmarshal(must(json.Marshal(map[string]any{
		"lanes":          must(s.List(t.Context())),
		"policy_changes": must(s.PolicyHistory(t.Context())),
		"tool_approvals": must(s.ToolApprovals(t.Context(), time.Time{})),
	})), &read); err != nil {
		t.Fatal(err)
	}
	if values := wantKept(t, "", stored, read); values < 200 {
		t.Errorf("compared only %d values", values)
	}
}

func TestAReleasedHistoryOpensWhole(t *testing.T) {
	for _, dump := range []string{"v8.sql", "v9.sql", "v12.sql"} {
		t.Run(dump, func(t *testing.T) { wantWholeHistory(t, dump) })
	}
}

func wantWholeHistory(t *testing.T, dump string) {
	path, old := restore(t, dump)
	stored := map[string]any{
		"attempts": must(query[any](t.Context(), old, `SELECT result FROM attempts ORDER BY rowid`)),
		"verdicts": must(query[any](t.Context(), old, `SELECT record FROM verdicts ORDER BY seq`)),
		"messages": must(query[any](t.Context(), old, `SELECT record FROM messages ORDER BY rowid`)),
	}
	old.Close()

	s := open(t, path)
	var results []lane.AgentResult
	var verdicts []lane.Verdict
	var decisions []lane.Decision
	for _, l := range must(s.List(t.Context())) {
		decisions = append(decisions, l.Decisions...)
		for _, attempt := range must(s.Attempts(t.Context(), l.ID)) {
			results = append(results, attempt.Result)
			verdicts = append(verdicts, attempt.Verdicts...)
			for _, v := range attempt.Verdicts {
				if v.Base != l.Base {
					t.Errorf("a verdict of %s is on %q, and the lane on %s", l.ID, v.Base, l.Base)
				}
			}
		}
	}
	var read any
	mustDo(t, json.Unmarshal(must(json.Marshal(map[string]any{"attempts": results, "verdicts": verdicts, "messages": decisions})), &read))
	if values := wantKept(t, "", stored, read); values < 200 {
		t.Errorf("compared only %d values", values)
	}
}

// wantKept checks that got holds every value of want, and counts them. It may hold more.
func wantKept(t *testing.T, at string, want, got any) (values int) {
	switch want := want.(type) {
	case map[string]any:
		got, _ := got.(map[string]any)
		for key, value := range want {
			values += wantKept(t, at+"/"+key, value, got[key])
		}
	case []any:
		got, _ := got.([]any)
		if len(got) != len(want) {
			t.Fatalf("%s has %d entries, and had %d", at, len(got), len(want))
		}
		for i := range want {
			values += wantKept(t, fmt.Sprint(at, "/", i), want[i], got[i])
		}
	default:
		if values++; got != want {
			t.Errorf("%s is %v, and was %v", at, got, want)
		}
	}
	return values
}

func TestAReleasedLaneKeepsTheChecksOfItsVerdict(t *testing.T) {
	path, old := restore(t, "v5.sql")
	old.Close()

	s := open(t, path)
	outlines, checks := must(s.Outlines(t.Context())), 0
	for i, l := range must(s.List(t.Context())) {
		var want *lane.Declared
		if l.Verdict != nil {
			terms := l.Verdict.RunConfig
			want = &lane.Declared{Checks: terms.Checks, Setup: terms.Setup}
			if terms.Database != nil && terms.Database.Migrate != nil {
				want.Setup = append(want.Setup, terms.Database.Migrate)
			}
		}
		if !reflect.DeepEqual(l.Declared, want) || outlines[i].Verdict.NothingChecked() != l.Verdict.NothingChecked() {
			t.Errorf("lane %s has %+v, want %+v; its outline has %+v", l.ID, l.Declared, want, outlines[i].Verdict)
		}
		if want != nil {
			checks += len(want.Checks)
		}
	}
	if checks == 0 {
		t.Error("no lane had a check")
	}
}
