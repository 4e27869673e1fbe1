package runner

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/propose/advice"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/nonnil"
)

// Baseline runs the install steps, setup and the checks on a commit as a lane's are run, with no
// agent. Lanes on that base and under the same settings then go by its results.
// The request needs no id.
func (r *Runner) Baseline(ctx context.Context, req Request) (result *report.Baseline, err error) {
	began := time.Now()
	r = r.reportingTo(r.Progress.Under("baseline"))
	err = r.inTemporaryLane(ctx, "baseline", req, func(ctx context.Context, locked *store.Locked, p *plan.Plan) (err error) {
		result, err = r.baselineInLane(ctx, locked, p, began)
		return err
	})
	return result, err
}

func (r *Runner) baselineInLane(ctx context.Context, locked *store.Locked, p *plan.Plan, began time.Time) (*report.Baseline, error) {
	session, err := r.Supervisor.Open(ctx, locked, p)
	if err != nil {
		return nil, err
	}
	run, err := session.CheckBase(ctx)
	blocked := session.Blocked()
	if err := session.Close(ctx, err); err != nil {
		return nil, err
	}

	l := locked.Lane
	output, err := os.ReadFile(logs.Of(l).Output())
	if err != nil {
		return nil, err
	}
	result := &report.Baseline{
		Status: lane.CheckPassed, Base: l.Base, Checkout: l.Checkout, DurationMS: time.Since(began).Milliseconds(),
		Checks: nonnil.List(run.Checks), Reasons: nonnil.List(run.Reasons), Blocked: nonnil.List(blocked),
		NothingChecked: len(run.Checks) == 0, Log: filepath.Join(r.Dirs.Cache(l.Repository), "baseline.log"),
	}
	if len(run.Reasons) > 0 {
		result.Status = lane.CheckFailed
	}
	moves, err := advice.For(ctx, locked.Tree.Repo, p.Settings)
	if err != nil {
		r.Progress.For(l.ID).Warn("cannot tell which setup commands could be install steps: %v", err)
	}
	result.InstallAdvice = nonnil.List(moves)
	return result, os.WriteFile(result.Log, output, 0o600)
}
