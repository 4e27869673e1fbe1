package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/filelock"
)

// Baseline is how setup and the checks do on a commit, with the names that a Report has.
type Baseline struct {
	// Status is passed or failed.
	Status         lane.CheckStatus `json:"status"`
	Base           string           `json:"base_commit"`
	Checkout       string           `json:"repo"`
	DurationMS     int64            `json:"duration_ms"`
	NothingChecked bool             `json:"nothing_checked"`
	Reasons        []lane.Reason    `json:"reasons"`
	Checks         []lane.Check     `json:"checks"`
	Blocked        []lane.Blocked   `json:"blocked"`
	// Log is the file that has all the output, until the repository's next baseline.
	Log string `json:"log"`
}

// Baseline runs setup and the checks on a commit as a lane's are run, with no
// agent. Lanes on that base and under the same settings then go by its results.
// The request needs no id.
func (r *Runner) Baseline(ctx context.Context, req Request) (result *Baseline, err error) {
	began := time.Now()
	// The work is done in a lane that stays partial, so that nothing lists it and a kill leaves nothing of it.
	req.ID = "baseline-" + strings.ToLower(rand.Text()[:8])
	h, err := r.speakingAs("baseline").holdID(ctx, req.ID, lockPatience)
	if err != nil {
		return nil, err
	}
	defer h.release()
	ctx, done := h.heedStop(ctx)
	defer done()
	p, err := h.createPartial(ctx, req, func(*plan) error { return nil })
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, h.destroy(ctx)) }()
	l := h.lane
	result = &Baseline{Status: lane.CheckPassed, Base: l.Base, Checkout: l.Checkout, NothingChecked: len(p.Checks) == 0}
	if err := h.open(ctx, p, func(ctx context.Context, s *session) error { return s.checkBase(ctx, result) }); err != nil {
		return nil, err
	}

	output, err := os.ReadFile(logPath(l, outputLog))
	if err != nil {
		return nil, err
	}
	result.Log = filepath.Join(r.dirs.Cache(l.Repository), "baseline.log")
	result.DurationMS = time.Since(began).Milliseconds()
	return result, os.WriteFile(result.Log, output, 0o600)
}

// speakingAs returns r with its progress under that name, in place of a lane's id.
func (r *Runner) speakingAs(name string) *Runner {
	renamed := *r
	renamed.progress.Step = func(_, message string) { r.progress.Step(name, message) }
	renamed.progress.Warn = func(_, message string) { r.progress.Warn(name, message) }
	return &renamed
}

// checkBase runs the checks afresh, and keeps the results in place of any that were cached.
func (s *session) checkBase(ctx context.Context, result *Baseline) error {
	run, err := s.runChecks(ctx, s.lane.Base, "")
	if err != nil {
		return err
	}
	result.Checks, result.Reasons, result.Blocked = list(run.Checks), list(run.Reasons), []lane.Blocked{}
	if len(run.Reasons) > 0 {
		result.Status = lane.CheckFailed
	}
	for _, b := range s.blocked() {
		b.Fix = strings.ReplaceAll(b.Fix, " --lane "+s.lane.ID, "") // the lane is about to go
		result.Blocked = append(result.Blocked, lane.Blocked(b))
	}

	file, err := s.baseResultsFile(ctx)
	if err != nil {
		return err
	}
	unlock, err := filelock.Wait(ctx, file)
	if err != nil {
		return err
	}
	defer unlock()
	return run.saveTo(file)
}
