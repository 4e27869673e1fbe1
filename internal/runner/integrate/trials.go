package integrate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/attempt"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/integrate/search"
	"github.com/laneward/laneward/internal/util/lazyregexp"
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
	// failedOn has the failed runs on each tree that has not passed since.
	failedOn map[string][]failure
	// traces has an entry for each member, from the first failure on.
	traces []search.Traces
}

// A failure is a conflict, or the reasons of a run.
type failure struct {
	conflict *conflict
	run      int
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
	what := nameSet(members)
	if earlier, passed := t.memory.recall(tree); passed {
		say.Step("%s has passed these checks before", what)
		t.noteChecks(set, earlier.Checks)
		t.noteFlaky(members, earlier.Failures, "an earlier integration saw the checks fail and then pass")
		return search.Outcome{Passed: true, Free: true}, nil
	}

	result.CheckRuns++
	title := fmt.Sprintf("run %d: %s", result.CheckRuns, what)
	if len(t.failedOn[tree]) > 0 {
		title += " (again, to confirm the failure)"
	}
	say.Step("%s", title)
	run, err := t.session.CheckTree(ctx, tree, title)
	if err != nil {
		return search.Outcome{}, err
	}
	t.noteChecks(set, run.Checks)
	if len(run.Reasons) == 0 {
		say.Step("run %d passed", result.CheckRuns)
		t.notePass(members, tree, run.Checks)
		return search.Outcome{Passed: true}, nil
	}
	say.Step("run %d failed: %s", result.CheckRuns, run.Reasons[0].Detail)
	failed := failure{run: result.CheckRuns, reasons: run.Reasons}
	t.failures[fmt.Sprint(set)] = failed
	t.failedOn[tree] = append(t.failedOn[tree], failed)
	return t.outcomeOf(ctx, set, run.Reasons)
}

// noteChecks puts the checks of a run into the result, if it had all the lanes.
func (t *trials) noteChecks(set []int, checks []lane.Check) {
	if len(set) == len(t.job.members) {
		t.job.Result.Checks = checks
	}
}

// notePass remembers that the latest run has passed on tree, and reports the earlier ones that failed on it.
func (t *trials) notePass(members []*member, tree string, checks []lane.Check) {
	var runs []int
	var reasons []lane.Reason
	for _, failed := range t.failedOn[tree] {
		runs, reasons = append(runs, failed.run), failed.reasons
	}
	delete(t.failedOn, tree)
	t.noteFlaky(members, reasons, fmt.Sprintf("%s failed and run %d passed", nameRuns(runs), t.job.Result.CheckRuns))
	if err := t.memory.remember(tree, pass{At: time.Now(), Checks: checks, Failures: reasons}); err != nil {
		t.job.Say.Warn("cannot remember that: %v", err)
	}
}

// noteFlaky reports why the checks once failed on a tree that has passed, if they did.
func (t *trials) noteFlaky(members []*member, reasons []lane.Reason, seen string) {
	if len(reasons) == 0 {
		return
	}
	t.job.Result.Flaky = append(t.job.Result.Flaky, report.Flaky{
		Lanes: idsOf(members), Reasons: reasons, Detail: seen + " on the same tree: " + nameSet(members),
	})
}

func nameSet(members []*member) string {
	if len(members) == 0 {
		return "HEAD alone"
	}
	return "HEAD with " + plain.Some(idsOf(members))
}

// outcomeOf tells the search how a run has failed, and which lanes its output points to.
func (t *trials) outcomeOf(ctx context.Context, set []int, reasons []lane.Reason) (search.Outcome, error) {
	for _, m := range t.job.members[len(t.traces):] {
		patch, err := t.merger.git.ChangedLines(ctx, m.change)
		if err != nil {
			return search.Outcome{}, err
		}
		t.traces = append(t.traces, search.TracesOf(m.lane.Verdict.Changed, patch))
	}
	var steps []string
	var output strings.Builder
	for _, reason := range reasons {
		steps = append(steps, reason.Step)
		output.WriteString(reason.Output + "\n")
	}
	return search.Outcome{
		Suspects: search.Suspects(output.String(), set, t.traces),
		Steps:    steps,
		Symptom:  number.ReplaceAllString(output.String(), "0"),
	}, nil
}

// number matches the times, counts and addresses in which two reports of one failure differ.
var number = lazyregexp.New(`0x[\da-f]+|\d+(\.\d+)?`)
