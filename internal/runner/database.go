package runner

import (
	"cmp"
	"context"
	"errors"
	"net"
	"path/filepath"
	"sync"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/services/postgres"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/relay"
)

// A lane has two servers, in these directories: its own, and one that is made
// afresh for checks, so that what the agent did by hand cannot make them pass.
const (
	ownDatabase     = "db"
	scratchDatabase = "db-scratch"
)

func loginOf(l *lane.Lane) postgres.Login { return postgres.NewLogin(l.ID, l.Seed) }

// server describes one of l's servers, well enough to stop or drop it.
func (r *Runner) server(l *lane.Lane, which string) (*postgres.Server, error) {
	e, err := r.engine()
	return &postgres.Server{
		Engine: e, Owner: sandbox.Owner{Home: r.dirs.ID(), Lane: l.ID}, Dir: filepath.Join(l.Dir, which), Login: loginOf(l),
		Step: say(r.progress.Step, l.ID), Output: r.progress.Output,
	}, err
}

// plannedServer describes one of l's servers in full, or returns nil if it gets no database.
func (r *Runner) plannedServer(l *lane.Lane, p *plan, which string) *postgres.Server {
	if !p.hasDatabase {
		return nil
	}
	server, _ := r.server(l, which) // the plan has found the engine
	server.Image, server.Limits = p.Database.Image, p.limits
	return server
}

// noteDatabaseURL records which driver the checkout's DATABASE_URL is written for.
func (h *hold) noteDatabaseURL(l *lane.Lane) error {
	theirs, err := secrets.InEnvFiles(l.Checkout, "DATABASE_URL")
	if l.DatabaseShape = postgres.Shape(theirs); l.DatabaseShape == "" {
		h.warn("DATABASE_URL in .env is not PostgreSQL's, so it is masked and the lane gets no database")
	}
	return err
}

// planDatabase gives the lane a database, unless it was told not to or was given another.
func (p *plan) planDatabase(l *lane.Lane, passed []string) []string {
	start := cmp.Or(l.Spec.Database, p.Database.Start)
	elsewhere := start == nil && cmp.Or(lookup(passed, "DATABASE_URL"), lookup(passed, "PGHOST")) != ""
	if l.DatabaseShape == "" || elsewhere || start != nil && !*start {
		return nil
	}
	p.hasDatabase, p.startDatabase = true, start != nil
	return loginOf(l).Env(l.DatabaseShape)
}

// connect serves the lane's side of a database in box, until stop is called.
func (r *Runner) connect(box *sandbox.Sandbox, server *postgres.Server) (stop func(), err error) {
	if server == nil {
		return func() {}, nil
	}
	l, err := box.Listen("tcp", postgres.Address)
	if err != nil {
		return nil, err
	}
	var told sync.Once // the client sees only a closed connection
	return relay.Serve(l, func(ctx context.Context) (net.Conn, error) {
		conn, err := server.Dial(ctx)
		if err != nil && ctx.Err() == nil {
			told.Do(func() {
				say(r.progress.Warn, server.Owner.Lane)("its database did not start: %v (%s)", err, cmp.Or(fault.HintOf(err), "laneward doctor"))
			})
		}
		return conn, err
	}), nil
}

// runMigrate migrates the database that b is connected to.
func (s *session) runMigrate(ctx context.Context, b *box) error {
	if !s.plan.hasDatabase || len(s.plan.Database.Migrate) == 0 {
		return nil
	}
	return s.runStep(ctx, b, "migrate", s.plan.Database.Migrate)
}

// migrate migrates the lane's own database, unless that is done. Like setup it
// does not run before every attempt, or a broken migration could not be mended.
func (s *session) migrate(ctx context.Context) error {
	if !s.plan.hasDatabase || len(s.plan.Database.Migrate) == 0 {
		return nil
	}
	if s.lane.Migrated && !s.database.Blank() {
		return nil
	}
	s.step("migrate")
	if err := s.enter("migrate"); err != nil {
		return err
	}
	if _, err := s.inWorktree(ctx, true, func(b *box) error { return s.runMigrate(ctx, b) }); err != nil {
		return err
	}
	if err := s.database.Migrated(); err != nil {
		return err
	}
	s.lane.Migrated = true
	return s.save()
}

// releaseDatabases lets go of what a holder that died was using.
func (h *hold) releaseDatabases(ctx context.Context) error {
	own, err := h.server(h.lane, ownDatabase)
	if err != nil {
		return err
	}
	return errors.Join(own.Release(), h.dropDatabases(ctx, scratchDatabase))
}

// removeDatabases closes the host's port first, or a client that reconnects would start a new server.
func (h *hold) removeDatabases(ctx context.Context) error {
	if err := portFileOf(h.lane).close(ctx); err != nil {
		return err
	}
	return h.dropDatabases(ctx, ownDatabase, scratchDatabase)
}

// sweepDatabases removes the servers whose lane is gone, and stops those that a
// killed db shell or db url left running. take gives nil for a lane that is in use.
func (r *Runner) sweepDatabases(ctx context.Context, e *engine.Engine, take func(id string) *hold) ([]string, error) {
	var stopErr error
	removed, err := postgres.Prune(ctx, e, r.dirs.ID(), func(id string) bool {
		h := take(id)
		if h != nil && h.lane != nil {
			stopErr = errors.Join(stopErr, h.releaseDatabases(ctx))
		}
		return h != nil && h.lane == nil
	})
	return removed, errors.Join(err, stopErr)
}

func (h *hold) databaseRuns() bool {
	if h.lane == nil {
		return false
	}
	report := h.databaseReport(h.lane)
	return report != nil && report.Running
}

func (h *hold) dropDatabases(ctx context.Context, which ...string) error {
	for _, name := range which {
		server, err := h.server(h.lane, name)
		if err == nil {
			err = server.Drop(context.WithoutCancel(ctx))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// DatabaseReport is a lane's database as scripts see it.
type DatabaseReport struct {
	Name    string `json:"name"`
	Running bool   `json:"running"`
	// StartedBy is "quadlet" or "api".
	StartedBy string `json:"started_by"`
}

// databaseReport returns nil for a lane whose database has never started.
func (r *Runner) databaseReport(l *lane.Lane) *DatabaseReport {
	server, err := r.server(l, ownDatabase)
	if err != nil {
		return nil
	}
	status := server.Status()
	if status.Way == "" {
		return nil
	}
	return &DatabaseReport{Name: server.Login.Name, Running: status.Running, StartedBy: status.Way}
}
