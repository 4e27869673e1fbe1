package store

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func mustDo(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type rowCounts struct{ attempts, verdicts, messages int }

func countRows(s *Store) (n rowCounts) {
	const count = `SELECT (SELECT count(*) FROM attempts), (SELECT count(*) FROM verdicts), (SELECT count(*) FROM messages)`
	if err := s.db.QueryRow(count).Scan(&n.attempts, &n.verdicts, &n.messages); err != nil {
		panic(err)
	}
	return n
}

func numberedDecisions(count int) (decisions []lane.Decision) {
	for i := range count {
		decisions = append(decisions, lane.Decision{ID: fmt.Sprint("a:", count-i), Answer: fmt.Sprintf("\"é\"\n%d", i), Approved: i%2 == 0})
	}
	return decisions
}

// lockNew stores a pending lane, and keeps it locked until the test ends.
func lockNew(t *testing.T, s *Store, id string) *Locked {
	t.Helper()
	locked := must(s.Lock(t.Context(), id, 0))
	t.Cleanup(locked.Unlock)
	locked.SetLane(&lane.Lane{ID: id, Status: lane.Pending})
	mustDo(t, locked.Save())
	return locked
}

// runAttempts runs an attempt for each exit code, and saves the lane as often as a run does.
// The verdict on attempt n is about the tree "tn".
func runAttempts(t *testing.T, locked *Locked, codes ...int) {
	t.Helper()
	l := locked.Lane
	must(locked.Start())
	for _, code := range codes {
		l.BeginAttempt()
		mustDo(t, locked.Enter("agent"))
		l.EndAgent(lane.AgentEnd{Exit: lane.Exit{Code: code}})
		l.BeginJudging()
		mustDo(t, locked.Enter("evidence"))
		must(l.EndAttempt(&lane.Verdict{Tree: fmt.Sprint("t", l.Begun), Reasons: l.AgentResult.Reasons}, len(codes)))
	}
	mustDo(t, locked.Save())
}

func checkTree(t *testing.T, locked *Locked, tree string) {
	t.Helper()
	locked.Lane.BeginJudging()
	must(locked.Start())
	mustDo(t, locked.Lane.Conclude(&lane.Verdict{Tree: tree, Reasons: locked.Lane.AgentResult.Reasons}))
	mustDo(t, locked.Save())
}

// wantHistory compares a lane's attempts with want, which gives each as "NUMBER: exit CODE TREE...".
func wantHistory(t *testing.T, s *Store, id string, want ...string) {
	t.Helper()
	var got []string
	for _, attempt := range must(s.Attempts(t.Context(), id)) {
		line := fmt.Sprint(attempt.Number, ":")
		if code := attempt.Result.ExitCode; code != nil {
			line += fmt.Sprint(" exit ", *code)
		}
		for _, verdict := range attempt.Verdicts {
			line += " " + verdict.Tree
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("lane %s has the history %q, want %q", id, got, want)
	}
}

func TestHistoryOutlastsRetriesChecksAndReopening(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "laneward.db")
	first := open(t, path)
	locked := lockNew(t, first, "a")
	runAttempts(t, locked, 1, 2)
	checkTree(t, locked, "checked")
	mustDo(t, locked.Lane.Requeue())
	mustDo(t, locked.Save())
	locked.Unlock()
	mustDo(t, first.Close())

	s := open(t, path)
	locked = must(s.Lock(t.Context(), "a", 0))
	defer locked.Unlock()
	must(locked.Start())
	locked.Lane.BeginAttempt()
	mustDo(t, locked.Lane.Interrupt(""))
	mustDo(t, locked.Save())
	wantHistory(t, s, "a", "1: exit 1 t1", "2: exit 2 t2 checked", "3:")

	runAttempts(t, locked, 0)
	wantHistory(t, s, "a", "1: exit 1 t1", "2: exit 2 t2 checked", "3: exit 0 t3")
}

func TestHistoryIsWrittenOnceHoweverTheLaneIsSaved(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	locked := lockNew(t, s, "a")
	runAttempts(t, locked, lane.ExitApproval)
	must(locked.Lane.Decide(lane.Decision{Approved: true}))
	must(locked.Start())
	saves := map[string]func() error{
		"Save":              locked.Save,
		"SaveFlushed":       locked.SaveFlushed,
		"SaveRelocated":     func() error { return locked.SaveRelocated(t.Context(), locked.Lane) },
		"SaveInNewCheckout": func() error { return locked.SaveInNewCheckout(t.Context(), locked.Lane, nil) },
		"Start":             func() error { return nil }, // the Start below is then the first save
	}
	want := rowCounts{attempts: 1, verdicts: 1, messages: 1}
	for name, save := range saves {
		mustDo(t, locked.Lane.Conclude(new(lane.Verdict)))
		want.verdicts++
		mustDo(t, save())
		must(locked.Start())
		mustDo(t, locked.Save())
		if got := countRows(s); got != want {
			t.Fatalf("after %s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestASaveThatFailsLosesNoVerdict(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	locked := lockNew(t, s, "a")
	runAttempts(t, locked, 0)
	must(locked.Start())
	mustDo(t, locked.Lane.Conclude(&lane.Verdict{Tree: "checked"}))

	must(s.db.Exec(`CREATE TRIGGER obstacle BEFORE INSERT ON verdicts BEGIN SELECT raise(ABORT, 'refused'); END`))
	if err := locked.Save(); err == nil || must(s.Status(t.Context(), "a")) != lane.Running {
		t.Fatalf("the lane was saved without its verdict: %v", err)
	}
	must(s.db.Exec(`DROP TRIGGER obstacle`))
	mustDo(t, locked.Save())
	wantHistory(t, s, "a", "1: exit 0 t1 checked")
}

func TestHistoryIsRemovedWithItsLane(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	removed, kept := lockNew(t, s, "removed"), lockNew(t, s, "kept")
	for _, locked := range []*Locked{removed, kept} {
		runAttempts(t, locked, 1, lane.ExitApproval)
		must(locked.Lane.Decide(lane.Decision{Approved: true}))
		mustDo(t, locked.Save())
	}
	mustDo(t, removed.Delete())
	removed.Unlock()

	lockNew(t, s, "removed")
	wantHistory(t, s, "removed")
	if decisions := must(s.Get(t.Context(), "removed")).Decisions; decisions != nil {
		t.Errorf("the new lane has the decisions %+v", decisions)
	}
	wantHistory(t, s, "kept", "1: exit 1 t1", "2: exit 10 t2")
	if got, want := countRows(s), (rowCounts{2, 2, 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestManyDecisionsKeepTheirOrder(t *testing.T) {
	t.Parallel()
	s := open(t, filepath.Join(t.TempDir(), "laneward.db"))
	want := numberedDecisions(120)
	for _, count := range []int{1, 11, len(want)} {
		mustDo(t, s.Put(t.Context(), &lane.Lane{ID: "a", Status: lane.Pending, Decisions: want[:count]}))
	}
	some, err := s.Some(t.Context(), []string{"a"})
	mustDo(t, err)
	for name, l := range map[string]*lane.Lane{"Get": must(s.Get(t.Context(), "a")), "List": must(s.List(t.Context()))[0], "Some": some[0]} {
		if !slices.Equal(l.Decisions, want) {
			t.Errorf("%s gives %+v", name, l.Decisions)
		}
	}
}
