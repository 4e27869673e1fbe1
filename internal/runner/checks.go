package runner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
)

// A checkRun is how setup and the checks went on one tree.
type checkRun struct {
	Checks []lane.Check
	// Reasons has one for each failed check, in their order, or else one for a failed setup.
	Reasons []lane.Reason
}

func (r *checkRun) failedACheck() bool {
	return slices.ContainsFunc(r.Checks, func(c lane.Check) bool { return c.Status == lane.CheckFailed })
}

func (s *session) skippedChecks() (checks []lane.Check) {
	for _, check := range s.plan.Checks {
		checks = append(checks, lane.Check{Name: check.Name, Status: lane.CheckSkipped})
	}
	return checks
}

// runChecks runs setup and then the checks on tree alone, with a HOME that the
// agent never wrote. where tells a further run from the first, in progress and the log.
func (s *session) runChecks(ctx context.Context, tree, where string) (*checkRun, error) {
	run := &checkRun{Checks: s.skippedChecks()}
	err := s.download(ctx)
	if err == nil {
		err = s.inCopy(ctx, tree, "", s.snapshotPath(), func(b *box) error {
			if len(s.plan.Setup) > 0 {
				s.step("setup, on a clean copy%s", where)
			}
			if err := s.runSetup(ctx, b); err != nil {
				return err
			}
			if err := s.runMigrate(ctx, b); err != nil {
				return err
			}
			for i := range run.Checks {
				if goOn, err := s.runCheck(ctx, b, run, i, where); !goOn {
					return err
				}
			}
			return nil
		})
	}
	reason, err := setupReason(err, " before the checks")
	if reason != nil {
		run.Reasons = append(run.Reasons, *reason)
	}
	return run, err
}

// runCheck runs the i'th check, and reports whether the container is fit for the next.
func (s *session) runCheck(ctx context.Context, b *box, run *checkRun, i int, where string) (goOn bool, err error) {
	check, result := s.plan.Checks[i], &run.Checks[i]
	title := "check " + check.Name + where
	s.step("%s", title)
	began := time.Now()
	err = s.runQuietly(ctx, b, title, check.Command, check.Timeout)
	result.DurationMS = time.Since(began).Milliseconds()
	if err == nil {
		result.Status, result.ExitCode = lane.CheckPassed, new(0)
		return true, nil
	}
	failed, ok := errors.AsType[*failure](err)
	if !ok {
		return false, err
	}
	result.Status, result.ExitCode = lane.CheckFailed, failed.code
	run.Reasons = append(run.Reasons, lane.Reason{Kind: lane.KindCheck, Detail: check.Name + " " + failed.what, Output: failed.output})
	return b.Idle() && !b.OutOfMemory(), nil // files in /tmp may still hold that memory
}

// warnOfEmptyDatabase names a likely cause of a failed check.
func (s *session) warnOfEmptyDatabase() {
	if len(s.plan.Database.Migrate) == 0 && s.databaseReport(s.lane) != nil {
		s.warn("checks get an empty database, not the agent's; if they need its tables, set database.migrate in %s", config.ProjectFile)
	}
}
