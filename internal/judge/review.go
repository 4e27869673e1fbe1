package judge

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/worktree"
)

// Review judges again a verdict that was reached on another machine, and starts no container.
//
// All that the tree itself shows is worked out here: what has changed, ownership, conflicts and
// the edits to tests. For how the checks went it has only the word of claimed. That can
// add reasons, and cannot take one away. tree is "" for a change that is not here to judge.
func (j *Judge) Review(ctx context.Context, claimed *lane.Verdict, tree string, changed []string) (*lane.Verdict, ownership.Protected, error) {
	if tree == "" {
		v := j.tooLarge(worktree.ErrTooLarge)
		if slices.ContainsFunc(claimed.Reasons, func(r lane.Reason) bool { return r.Kind == lane.KindOwnership }) {
			v.Reasons = joinReasons(slices.Clone(j.Rules.Agent.Reasons), claimed.Reasons) // those say which limit it was
		}
		return v, j.Rules.protected(nil), nil
	}
	change, err := j.Git.Compare(ctx, tree)
	if err != nil {
		return nil, nil, err
	}
	defer change.Close()
	read, err := j.readTree(ctx, change, tree, changed)
	if err != nil {
		return nil, nil, err
	}
	v := read.verdict
	v.Checks = j.declaredOf(claimed.Checks)
	v.Reasons = joinReasons(v.Reasons, slices.DeleteFunc(slices.Clone(claimed.Reasons), showsInTree))
	if len(v.Reasons) == 0 && j.Rules.Agent.Finished() {
		v.Reasons = notPassed(v.Checks)
	}
	if len(v.Tests.Paths) > 0 && len(v.Reasons) == 0 {
		v.Tests.Tried, v.Tests.Needed, v.Tests.Reasons = claimed.Tests.Tried, claimed.Tests.Needed, claimed.Tests.Reasons
		wasDue := len(j.Rules.Checks) > 0 && j.Rules.Agent.Finished() && !j.Rules.MayEditTests
		v.Tests.Needed = v.Tests.Needed || wasDue && !v.Tests.Tried
	}
	v.Unjudged, v.Ignored, v.Blocked, v.Took = claimed.Unjudged, claimed.Ignored, claimed.Blocked, claimed.Took
	v.Renamed, v.Added, v.Deleted = claimed.Renamed, claimed.Added, claimed.Deleted
	return v, read.protected, nil
}

// showsInTree reports whether a reason is of a kind that readTree finds by itself.
func showsInTree(r lane.Reason) bool {
	isUnowned := r.Kind == lane.KindOwnership && (r.Path != "" || r.MorePaths > 0)
	return isUnowned && !r.OutsideCone || r.Kind == lane.KindConflict
}

// declaredOf returns a result for each declared check. One that claimed does not name was skipped.
func (j *Judge) declaredOf(claimed []lane.Check) []lane.Check {
	checks := j.skippedChecks()
	for i, declared := range checks {
		if at := slices.IndexFunc(claimed, func(c lane.Check) bool { return c.Name == declared.Name }); at >= 0 {
			checks[i] = claimed[at]
		}
	}
	return checks
}

// joinReasons adds to own the claimed reasons that it lacks. It leaves out a rejection of
// edits to tests, which the lane adds from its own record of the person's answers.
func joinReasons(own, claimed []lane.Reason) []lane.Reason {
	for _, reason := range claimed {
		if reason.Kind != lane.KindRejected && !slices.Contains(own, reason) {
			own = append(own, reason)
		}
	}
	return own
}

// notPassed returns a reason for each check that has not passed.
func notPassed(checks []lane.Check) (reasons []lane.Reason) {
	for _, check := range checks {
		if check.Status != lane.CheckPassed {
			reasons = append(reasons, lane.Reason{Kind: lane.KindCheck, Step: check.Name, Detail: check.Name + " has not passed"})
		}
	}
	return reasons
}
