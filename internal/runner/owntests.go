package runner

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/judge/testfiles"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree"
)

// findTestEdits returns what the change does to the tests that judge it.
func (s *session) findTestEdits(ctx context.Context, change *worktree.Comparison) (testfiles.Edits, error) {
	rules := testfiles.Rules{Paths: s.plan.TestPaths}
	rules.BaseFile = func(name string) ([]byte, error) { return change.ReadBase(ctx, name) }
	for _, check := range s.plan.Checks {
		rules.Commands = append(rules.Commands, check.Command)
	}
	var changes []testfiles.Change
	for _, d := range change.Differences {
		changes = append(changes, testfiles.Change(d))
	}
	return rules.Find(changes, func(version string) ([]byte, error) { return change.Read(ctx, version) })
}

// tryBaseTests runs the checks of a lane that has passed them once more, with
// its edits to tests taken back, and notes in result whether it needs those edits.
func (s *session) tryBaseTests(ctx context.Context, change *worktree.Comparison, edits testfiles.Edits, result *lane.TestEdits) error {
	if len(edits.Paths) == 0 || slices.Contains(s.lane.Spec.Accept, lane.AcceptTests) {
		return nil
	}
	try := func(restored []string, where string) (*checkRun, error) {
		tree, err := change.Restore(ctx, restored, edits.Merged)
		if err != nil {
			return nil, err
		}
		return s.runChecks(ctx, tree, where)
	}
	result.Tried = true
	for _, restored := range edits.Trials() {
		run, err := try(restored, ", with the base's tests")
		// New tests may be what failed: one can use an edited helper, or clash with the test that it was moved from.
		if err == nil && len(run.Reasons) > 0 && len(edits.Added) > 0 {
			run, err = try(slices.Concat(restored, edits.Added), ", with the base's tests alone")
		}
		if err != nil {
			return err
		}
		if len(run.Reasons) > 0 {
			result.Needed, result.Reasons = true, run.Reasons
			return nil
		}
	}
	return nil
}
