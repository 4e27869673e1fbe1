package runner

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/filelock"
)

// baseResults are how the checks do on a base, by name. One that did not get to run is absent.
type baseResults map[string]lane.CheckStatus

func (r *checkRun) results() baseResults {
	results := baseResults{}
	for _, check := range r.Checks {
		if check.Status != lane.CheckSkipped {
			results[check.Name] = check.Status
		}
	}
	return results
}

// compareWithBase notes, for each check that failed in run, how it does without the lane's change.
func (s *session) compareWithBase(ctx context.Context, run *checkRun, unchanged bool) (err error) {
	onBase := run.results() // the tree of a lane that changed nothing is the base's
	if !unchanged {
		if onBase, err = s.resultsOnBase(ctx); err != nil {
			return err
		}
	}
	failed := 0
	for i, check := range run.Checks {
		if check.Status == lane.CheckFailed {
			run.Checks[i].OnBase = onBase[check.Name]
			run.Reasons[failed].OnBase = onBase[check.Name]
			failed++
		}
	}
	return nil
}

// resultsOnBase runs the checks on the base, unless that has been done under the
// same settings. Of lanes that fail together, one runs them and the others wait.
func (s *session) resultsOnBase(ctx context.Context) (baseResults, error) {
	file, err := s.baseResultsFile(ctx)
	if err != nil {
		return nil, err
	}
	unlock, err := filelock.Wait(ctx, file)
	if err != nil {
		return nil, err
	}
	defer unlock()
	var results baseResults
	// A file that is new, or that a crash has cut short, does not parse.
	if text, err := os.ReadFile(file); err == nil && json.Unmarshal(text, &results) == nil {
		return results, nil
	}
	run, err := s.runChecks(ctx, s.lane.Base, ", on the base")
	if err != nil {
		return nil, err
	}
	return run.results(), run.saveTo(file)
}

// saveTo keeps the results, unless setup failed: a download may work the next time.
func (r *checkRun) saveTo(file string) error {
	results := r.results()
	if len(results) == 0 {
		return nil
	}
	text, err := json.Marshal(results)
	if err != nil {
		return err
	}
	return os.WriteFile(file, text, 0o600)
}

// baseResultsFile is named for the base and all else that can decide how its
// checks go. What only the agent gets is left out, so that lanes share the file.
func (s *session) baseResultsFile(ctx context.Context) (string, error) {
	l, p := s.lane, s.plan
	allowed, err := s.entries(ctx, l, p.Settings)
	if err != nil {
		return "", err
	}
	if preset := presetOf(l.Spec); preset != nil {
		allowed = slices.DeleteFunc(allowed, func(entry string) bool { return slices.Contains(preset.Domains, entry) })
	}
	passed, _, err := secrets.Environment(os.Environ(), slices.Concat(p.EnvPass, l.Spec.Env))
	if err != nil {
		return "", err
	}
	passed = slices.DeleteFunc(passed, func(entry string) bool { return !slices.Contains(p.lent(l.Spec).Env, nameOf(entry)) })
	inputs, err := json.Marshal([]any{
		l.Base, p.image.ID, p.Setup, p.Checks, p.limits, p.GitStrict, p.hasDatabase, p.Database, l.DatabaseShape,
		allowed, p.PrivateDomains, slices.Concat(p.MapHosts, l.Spec.MapHosts),
		passed, p.EnvVisible, p.lent(l.Spec).Secrets, slices.Concat(p.Mounts, l.Spec.Mounts),
	})
	if err != nil {
		return "", err
	}
	dir := filepath.Join(s.dirs.Cache(l.Repository), "on-base")
	return filepath.Join(dir, fmt.Sprintf("%.16x.json", sha256.Sum256(inputs))), os.MkdirAll(dir, 0o700)
}
