package report_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// unchecked is a repository with no checks.
var unchecked = gittest.Files{"src/a.txt": "old\n"}

// checked is a repository whose one check passes once src/a.txt says "good".
var checked = gittest.Files{
	"src/a.txt":        "old\n",
	config.ProjectFile: `{"checks": {"lane": [{"name": "test", "command": ["grep", "good", "src/a.txt"]}]}}`,
}

func show(t *testing.T, f *runnertest.Fixture, id string) *report.Lane {
	t.Helper()
	shown, err := f.Runner.Reports.Show(t.Context(), id)
	check(t, err)
	return shown
}

func TestNoListOfAReportIsNull(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	text, err := json.Marshal(f.Add(runner.Request{ID: "a", Dir: f.Repo}))
	check(t, err)
	var fields map[string]any
	check(t, json.Unmarshal(text, &fields))
	for name, value := range fields {
		if mayBeNull := slices.Contains([]string{"exit_code", "database", "usage", "budget", "waits_until", "job"}, name); (value == nil) != mayBeNull {
			t.Errorf("%s is %v", name, value)
		}
	}
}

func TestShowSaysWhyALaneHasNotStarted(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, checked)
	f.Add(f.Request("a", "exit 0"))
	later := f.Request("b", "exit 0")
	later.Spec.After = []string{"a"}
	f.Add(later)
	wantHeld := func(id, words string) {
		t.Helper()
		if got := show(t, f, id).HeldBy; !strings.HasPrefix(got, words) || (got == "") != (words == "") {
			t.Errorf("%s is held by %q, want %q", id, got, words)
		}
	}
	wantHeld("a", "no conductor is running")
	wantHeld("b", "it comes after a, which is pending")

	release, err := f.Runner.Store.ClaimConductor(t.Context(), store.Conductor{Slots: 1})
	check(t, err)
	defer release()
	wantHeld("a", "")
	for id, want := range map[string]bool{"a": true, "b": false} {
		if allowed, reason, err := f.Runner.Reports.CanStart(t.Context(), id); allowed != want || err != nil {
			t.Errorf("%s: got %t, %q, %v", id, allowed, reason, err)
		}
	}

	gittest.Write(t, f.Repo, gittest.Files{config.ProjectFile: "{}"})
	wantHeld("a", "the settings no longer have what lane a had: the check test")
}

