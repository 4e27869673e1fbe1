package judge

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/judge/testfiles"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree"
)

// findTestEdits returns what the change does to the tests that judge it.
func (j *Judge) findTestEdits(ctx context.Context, change *worktree.Comparison) (testfiles.Edits, error) {
	rules := testfiles.Rules{TestPaths: j.Rules.TestPaths}
	rules.BaseFile = func(name string) ([]byte, error) { return change.ReadBase(ctx, name) }
	for _, check := range j.Rules.Checks {
		rules.Commands = append(rules.Commands, check.Command)
	}
	var changes []testfiles.Change
	for _, difference := range change.Differences {
		changes = append(changes, testfiles.Change(difference))
	}
	return rules.Find(changes, func(version string) ([]byte, error) { return change.Read(ctx, version) })
}

// tryBaseTests runs the checks once more on a change that has passed them, with
// its edits to tests taken back. It notes in result whether the change needs those edits.
func (j *Judge) tryBaseTests(ctx context.Context, change *worktree.Comparison, edits testfiles.Edits, result *lane.TestEdits) error {
	if len(edits.Paths) == 0 || j.Rules.MayEditTests {
		return nil
	}
	runWithout := func(editsTo []string, where string) (*CheckRun, error) {
		tree, err := change.Restore(ctx, editsTo, edits.Merged)
		if err != nil {
			return nil, err
		}
		return j.runChecks(ctx, tree, where)
	}
	result.Tried = true
	for _, restored := range edits.RestoreSets() {
		run, err := runWithout(restored, ", with the base's tests")
		// New tests may be what failed: one can use an edited helper, or clash with the test that it was moved from.
		if err == nil && len(run.Reasons) > 0 && len(edits.Added) > 0 {
			run, err = runWithout(slices.Concat(restored, edits.Added), ", with the base's tests alone")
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
