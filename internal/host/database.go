package host

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/services/kind"
	"github.com/laneward/laneward/internal/services/server"
)

// prepareDatabases builds the database image and its data directory. It also installs
// the database's Quadlet unit, if there is a systemd manager to run it.
func prepareDatabases(ctx context.Context, builder *image.Builder, o Options) error {
	if err := builder.BuildDatabase(ctx, o.Offline); err != nil {
		return err
	}
	guest, err := image.GuestPath()
	if err != nil {
		return err
	}
	db := &server.Server{
		Engine: builder.Engine, Title: "the database", Kind: kind.New(kind.Postgres, kind.Settings{}), Image: image.DefaultDatabase,
		Guest: guest, Step: o.Step, Output: o.Output,
	}
	if err := db.Prepare(ctx); err != nil {
		return err
	}
	server.ChooseStarter(ctx, builder.Engine) // installs the unit
	return nil
}

func database(ctx context.Context, builder *image.Builder) Finding {
	const c check = "database"
	if _, err := builder.Find(ctx, image.DefaultDatabase); errors.Is(err, engine.ErrNotFound) {
		return c.warn("%s is not built yet", image.DefaultDatabase).withFix(runSetup)
	} else if err != nil {
		return c.failWith(err)
	}
	way, why := server.ChooseStarter(ctx, builder.Engine)
	if way == server.Quadlet {
		return c.ok("started by Quadlet, %s", why)
	}
	return c.ok("started through Podman's API: %s", why)
}
