// Package integrate judges the changes of several lanes together, on the checkout's HEAD.
//
// Fill in a Job and call Select. Then make a temporary lane on HEAD with the job's Flags, and
// call Run with it. All merging and checking happens there, so the lanes themselves are only read.
package integrate

import (
	"context"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/attempt"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// Job is one integration.
type Job struct {
	// Supervisor runs the checks, and leads to the person's state.
	Supervisor *attempt.Supervisor
	Into       *gitrepo.Repo
	// Apply copies a passing result into the checkout.
	Apply bool
	Say   progress.Printer

	// Result is begun by Select, and completed by Run.
	Result *report.Integration
	// members are the lanes to be judged, in the order of merging.
	members []*member
	// applied says, by id, whether the checkout or its history has a lane's change.
	applied map[string]bool
}

// HasLanes reports whether Select has found anything to judge.
func (j *Job) HasLanes() bool { return len(j.members) > 0 }

// Run merges the lanes in a temporary lane on HEAD, judges them, and applies them if that is asked for.
func (j *Job) Run(ctx context.Context, temporary *store.Locked, p *plan.Plan) error {
	merger, err := newMerger(ctx, temporary.Tree, j.members)
	if err != nil {
		return err
	}
	if err := j.leaveOutConflicts(ctx, merger); err != nil {
		return err
	}
	if !j.HasLanes() {
		j.concludeWithNoLanes()
		return nil
	}
	j.warnOfDroppedChecks(p)
	if err := j.keepRevoked(ctx, temporary.Lane, p.Settings); err != nil {
		return err
	}
	if err := j.judge(ctx, temporary, p, merger); err != nil {
		return err
	}
	if err := j.keepLog(temporary); err != nil {
		return err
	}
	if j.Result.BaseFails || len(j.Result.Clashes) > 0 {
		return nil
	}
	return j.conclude(ctx, temporary, merger)
}

// judge searches for the lanes that pass together, and puts what it finds into the result.
func (j *Job) judge(ctx context.Context, temporary *store.Locked, p *plan.Plan, merger *merger) error {
	memory, err := j.openMemory(ctx, temporary, p)
	if err != nil {
		return err
	}
	session, err := j.Supervisor.Open(ctx, temporary, p)
	if err != nil {
		return err
	}
	j.Result.NothingChecked = len(p.Settings.Checks) == 0
	t := &trials{job: j, session: session, merger: merger, memory: memory, failures: map[string]failure{}, failedOn: map[string][]failure{}}
	found, err := t.search(ctx)
	j.Result.Blocked = nonnil.List(session.Blocked())
	if err := session.Close(ctx, err); err != nil {
		return err
	}
	j.describe(found, t)
	if len(found.Passing) > 0 {
		j.Result.Tree, _, err = merger.merge(ctx, j.membersAt(found.Passing))
	}
	return err
}

// warnOfDroppedChecks names the checks that a lane was judged by, and that the settings no longer have.
func (j *Job) warnOfDroppedChecks(p *plan.Plan) {
	for _, m := range j.members {
		if m.lane.Declared == nil {
			continue
		}
		if dropped := m.lane.Declared.Missing(p.Settings.Declared()).Describe(); len(dropped) > 0 {
			j.Say.Warn("the settings no longer have what lane %s had: %s", m.lane.ID, plain.Some(dropped))
			return
		}
	}
}

// keepLog copies the output of the runs out of the temporary lane.
func (j *Job) keepLog(temporary *store.Locked) error {
	if j.Result.CheckRuns == 0 {
		return nil
	}
	output, err := os.ReadFile(logs.Of(temporary.Lane).Output())
	if err != nil {
		return err
	}
	j.Result.Log = filepath.Join(j.Supervisor.Dirs.Cache(j.Into.CommonDir), "integrate.log")
	return os.WriteFile(j.Result.Log, output, 0o600)
}

// membersAt returns the members that the search knows by these indexes.
func (j *Job) membersAt(set []int) (members []*member) {
	for _, i := range set {
		members = append(members, j.members[i])
	}
	return members
}
