package services

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/services/postgres"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// Instance is one of a lane's two database servers. Its value is the server's directory within the lane's.
type Instance string

const (
	// Own is the agent's server.
	Own Instance = "db"
	// Scratch is made afresh for the checks, so that what the agent did by hand cannot make them pass.
	Scratch Instance = "db-scratch"
)

// Databases runs the PostgreSQL servers of one person's lanes.
type Databases struct {
	Containers *container.Host
	Progress   progress.Reporter
}

// DatabasePlan says what database a lane gets. The zero value is none.
type DatabasePlan struct {
	Enabled bool
	// StartAtOnce says not to wait for the first connection.
	StartAtOnce bool
	// Image is "" for the default.
	Image string
	// Migrate is the command that makes its tables, if there is one.
	Migrate []string
	Limits  sandbox.Limits
	// Env leads the lane's programs to it.
	Env []string
}

// PlanDatabase gives a lane a database, unless it was told not to, or the
// variables that are passed to it lead to another.
func PlanDatabase(l *lane.Lane, settings config.Database, limits sandbox.Limits, passed []string) DatabasePlan {
	asked := cmp.Or(l.Spec.Database, settings.Start)
	refused := asked != nil && !*asked
	hasAnother := asked == nil && cmp.Or(environ.Lookup(passed, "DATABASE_URL"), environ.Lookup(passed, "PGHOST")) != ""
	if l.DatabaseShape == "" || refused || hasAnother {
		return DatabasePlan{}
	}
	return DatabasePlan{
		Enabled: true, StartAtOnce: asked != nil, Image: settings.Image, Migrate: settings.Migrate,
		Limits: limits, Env: Login(l).Env(l.DatabaseShape),
	}
}

// Login is the lane's login to its databases.
func Login(l *lane.Lane) postgres.Login { return postgres.NewLogin(l.ID, l.Seed) }

// Server describes one of l's servers, so that it can be started. It returns nil if the plan has no database.
func (d *Databases) Server(l *lane.Lane, which Instance, plan DatabasePlan) (*postgres.Server, error) {
	if !plan.Enabled {
		return nil, nil
	}
	server, err := d.existing(l, which)
	if err != nil {
		return nil, err
	}
	server.Image, server.Limits = plan.Image, plan.Limits
	return server, nil
}

// existing describes one of l's servers well enough to stop it, drop it or ask for its status.
func (d *Databases) existing(l *lane.Lane, which Instance) (*postgres.Server, error) {
	e, err := d.Containers.Runtime.Engine()
	if err != nil {
		return nil, err
	}
	return &postgres.Server{
		Engine: e, Owner: sandbox.Owner{Home: d.Containers.Dirs.ID(), Lane: l.ID},
		Dir: filepath.Join(l.Dir, string(which)), Login: Login(l),
		Step: d.Progress.For(l.ID).Step, Output: d.Progress.Output,
	}, nil
}

// Attach lets a container reach server on PostgreSQL's usual port.
func (d *Databases) Attach(server *postgres.Server) container.Attachment {
	return Attach(server, postgres.Address, func(err error) {
		d.Progress.For(server.Owner.Lane).Warn("its database did not start: %v (%s)", err, cmp.Or(fault.HintOf(err), fault.Doctor))
	})
}

// Status is that of the lane's own server. Its StartedBy is "" if the server has never started.
func (d *Databases) Status(l *lane.Lane) postgres.Status {
	server, err := d.existing(l, Own)
	if err != nil {
		return postgres.Status{}
	}
	return server.Status()
}

// UsedDatabase reports whether either of the lane's servers has ever been started.
func UsedDatabase(l *lane.Lane) bool {
	return slices.ContainsFunc([]Instance{Own, Scratch}, func(which Instance) bool {
		return fileio.Exists(filepath.Join(l.Dir, string(which)))
	})
}

// Drop stops one of l's servers and deletes its data.
func (d *Databases) Drop(l *lane.Lane, which Instance) error {
	server, err := d.existing(l, which)
	if err != nil {
		return err
	}
	return server.Drop(context.Background())
}

// Release lets go of the servers that a process which died was using.
func (d *Databases) Release(l *lane.Lane) error {
	own, err := d.existing(l, Own)
	if err != nil {
		return err
	}
	ownErr := own.Release()
	scratchErr := d.Drop(l, Scratch)
	return errors.Join(ownErr, scratchErr)
}

// Remove stops both of l's servers and deletes their data.
func (d *Databases) Remove(ctx context.Context, l *lane.Lane) error {
	// The host's port goes first, or a client that reconnects would start a new server.
	if err := portFileOf(l).close(ctx); err != nil {
		return err
	}
	if err := d.Drop(l, Own); err != nil {
		return err
	}
	return d.Drop(l, Scratch)
}
