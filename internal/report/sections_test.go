package report_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestOnlyTheLatestCompletedLanesAreSortedByBeingApplied(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	complete := func(id string) {
		gittest.Write(t, f.Add(f.Request(id, "exit 0")).Worktree, gittest.Files{"src/" + id: "new\n"})
		f.Run(f.Request(id))
	}
	apply := func(id string) {
		_, _, err := f.Runner.Apply(t.Context(), id, f.Repo, false)
		check(t, err)
	}
	complete("first")
	complete("model")
	copied, err := f.Runner.Store.Get(t.Context(), "model")
	check(t, err)
	for i := range 298 {
		copied.ID = fmt.Sprint("copy-", i)
		check(t, f.Runner.Store.Put(t.Context(), copied))
	}
	complete("last")
	apply("first")
	apply("last")

	sections, err := f.Runner.Reports.Sections(t.Context(), "", func(report.Need) int { return 1 })
	check(t, err)
	var got []string
	for _, section := range sections {
		for _, card := range section.Lanes {
			got = append(got, fmt.Sprintf("%s %d: %s, applied %t", section.Need, section.Total, card.ID, card.Applied))
		}
	}
	want := []string{"completed 299: copy-297, applied false", "applied 1: last, applied true", "older 1: first, applied true"}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
