package report_test

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestListsSelectByState(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("taken", "write src/taken.txt x"))
	edited := f.Run(f.Request("edited", "write src/edited.txt x"))
	f.Run(f.Request("waits", "write src/waits.txt x"))
	f.Run(f.Request("idle", "exit 0"))
	f.Run(f.Request("failed", "exit 1"))
	f.Add(f.Request("queued", "exit 0"))
	for _, id := range []string{"taken", "edited"} {
		_, _, err := f.Runner.Apply(t.Context(), id, f.Repo, false)
		check(t, err)
	}
	gittest.Commit(t, f.Repo, nil)
	gittest.Write(t, edited.Worktree, gittest.Files{"src/more.txt": "more\n"})

	want := func(names, repository, ids string) {
		t.Helper()
		states, err := report.ParseStates(strings.Fields(names))
		check(t, err)
		reports, err := f.Runner.Reports.Outline(t.Context(), report.Filter{States: states, Repository: repository})
		check(t, err)
		var got []string
		for _, r := range reports {
			got = append(got, r.ID)
			if r.Behind != 1 || r.Applied != show(t, f, r.ID).Applied {
				t.Errorf("%s is %d behind, and applied is %t", r.ID, r.Behind, r.Applied)
			}
		}
		if strings.Join(got, " ") != ids {
			t.Errorf("%s: got %q, want %q", names, got, ids)
		}
	}
	want("applied", "", "taken")
	want("unapplied", "", "edited waits")
	want("completed", f.Lane("taken").Repository, "taken edited waits idle")
	want("failed,pending stale", "", "edited failed queued")
	want("", "/another/.git", "")
	gittest.Write(t, f.Repo, gittest.Files{"src/more.txt": "more\n"})
	want("applied", "", "taken edited")

	for _, name := range []string{"", "done", "failed,"} {
		_, err := report.ParseStates([]string{name})
		runnertest.WantRefused(t, err, "is not a status")
	}
}
