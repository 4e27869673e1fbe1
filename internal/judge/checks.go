package judge

import (
	"context"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// CheckRun is how setup and the checks went on one tree.
type CheckRun struct {
	Checks []lane.Check
	// Reasons has one for each failed check, or else one for a failed setup.
	Reasons []lane.Reason
	// failedOnline is true if a check that failed had used the network.
	failedOnline bool
}

// FailedACheck reports whether a check ran and failed. A failed setup skips them all.
func (r *CheckRun) FailedACheck() bool {
	return slices.ContainsFunc(r.Checks, func(c lane.Check) bool { return c.Status == lane.CheckFailed })
}

func (j *Judge) skippedChecks() (checks []lane.Check) {
	for _, check := range j.Rules.Checks {
		checks = append(checks, lane.Check{Name: check.Name, Status: lane.CheckSkipped})
	}
	return checks
}

// runChecks runs setup and then the checks on a clean copy of tree. where is
// added to each title, to tell a further run from the first in progress and the log.
func (j *Judge) runChecks(ctx context.Context, tree, where string) (*CheckRun, error) {
	run, err := j.runOnce(ctx, tree, where)
	if err == nil && run.failedToRename() && j.UseWholeCopies != nil && j.UseWholeCopies() {
		return j.runOnce(ctx, tree, where+", with every file copied")
	}
	return run, err
}

// crossDevice matches how programs report EXDEV.
var crossDevice = lazyregexp.New(`(?i)\bEXDEV\b|cross-device link`)

// failedToRename reports whether a command may have failed only because an overlay cannot rename a layer's directory.
func (r *CheckRun) failedToRename() bool {
	return slices.ContainsFunc(r.Reasons, func(reason lane.Reason) bool { return crossDevice.MatchString(reason.Output) })
}

func (j *Judge) runOnce(ctx context.Context, tree, where string) (*CheckRun, error) {
	run := &CheckRun{Checks: j.skippedChecks()}
	failure, err := container.SetupFailure(j.runInCopy(ctx, tree, where, run))
	if failure != nil {
		run.Reasons = append(run.Reasons, failure.BeforeChecks())
	}
	return run, err
}

func (j *Judge) runInCopy(ctx context.Context, tree, where string, run *CheckRun) (err error) {
	c, err := j.StartCopy(ctx, tree)
	if err != nil {
		return err
	}
	defer func() { err = c.CloseAfterSetup(err) }()

	if len(j.Rules.Setup) > 0 {
		j.Say.Step("setup, on a clean copy%s", where)
	}
	if err := c.RunSetup(ctx, "setup", j.Rules.Setup, j.Rules.SetupTimeout); err != nil {
		return err
	}
	if err := c.RunSetup(ctx, "migrate", j.Rules.Migrate, j.Rules.SetupTimeout); err != nil {
		return err
	}
	for i, check := range j.Rules.Checks {
		title := "check " + check.Name + where
		j.Say.Step("%s", title)
		began, traffic := time.Now(), j.traffic()
		exit, err := c.RunStep(ctx, title, check.Command, check.Timeout)
		if err != nil {
			return err
		}
		run.Checks[i] = resultOf(check.Name, exit, time.Since(began))
		if exit.Passed() {
			continue
		}
		run.failedOnline = run.failedOnline || j.traffic() != traffic
		run.Reasons = append(run.Reasons, lane.CheckFailure(check.Name, exit))
		// After memory has run out, files in /tmp may still hold it, and would fail the next check too.
		if !c.Idle() || exit.OutOfMemoryAt > 0 {
			return nil
		}
	}
	return nil
}

func (j *Judge) traffic() int64 {
	if j.Traffic == nil {
		return 0
	}
	return j.Traffic()
}

func resultOf(name string, exit lane.Exit, took time.Duration) lane.Check {
	result := lane.Check{Name: name, Status: lane.CheckFailed, DurationMS: took.Milliseconds()}
	if exit.Passed() {
		result.Status = lane.CheckPassed
	}
	if exit.Exited() {
		result.ExitCode = &exit.Code
	}
	return result
}
