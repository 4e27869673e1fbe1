package judge

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/filelock"
)

// baseResults are how the checks do on a base, by name. A check that did not get to run is absent.
type baseResults map[string]lane.CheckStatus

// A cachedRun is a run on the base, as the cache holds it.
type cachedRun struct {
	Results baseResults `json:"results"`
	// Expired is set to the end of a run in which a failed check used the network. A
	// registry may have been down, so only the lanes that were waiting for that run go by it.
	Expired time.Time `json:"expired,omitzero"`
}

func (r *CheckRun) results() baseResults {
	results := baseResults{}
	for _, check := range r.Checks {
		if check.Status != lane.CheckSkipped {
			results[check.Name] = check.Status
		}
	}
	return results
}

// compareWithBase notes, for each check that failed in run, how it does without the change.
func (j *Judge) compareWithBase(ctx context.Context, run *CheckRun, unchanged bool) (err error) {
	onBase := run.results() // with no change, that was a run on the base
	if !unchanged {
		if onBase, err = j.resultsOnBase(ctx); err != nil {
			return err
		}
	}
	for i, check := range run.Checks {
		if check.Status == lane.CheckFailed {
			run.Checks[i].OnBase = onBase[check.Name]
		}
	}
	for i, reason := range run.Reasons {
		run.Reasons[i].OnBase = onBase[reason.Step]
	}
	return nil
}

// resultsOnBase runs the checks on the base, unless their results are cached.
// Of lanes that fail together, one runs them and the others wait for it.
func (j *Judge) resultsOnBase(ctx context.Context) (baseResults, error) {
	asked := time.Now()
	file, unlock, err := j.lockBaseResults(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if cached := readCachedRun(file); cached.holdsAt(asked) {
		return cached.Results, nil
	}
	run, err := j.runChecks(ctx, j.Git.Base, ", on the base")
	if err != nil {
		return nil, err
	}
	return run.results(), run.saveTo(file)
}

// readCachedRun returns no results for a file that is new, or that a crash has cut short.
func readCachedRun(file string) (cached cachedRun) {
	if text, err := os.ReadFile(file); err != nil || json.Unmarshal(text, &cached) != nil {
		return cachedRun{}
	}
	return cached
}

func (c cachedRun) holdsAt(t time.Time) bool {
	return len(c.Results) > 0 && (c.Expired.IsZero() || t.Before(c.Expired))
}

// Base runs the checks on the base, and caches the results in place of any earlier ones.
func (j *Judge) Base(ctx context.Context) (*CheckRun, error) {
	run, err := j.runChecks(ctx, j.Git.Base, "")
	if err != nil {
		return nil, err
	}
	file, unlock, err := j.lockBaseResults(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	return run, run.saveTo(file)
}

// lockBaseResults returns "" for the file if there is no cache.
func (j *Judge) lockBaseResults(ctx context.Context) (file string, unlock func(), err error) {
	if j.BaseResultsFile == nil {
		return "", func() {}, nil
	}
	if file, err = j.BaseResultsFile(ctx); err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o700); err != nil {
		return "", nil, err
	}
	unlock, err = filelock.Wait(ctx, file)
	return file, unlock, err
}

// saveTo caches the results, unless setup failed: a download may work the next time.
// It writes in place, because the file is also the lock.
func (r *CheckRun) saveTo(file string) error {
	cached := cachedRun{Results: r.results()}
	if file == "" || len(cached.Results) == 0 {
		return nil
	}
	if r.failedOnline {
		cached.Expired = time.Now()
	}
	text, err := json.Marshal(cached)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}
