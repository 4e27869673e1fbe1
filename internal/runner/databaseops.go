package runner

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/services/postgres"
	"github.com/laneward/laneward/internal/util/fault"
)

func needDatabase(l *lane.Lane, p *plan) error {
	if !p.hasDatabase {
		return fault.Input("lane %s has no database", l.ID).Hint("it has --no-db, or a DATABASE_URL that leads elsewhere")
	}
	return nil
}

// startDatabase starts a lane's server for the person, who may use it while
// the lane runs. The caller must Release it.
func (r *Runner) startDatabase(ctx context.Context, id string) (*lane.Lane, *plan, *postgres.Server, error) {
	l, err := r.get(ctx, id)
	if err != nil {
		return nil, nil, nil, err
	}
	settings, err := r.settingsOf(l)
	if err != nil {
		return nil, nil, nil, err
	}
	// The lane's own image need not have psql.
	plain := *l
	plain.Spec.Image, settings.Image.Base, settings.Image.Containerfile = "", "", ""
	p, err := r.planSandbox(ctx, &plain, settings)
	if err == nil {
		err = needDatabase(l, p)
	}
	if err != nil {
		return nil, nil, nil, err
	}
	server := r.plannedServer(l, p, ownDatabase)
	if err := server.Start(ctx); err != nil {
		return nil, nil, nil, errors.Join(err, server.Release())
	}
	return l, p, server, nil
}

// DatabaseShell runs psql on a lane's database and returns its exit code. It
// runs in a sandbox, since the lane controls the server that it talks to.
func (r *Runner) DatabaseShell(ctx context.Context, id string, args []string, streams Streams) (code int, err error) {
	l, p, server, err := r.startDatabase(ctx, id)
	if err != nil {
		return 0, err
	}
	err = r.inBareSandbox(ctx, l, p, func(box *sandbox.Sandbox) error {
		stop, err := r.connect(box, server)
		if err != nil {
			return err
		}
		defer stop()
		code, err = box.Run(ctx, streams.command(append([]string{"psql"}, args...), overlay(p.env, server.Login.Env(postgres.Shape("")))))
		return err
	})
	return code, errors.Join(err, server.Release())
}

// ResetDatabase gives a lane an empty database, and migrates it.
func (r *Runner) ResetDatabase(ctx context.Context, id string) error {
	h, err := r.hold(ctx, id)
	if err != nil {
		return err
	}
	defer h.release()
	p, err := h.resume(ctx, Request{})
	if err != nil {
		return err
	}
	if err := needDatabase(h.lane, p); err != nil {
		return err
	}
	h.lane.Migrated = false
	if err := h.save(); err != nil {
		return err
	}
	if err := h.dropDatabases(ctx, ownDatabase); err != nil || len(p.Database.Migrate) == 0 {
		return err
	}
	err = h.open(ctx, p, func(ctx context.Context, s *session) error { return s.setUp(ctx) })
	if failed, ok := errors.AsType[*failure](err); ok {
		return fault.Input("the database is empty, and %s:\n%s", failed.what, failed.output).Hint("mend that, then: laneward db reset %s", id)
	}
	return err
}
