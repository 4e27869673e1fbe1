package attempt

import (
	"context"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/lane"
)

// SetUp readies the worktree and the database for the agent. If one of the
// person's commands fails, it returns the reason and no error.
//
// What has succeeded once does not run before later attempts. Otherwise an
// agent that broke setup or a migration would never get the chance to mend it.
func (s *Session) SetUp(ctx context.Context) (failure *lane.Reason, err error) {
	err = s.install(ctx)
	if err == nil {
		err = s.runSetup(ctx)
	}
	if err == nil {
		err = s.migrate(ctx)
	}
	return container.SetupFailure(err)
}

// install runs the install steps that no lane has run on these inputs yet.
func (s *Session) install(ctx context.Context) error {
	if len(s.plan.Settings.Install) > 0 && len(s.layers.installs) == 0 {
		if err := s.locked.Enter("setup"); err != nil {
			return err
		}
	}
	return s.installBeneathWorktree(ctx)
}

// runSetup runs setup in the worktree, unless that is done.
func (s *Session) runSetup(ctx context.Context) error {
	commands, recipe := s.plan.Settings.Setup, layer.Hash(s.plan.SetupRecipe)
	if len(commands) == 0 || s.lane.SetUp == recipe {
		return nil
	}
	if err := s.locked.Enter("setup"); err != nil {
		return err
	}
	if err := s.ensureSnapshot(ctx); err != nil {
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
