package attempt

import (
	"context"
	"path"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/snapshot"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
)

// SetUp readies the worktree and the database for the agent. If one of the
// person's commands fails, it returns the reason and no error.
//
// What has succeeded once does not run before later attempts. Otherwise an
// agent that broke setup or a migration would never get the chance to mend it.
func (s *Session) SetUp(ctx context.Context) (failure *lane.Reason, err error) {
	err = s.install(ctx)
	if err == nil {
		err = s.migrate(ctx)
	}
	return container.SetupFailure(err)
}

// install runs setup in the worktree, unless that is done.
func (s *Session) install(ctx context.Context) error {
	commands, recipe := s.plan.Settings.Setup, snapshot.Name(s.plan.SetupRecipe, nil)
	if len(commands) == 0 || s.lane.SetUp == recipe {
		return nil
	}
	if err := s.locked.Enter("setup"); err != nil {
		return err
	}
	if err := s.download(ctx); err != nil {
		return err
	}
	s.say.Step("setup")
	if err := s.setUpInWorktree(ctx, "setup", commands); err != nil {
		return err
	}
	s.lane.MarkSetUp(recipe)
	return s.locked.Save()
}

// migrate migrates the lane's own databases, unless that is done. A server that has
// lost its data since is migrated again, but a failure then does not keep the agent from mending it.
func (s *Session) migrate(ctx context.Context) error {
	commands := s.plan.Services.Migrations()
	if s.lane.Migrated {
		commands = s.servers.DueMigrations()
	}
	if len(commands) == 0 {
		return nil
	}
	s.say.Step("migrate")
	if err := s.locked.Enter("migrate"); err != nil {
		return err
	}
	err := s.setUpInWorktree(ctx, "migrate", commands)
	if failure, other := container.SetupFailure(err); failure != nil && s.lane.Migrated {
		s.say.Warn("a database has lost its tables, and %s", failure.Detail)
		return other
	}
	if err != nil {
		return err
	}
	if err := s.servers.MarkMigrated(); err != nil {
		return err
	}
	s.lane.SetMigrated(true)
	return s.locked.Save()
}

func (s *Session) setUpInWorktree(ctx context.Context, title string, commands [][]string) (err error) {
	c, err := s.startInWorktree(ctx, forSetup)
	if err != nil {
		return err
	}
	defer func() { err = c.CloseAfterSetup(err) }()
	return c.RunSetup(ctx, title, commands, s.plan.Timeout)
}

// download makes sure of the snapshot for the lane's base: the HOME that setup
// leaves on a clean copy, with its downloads. Lanes with the same inputs share it.
func (s *Session) download(ctx context.Context) error {
	if len(s.plan.Settings.Setup) == 0 {
		return nil
	}
	l, repo := s.lane, s.locked.Tree.Repo
	inBase, err := repo.Files(ctx, l.Base)
	if err != nil {
		return err
	}
	need := snapshot.Request{
		Recipe: s.plan.SetupRecipe, Base: l.Base,
		InHistory: func(commit string) bool { return repo.InHistory(ctx, commit, l.Base) },
	}
	for _, file := range inBase {
		if snapshot.IsManifest(path.Base(file.Path)) {
			need.Manifests = append(need.Manifests, file.OID)
		}
	}
	for _, pin := range s.locked.Tree.Submodules() {
		need.Manifests = append(need.Manifests, pin.Commit) // setup may read manifests in there too
	}
	name, err := s.snapshots().Ensure(ctx, need, func(home string) error { return s.fillSnapshot(ctx, home) })
	if err != nil {
		return err
	}
	l.UseSnapshot(name)
	return s.locked.Save()
}

// fillSnapshot runs setup on a clean copy of the base, with home as its HOME.
func (s *Session) fillSnapshot(ctx context.Context, home string) (err error) {
	if s.lane.Pin != nil || s.lane.Partial { // a replay shares with nobody, and a baseline has no lane to look at
		s.say.Step("setup: fetching dependencies")
	} else {
		s.say.Step("setup: fetching dependencies, which later lanes will share (laneward logs -f %s)", s.lane.ID)
	}
	if err := s.plan.Engine.ChownAll(home); err != nil {
		return err
	}
	c, err := s.startInCopy(ctx, s.lane.Base, home, "")
	if err != nil {
		return err
	}
	defer func() { err = c.CloseAfterSetup(err) }()
	return c.RunSetup(ctx, "setup", s.plan.Settings.Setup, s.plan.Timeout)
}

func (s *Session) snapshots() snapshot.Cache {
	return snapshot.Cache{Dir: files.Snapshots(s.supervisor.Dirs.Cache(s.lane.Repository))}
}

// snapshotPath is the directory of the lane's snapshot, or "" if it has none.
func (s *Session) snapshotPath() string {
	if cache := s.snapshots(); cache.Has(s.lane.Snapshot) {
		return cache.Path(s.lane.Snapshot)
	}
	return ""
}
