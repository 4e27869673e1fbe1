package report_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func statOf(t *testing.T, f *runnertest.Fixture, query report.ChangeQuery) *report.Stat {
	t.Helper()
	change, err := f.Runner.Reports.Change(t.Context(), "a", query)
	check(t, err)
	stat, err := change.Stat(t.Context())
	check(t, err)
	return stat
}

func wantPaths(t *testing.T, f *runnertest.Fixture, query report.ChangeQuery, want string) {
	t.Helper()
	if got := strings.Join(statOf(t, f, query).Paths(), " "); got != want {
		t.Errorf("%+v: got %q, want %q", query, got, want)
	}
}

func TestAChangeIsReadAtAnyPointOfTheHistory(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	attempt := 0
	f.Runtime.Programs["next"] = func(call *containertest.Call, _ []string) int {
		attempt++
		return f.Runtime.Programs["write"](call, []string{fmt.Sprint("src/", attempt), fmt.Sprint("attempt ", attempt)})
	}
	work := f.Run(f.Request("a", "next")).Worktree
	latest := report.ChangeQuery{Since: report.BeforeLatest}
	wantPaths(t, f, latest, "src/1")

	// The person's own edit is judged, so it is part of what their revision answers.
	gittest.Write(t, work, gittest.Files{"src/mine": "mine\n"})
	wantPaths(t, f, report.ChangeQuery{Until: report.AtVerdict}, "src/1")
	wantPaths(t, f, report.ChangeQuery{Since: report.AtVerdict}, "src/mine")
	_, err := f.Runner.Check(t.Context(), "a", nil, nil)
	check(t, err)
	_, err = f.Runner.ReviseNow(t.Context(), "a", "More.", "test", container.Streams{})
	check(t, err)

	wantPaths(t, f, latest, "src/2")
	wantPaths(t, f, report.ChangeQuery{}, "src/1 src/2 src/mine")
	wantPaths(t, f, report.ChangeQuery{Until: report.AfterAttempt(1)}, "src/1")
	wantPaths(t, f, report.ChangeQuery{Since: report.AfterAttempt(1)}, "src/2 src/mine")
	wantPaths(t, f, report.ChangeQuery{Since: report.AfterAttempt(2)}, "")

	for point, words := range map[report.Point]string{"0": "no attempt 0", "3": "its latest is 2", "x": "not the number"} {
		_, err = f.Runner.Reports.Change(t.Context(), "a", report.ChangeQuery{Since: point})
		runnertest.WantRefused(t, err, words)
	}
}

func TestAStatAgreesWithTheVerdict(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{"src/old": "1\n2\n3\n4\n", "src/a_test.go": "old\n"})
	work := f.Add(f.Request("a", "exit 0")).Worktree
	gittest.Write(t, work, gittest.Files{
		"src/old": gittest.Gone, "src/new": "1\n2\n3\n4\n5\n", "src/a_test.go": "new\n", "src/b_test.go": "b\n", "src/go.sum": "sum\n",
	})
	_, err := f.Runner.RunQueued(t.Context(), "a", true)
	check(t, err)
	stat, v := statOf(t, f, report.ChangeQuery{Until: report.AtVerdict}), f.Lane("a").Verdict
	if !stat.Judged || len(stat.Files) != v.FileCount() || stat.Added != v.Added || stat.Deleted != v.Deleted || v.Added != 4 {
		t.Errorf("got %+v\nfor the verdict %+v", stat, v)
	}

	gittest.Write(t, work, gittest.Files{"src/GIT~1": "git refuses this name\n"})
	var marks []string
	for _, file := range statOf(t, f, report.ChangeQuery{}).Files {
		marks = append(marks, fmt.Sprintf("%s:%s%s:%t", file.Path, file.Test, file.Omitted, file.Generated))
	}
	const want = "src/GIT~1:unrecorded:false src/a_test.go:changed:false src/b_test.go:new:false src/go.sum::true src/new::false"
	if got := strings.Join(marks, " "); got != want {
		t.Errorf("got %s", got)
	}
}
