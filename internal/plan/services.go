package plan

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/services/kind"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
)

// prepareServices gets the images of the servers that were asked for.
func (b *builder) prepareServices(ctx context.Context) error {
	for _, host := range b.plan.Services.Hosts() {
		if host == b.plan.Network.Policy.API.Host {
			return fault.Input("a service has the name %s, so %s would talk to it and not to its API", host, b.lane.Spec.Agent).
				Hint("give the service another name in %s", config.ProjectFile)
		}
	}
	if b.lane.Partial && b.lane.Pin == nil { // it is being created, so this is said once
		b.warnOfOtherDatabase()
	}
	group, err := b.planner.Services.Group(b.lane, services.Own, b.plan.Services)
	if err != nil {
		return err
	}
	return group.Prepare(ctx)
}

// warnOfOtherDatabase says so if the project's DATABASE_URL is for a kind of database that the lane does not get.
func (b *builder) warnOfOtherDatabase() {
	const warning = "DATABASE_URL in .env is not PostgreSQL's, so it is masked and the lane gets no database"
	shape := b.lane.DatabaseShape
	switch {
	case services.KindOfURL(shape) == kind.Postgres, environ.Lookup(b.plan.Services.Env(), "DATABASE_URL") != "":
	case services.KindOfURL(shape) == kind.MySQL:
		b.say.Warn(`%s; for a MariaDB, add "services": {"db": {"kind": "mysql"}} to %s`, warning, config.ProjectFile)
	default:
		b.say.Warn(warning)
	}
}

// MainDatabase plans the database that a lane's DATABASE_URL leads to, for the person to use. The plan is empty if there is none.
func (pl *Planner) MainDatabase(l *lane.Lane) (services.Plan, error) {
	settings, err := pl.Settings(l.Subject())
	if err != nil {
		return services.Plan{}, err
	}
	passed, err := pl.passedEnv(l.Subject(), settings)
	if err != nil {
		return services.Plan{}, err
	}
	all, err := services.NewPlan(l, settings, limitsOf(l.Spec, settings), passed)
	return all.MainAlone(), err
}

// DatabaseClient plans a container for the client of a result of MainDatabase, and returns
// the client's command. It is on an image of Laneward's, because the lane's own need not have the client.
func (pl *Planner) DatabaseClient(ctx context.Context, l *lane.Lane, main services.Plan) (container.Template, []string, error) {
	argv, base := main.Services[0].Client()
	if base != "" {
		builder, err := pl.Containers.Images(l.ID)
		if err != nil {
			return container.Template{}, nil, err
		}
		if _, err := builder.Service(ctx, base); err != nil {
			return container.Template{}, nil, err
		}
	}
	found, err := pl.Containers.Image(ctx, l.ID, image.Recipe{Base: base})
	if err != nil {
		return container.Template{}, nil, err
	}
	return container.Template{Owner: l.ID, Image: found, Limits: main.Limits, Env: container.Environment(found, l.ID, main.Env())}, argv, nil
}

// recordDatabase describes the lane's PostgreSQL for a verdict. It returns nil if the lane has none.
func (pl *Planner) recordDatabase(ctx context.Context, l *lane.Lane, p *Plan) *lane.DatabaseConfig {
	db := p.Services.Database()
	if db == nil {
		return nil
	}
	recorded := &lane.DatabaseConfig{
		Shape: l.DatabaseShape, Start: db.StartAtOnce, Migrate: db.Migrate,
		Image: lane.ImageConfig{Name: db.Image}, ServerAccess: p.Settings.Database.Access(),
	}
	if services.UsedDatabase(l) {
		_, recorded.Image.ID = pl.Containers.Runtime.Describe(ctx, db.Image)
	}
	// A lane from a bundle finds its images by id, and another machine can fetch only a name.
	if l.Pin != nil {
		if pinned := l.Pin.RunConfig.Database; pinned != nil && pinned.Image.ID != "" {
			recorded.Image.Name = pinned.Image.Name
		}
	}
	return recorded
}

// recordServices is recordDatabase for the services of the settings.
func (pl *Planner) recordServices(ctx context.Context, l *lane.Lane, p *Plan) (all []lane.ServiceConfig) {
	for _, planned := range p.Services.Services {
		i := slices.IndexFunc(p.Settings.Services, func(s config.Service) bool { return s.Key == planned.Key })
		if i < 0 {
			continue // the database
		}
		declared := p.Settings.Services[i]
		recorded := lane.ServiceConfig{
			Key: declared.Key, Kind: declared.Kind, Port: declared.Port, Env: declared.Env, Command: declared.Command,
			Start: declared.Start, Migrate: planned.Migrate, Shape: planned.Shape,
			Image: lane.ImageConfig{Name: planned.Image}, ServerAccess: declared.Access(),
		}
		_, recorded.Image.ID = pl.Containers.Runtime.Describe(ctx, planned.Image)
		if l.Pin != nil {
			recorded.Image.Name = l.Pin.RunConfig.Services[i].Image.Name
		}
		all = append(all, recorded)
	}
	return all
}
