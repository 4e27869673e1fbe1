package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/integrate"
	"github.com/laneward/laneward/internal/util/progress"
)

// IntegrateRequest says which lanes are to be judged together.
type IntegrateRequest struct {
	// Dir is a directory of the checkout.
	Dir string
	// Lanes is empty for all the completed and unapplied lanes of the repository.
	Lanes []string
	// Apply copies a passing result into the checkout.
	Apply bool
	// Flags are for the checks. They outrank those of the lanes.
	Flags lane.Spec
	// Progress takes the messages.
	Progress progress.Reporter
}

// Integrate merges lanes onto HEAD and runs the checks on the result. If those fail, it finds the lanes that clash.
func (r *Runner) Integrate(ctx context.Context, req IntegrateRequest) (*report.Integration, error) {
	began := time.Now()
	r = r.reportingTo(req.Progress.Under("integrate"))
	into, err := r.Repo(ctx, req.Dir)
	if err != nil {
		return nil, err
	}
	job := &integrate.Job{Supervisor: r.Supervisor, Into: into, Apply: req.Apply, Say: r.say("")}
	if err := job.Select(ctx, req.Lanes); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if job.HasLanes() {
		spec, err := job.Flags(ctx, req.Flags)
		if err != nil {
			return nil, err
		}
		temporary := Request{Dir: into.Root, Base: job.Result.Base, Spec: spec}
		err = r.inTemporaryLane(ctx, "integrate", temporary, job.Run)
		if err != nil && !job.Result.Applied {
			return nil, cmp.Or(context.Cause(ctx), err)
		} else if err != nil { // an error would say that nothing was applied
			job.Say.Warn("%v", err)
		}
	}
	job.Result.DurationMS = time.Since(began).Milliseconds()
	return job.Result, nil
}