func TestListsAreOldestFirstAndMarkAStaleVerdict(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	edited := f.Run(f.Request("edited", "write src/a.txt new"))
	f.Run(f.Request("as-judged", "write src/a.txt new"))
	f.Add(f.Request("queued", "exit 0"))
	f.Add(f.Request("half-made", "exit 0"))
	halfMade := f.Lane("half-made")
	halfMade.Partial = true
	check(t, f.Runner.Store.Put(t.Context(), halfMade))
	gittest.Write(t, edited.Worktree, gittest.Files{"src/a.txt": "edited since\n"})

	for _, list := range []func(context.Context, report.Filter) ([]*report.Lane, error){f.Runner.Reports.Outline, f.Runner.Reports.Select} {
		lanes, err := list(t.Context(), report.Filter{})
		check(t, err)
		var got []string
		for _, l := range lanes {
			got = append(got, fmt.Sprint(l.ID, " ", l.Status, " ", l.Stale, " ", l.Added))
		}
		if want := []string{"edited completed true 1", "as-judged completed false 1", "queued pending false 0"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if !show(t, f, "edited").Stale {
		t.Error("show does not mark the verdict as stale")
	}
}

func TestTheBoardPutsWhatNeedsThePersonFirst(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("fix-failed", "exit 3"))
	asks := f.Request("fix-asks", "echo APPROVAL REQUIRED: may I?")
	asks.Spec.Brief = "# Fix the login\n\nThe details."
	f.Run(asks)
	for _, id := range []string{"other", "fix-next", "fix-last"} {
		f.Add(f.Request(id, "exit 0"))
	}

	groups, err := f.Runner.Reports.Board(t.Context(), "fix-", func(lane.Status) int { return 1 })
	check(t, err)
	var got []string
	for _, group := range groups {
		got = append(got, fmt.Sprint(group.Status, " ", group.Total))
		for _, card := range group.Lanes {
			got = append(got, card.ID+"|"+card.Title+"|"+card.Note)
		}
	}
	want := []string{
		"waiting_approval 1", "fix-asks|Fix the login|APPROVAL REQUIRED: may I?",
		"failed 1", "fix-failed||the agent exited with code 3",
		"running 0",
		"pending 2", "fix-next||no conductor is running: laneward serve, or: laneward run fix-next",
		"completed 0",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestLogsAreByAttemptAndHaveNoControlSequences(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Runtime.Programs["count"] = func(call *containertest.Call, _ []string) int {
		fmt.Fprintf(call.Stdout, "\x1b[31mrun %d\x1b[0m\n", f.Runtime.Runs("do"))
		return 1
	}
	req := f.Request("a", "count")
	req.Spec.Attempts = 2
	f.Run(req)

	for attempt, want := range []string{"run 1,run 2", "run 1", "run 2"} {
		var log strings.Builder
		check(t, f.Runner.Reports.Logs(t.Context(), "a", attempt, &log, true)) // following ends, since the lane has
		lines := strings.Split(strings.TrimSpace(log.String()), "\n")
		lines = slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "--- ") })
		if got := strings.Join(lines, ","); got != want {
			t.Errorf("attempt %d: got %q, want %q", attempt, got, want)
		}
	}
	runnertest.WantRefused(t, f.Runner.Reports.Logs(t.Context(), "a", 3, io.Discard, false), "lane a has had 2 attempts")
}

func TestAnExcerptOfALogHasWholeLines(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Add(f.Request("a", "exit 0"))
	check(t, os.MkdirAll(f.Runner.Dirs.Logs, 0o700))
	check(t, os.WriteFile(logs.Of(f.Lane("a")).Attempt(1), []byte("one\ntwo\nthree\nfo"), 0o600))

	for _, c := range []struct {
		attempt       int
		offset, limit int64
		want          report.Excerpt
	}{
		{1, 0, 100, report.Excerpt{Lines: "one\ntwo\nthree\n", Partial: "fo", Next: 14}},
		{1, 14, 100, report.Excerpt{Partial: "fo", Next: 14}},
		{1, 0, 10, report.Excerpt{Lines: "three\n", Partial: "fo", Next: 14, Skipped: true}},
		{2, 0, 100, report.Excerpt{}},
	} {
		if got, err := f.Runner.Reports.LogSince(t.Context(), "a", c.attempt, c.offset, c.limit); got != c.want || err != nil {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestRecordsKeepVerdictsThatNoLongerStand(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, checked)
	f.Run(f.Request("a", "write src/a.txt bad"))
	f.Run(f.Request("a", "write src/a.txt good", "write notes.txt new"))
	last, err := f.Runner.Check(t.Context(), "a", []string{"notes.txt"}, nil)
	check(t, err)

	records, err := f.Runner.Reports.Records(t.Context(), "a")
	check(t, err)
	var got []string
	for _, record := range records {
		for _, verdict := range record.Verdicts {
			var kinds []lane.Kind
			for _, reason := range verdict.Reasons {
				kinds = append(kinds, reason.Kind)
			}
			got = append(got, fmt.Sprint(record.ID, " ", kinds))
		}
	}
	if want := []string{"a@1 [check]", "a@2 [ownership]", "a@2 []"}; !slices.Equal(got, want) {
		t.Fatalf("got %q, want %q", got, want)
	}
	if tree := "tree:" + last.Tree; slices.Contains(records[0].Refs, tree) || !slices.Contains(records[1].Refs, tree) {
		t.Errorf("got the refs %v, then %v", records[0].Refs, records[1].Refs)
	}
}
