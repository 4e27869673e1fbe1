package attempt

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/lane/ownership"
)

// Check judges the lane as it is, without its agent. After an error it is pending.
func (s *Session) Check(ctx context.Context, began time.Time) (err error) {
	s.lane.BeginJudging()
	if err := s.Start(ctx); err != nil {
		return err
	}
	defer func() { err = s.Finish(ctx, err) }()
	verdict, err := s.judge(ctx, began)
	if err != nil {
		return err
	}
	return s.lane.Conclude(verdict)
}

// judge gives the verdict on the worktree, with all that a bundle needs to reproduce it.
func (s *Session) judge(ctx context.Context, began time.Time) (*lane.Verdict, error) {
	if err := s.locked.Enter("evidence"); err != nil {
		return nil, err
	}
	agentTrafficEnd := s.logs.Sizes().Net
	verdict, protected, err := s.newJudge().Worktree(ctx)
	if err != nil {
		return nil, err
	}
	s.warnOfEmptyDatabase(verdict)
	if err := s.installer().DropUnusedOwn(); err != nil {
		s.say.Warn("%v", err)
	}

	verdict.Blocked = s.Blocked()
	verdict.RunConfig = s.supervisor.Planner.RunConfig(context.WithoutCancel(ctx), s.lane, s.plan)
	verdict.RunConfig.Laneward, verdict.RunConfig.Protected = s.supervisor.Version, protected
	verdict.Marks = s.logs.Sizes()
	verdict.Marks.Judging = agentTrafficEnd
	verdict.Took = time.Since(began)
	slog.Debug("judged", "lane", s.lane.ID, "changed", len(verdict.Changed), "checks", len(verdict.Checks), "reasons", len(verdict.Reasons), "took", verdict.Took)
	return verdict, nil
}

func (s *Session) newJudge() *judge.Judge {
	l, p := s.lane, s.plan
	rules := judge.RulesOf(l.ID, l.Spec)
	rules.Agent, rules.Conflict = l.AgentResult, l.ConflictToJudge()
	rules.Setup, rules.Migrate, rules.SetupTimeout = p.Settings.Setup, p.Services.Migrations(), p.Timeout
	rules.Checks, rules.TestPaths = p.Settings.Declared().Checks, p.Settings.TestPaths
	if l.Pin != nil {
		rules.Protected = func(map[string]string) ownership.Protected { return l.Pin.RunConfig.Protected }
	}
	return &judge.Judge{
		Rules: rules, Git: s.locked.Tree, Say: s.say,
		StartCopy:       s.startForChecks,
		UseWholeCopies:  s.useWholeCopies,
		BaseResultsFile: s.baseResultsFile,
		Traffic:         func() int64 { return s.logs.Sizes().Net },
		BeforeChecks:    func() error { return s.locked.Enter("checks") },
	}
}

// startForChecks starts a container on a clean copy of tree, with a HOME that the agent never wrote.
func (s *Session) startForChecks(ctx context.Context, tree string) (*container.Container, error) {
	installs, err := s.installsFor(ctx, tree)
	if err != nil {
		return nil, err
	}
	if err := s.ensureSnapshot(ctx); err != nil {
		return nil, err
	}
	compiled, err := s.compiledFor(ctx, tree)
	if err != nil {
		return nil, err
	}
	wanted := cleanCopy{tree: tree, on: beneath{installs: installs, compiled: compiled, snapshot: s.layers.snapshot.Path}, style: s.layers.checksStyle}
	if s.installer().HasOwn(installs) && !slices.Equal(installs.Names(), s.installsOfBase()) {
		// The tree has installs of its own. They are newer than any shared copy of the base, and the
		// snapshot, which was made on the base's, could hide them.
		wanted.style, wanted.onlySnapshotCaches = wholeCopy, true
	}
	return s.startInCopy(ctx, wanted)
}

// useWholeCopies serves as judge.Judge.UseWholeCopies.
func (s *Session) useWholeCopies() (isChange bool) {
	isChange = s.layers.copiedThinly && s.layers.checksStyle == thinCopy
	s.layers.checksStyle = wholeCopy
	return isChange
}

func (s *Session) baseResultsFile(ctx context.Context) (string, error) {
	key, err := s.supervisor.Planner.ChecksKey(ctx, s.lane, s.plan)
	if installs := s.installsOfBase(); len(installs) > 0 { // one of them may be incomplete
		key = layer.Hash(fmt.Sprint(key, installs))
	}
	return filepath.Join(files.BaseResults(s.cacheDir()), key+".json"), err
}

// warnOfEmptyDatabase names a likely cause of a failed check.
func (s *Session) warnOfEmptyDatabase(verdict *lane.Verdict) {
	failed := slices.ContainsFunc(verdict.Checks, func(c lane.Check) bool { return c.Status == lane.CheckFailed })
	if !failed || len(s.plan.Services.Migrations()) > 0 {
		return
	}
	usedByAgent := s.supervisor.Services.Statuses(s.lane)
	for _, service := range s.plan.Services.Services {
		if _, used := usedByAgent[service.Key]; used && service.HasTables() {
			s.say.Warn("checks get an empty database, not the agent's; if they need its tables, set %s.migrate in %s", service.SettingsKey(), config.ProjectFile)
		}
	}
}
