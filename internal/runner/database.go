package runner

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/util/fault"
)

func errNoDatabase(id string) error {
	return fault.Input("lane %s has no database", id).Hint("it has --no-db, or a DATABASE_URL that leads elsewhere")
}

// An openDatabase is a lane's main database, started for the person, who may use it while the lane runs.
type openDatabase struct {
	lane   *lane.Lane
	plan   services.Plan
	server *services.Group
}

// startDatabase starts a lane's main database. The caller must Release it.
func (r *Runner) startDatabase(ctx context.Context, id string) (*openDatabase, error) {
	l, err := r.Recovery.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	planned, err := r.Planner.MainDatabase(l)
	if err != nil {
		return nil, err
	}
	if len(planned.Services) == 0 {
		return nil, errNoDatabase(id)
	}
	server, err := r.Services.Group(l, services.Own, planned)
	if err != nil {
		return nil, err
	}
	if err := server.Start(ctx); err != nil {
		return nil, errors.Join(err, server.Release())
	}
	return &openDatabase{lane: l, plan: planned, server: server}, nil
}

// DatabaseShell runs psql or mariadb on a lane's database and returns its exit code. The
// client runs in a container, because the lane controls the server that it talks to.
func (r *Runner) DatabaseShell(ctx context.Context, id string, args []string, streams container.Streams) (_ int, err error) {
	db, err := r.startDatabase(ctx, id)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, db.server.Release()) }()
	template, client, err := r.Planner.DatabaseClient(ctx, db.lane, db.plan)
	if err != nil {
		return 0, err
	}
	c, err := r.Containers.StartBare(ctx, template, db.server.Attachments()...)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	return c.Run(ctx, streams.Command(append(client, args...)))
}

// ServeDatabase leads a port of the host to a lane's database, as services.ServeOnHost describes.
func (r *Runner) ServeDatabase(ctx context.Context, id string, ready func(url string)) error {
	db, err := r.startDatabase(ctx, id)
	if err != nil {
		return err
	}
	return services.ServeOnHost(ctx, db.lane, db.server, ready)
}

// ResetDatabase empties a lane's database and services, and migrates them.
func (r *Runner) ResetDatabase(ctx context.Context, id string) error {
	locked, err := r.Recovery.Lock(ctx, id)
	if err != nil {
		return err
	}
	defer locked.Unlock()
	p, err := r.resume(ctx, locked, Request{})
	if err != nil {
		return err
	}
	if len(p.Services.Services) == 0 {
		return errNoDatabase(id)
	}
	locked.Lane.SetMigrated(false)
	if err := locked.Save(); err != nil {
		return err
	}
	if err := r.Services.Drop(locked.Lane, services.Own); err != nil {
		return err
	}
	if len(p.Services.Migrations()) == 0 {
		return nil
	}

	session, err := r.Supervisor.Open(ctx, locked, p)
	if err != nil {
		return err
	}
	failure, err := session.SetUp(ctx)
	if failure != nil {
		err = fault.Input("the database is empty, and %s:\n%s", failure.Detail, failure.Output).Hint("mend that, then: laneward db reset %s", id)
	}
	return session.Close(ctx, err)
}
