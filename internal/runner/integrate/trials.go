package integrate

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/attempt"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner/integrate/search"
	"github.com/laneward/laneward/internal/util/plain"
)

// trials runs the checks on the sets of lanes that the search asks for.
type trials struct {
	job     *Job
	session *attempt.Session
	merger  *merger
	memory  memory
	// failures has why each set failed, by its printed indexes.
	failures map[string]failure
	// traces has an entry for each member, from the first failure on.
	traces []search.Traces
}

// A failure is a conflict, or the reasons of a run.
type failure struct {
	conflict *conflict
	reasons  []lane.Reason
}

func (t *trials) failureOf(set []int) failure { return t.failures[fmt.Sprint(set)] }

func (t *trials) search(ctx context.Context) (search.Result, error) {
	members := t.job.members
	lanes := make([]search.Lane, len(members))
	for i, m := range members {
		needs := common(members, m.needs)
		for _, need := range needs {
			lanes[i].Needs = append(lanes[i].Needs, slices.Index(members, need))
		}
		alone, _, err := t.merger.merge(ctx, append(needs, m))
		if err != nil {
			return search.Result{}, err
		}
		asItWasJudged := alone == m.lane.Verdict.Tree && len(m.withheld) == 0
		lanes[i].PassesAlone = asItWasJudged && t.memory.passedSameChecks(m.lane)
		lanes[i].Settled = m.inCheckout
	}
	return search.Run(lanes, func(set []int) (search.Outcome, error) { return t.try(ctx, set) })
}

// try serves as search.Try.
func (t *trials) try(ctx context.Context, set []int) (search.Outcome, error) {
	result, say := t.job.Result, t.job.Say
	members := t.job.membersAt(set)
	tree, conflict, err := t.merger.merge(ctx, members)
	if err != nil {
		return search.Outcome{}, err
	}
	if conflict != nil { // the lanes merge when all are there, but this one has built on another
		t.failures[fmt.Sprint(set)] = failure{conflict: conflict}
		return search.Outcome{Free: true}, nil
	}
	if result.NothingChecked {
		return search.Outcome{Passed: true, Free: true}, nil
	}
	what := "HEAD alone"
	if len(members) > 0 {
		what = "HEAD with " + plain.Some(idsOf(members))
	}
	if checks, passed := t.memory.recall(tree); passed {
		say.Step("%s has passed these checks before", what)
		t.noteChecks(checks)
		return search.Outcome{Passed: true, Free: true}, nil
	}

	result.CheckRuns++
	title := fmt.Sprintf("run %d: %s", result.CheckRuns, what)
	say.Step("%s", title)
	run, err := t.session.CheckTree(ctx, tree, title)
	if err != nil {
		return search.Outcome{}, err
	}
	t.noteChecks(run.Checks)
	if len(run.Reasons) == 0 {
		say.Step("run %d passed", result.CheckRuns)
		if err := t.memory.remember(tree, run.Checks); err != nil {
			say.Warn("cannot remember that: %v", err)
		}
		return search.Outcome{Passed: true}, nil
	}
	say.Step("run %d failed: %s", result.CheckRuns, run.Reasons[0].Detail)
	t.failures[fmt.Sprint(set)] = failure{reasons: run.Reasons}
	suspects, err := t.suspects(ctx, set, run.Reasons)
	return search.Outcome{Suspects: suspects}, err
}

// noteChecks puts the checks of the first set into the result.
func (t *trials) noteChecks(checks []lane.Check) {
	if len(t.job.Result.Checks) == 0 {
		t.job.Result.Checks = checks
	}
}

// suspects returns the lanes that the output of a failed run points to.
func (t *trials) suspects(ctx context.Context, set []int, reasons []lane.Reason) ([]int, error) {
	for _, m := range t.job.members[len(t.traces):] {
		patch, err := t.merger.git.ChangedLines(ctx, m.change)
		if err != nil {
			return nil, err
		}
		t.traces = append(t.traces, search.TracesOf(m.lane.Verdict.Changed, patch))
	}
	var output strings.Builder
	for _, reason := range reasons {
		output.WriteString(reason.Output + "\n")
	}
	return search.Suspects(output.String(), set, t.traces), nil
}
