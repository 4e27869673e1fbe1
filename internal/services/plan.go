package services

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/services/kind"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lists"
)

// Plan says which servers a lane gets. The zero value is none.
type Plan struct {
	// Services has the lane's PostgreSQL first, if it has one.
	Services []Service
	Limits   sandbox.Limits
}

// Service is one server of a Plan.
type Service struct {
	// Key is its key in the settings' "services", or DatabaseKey.
	Key string
	// Kind is a name that kind.New takes.
	Kind     string
	Image    string
	Settings kind.Settings
	// Hosts and Ports are all the names and ports by which the lane reaches it.
	Hosts []string
	Ports []uint16
	// Shape is set for the lane's main database, to which DATABASE_URL leads. It is a result of the function Shape.
	Shape string
	// HasProjectsLogin is set for a PostgreSQL that stands in for the one that the project's tests are written for.
	HasProjectsLogin bool
	// StartAtOnce says not to wait for the first connection.
	StartAtOnce bool
	// Migrate is the command that makes its tables, if there is one.
	Migrate []string
}

// DatabaseKey is the Key of the lane's PostgreSQL.
const DatabaseKey = ""

// SettingsKey says where the settings describe the service, as in "services.cache".
func (s *Service) SettingsKey() string {
	if s.Key == DatabaseKey {
		return "database"
	}
	return "services." + s.Key
}

// HasTables reports whether the service is known to be of a kind that a project migrates.
func (s *Service) HasTables() bool { return s.Kind == kind.Postgres || s.Kind == kind.MySQL }

// postgresHosts are the names that compose files give PostgreSQL. It has those that no other service wants.
var postgresHosts = []string{"db", "postgres", "database"}

// NewPlan plans a lane's servers. passed holds the variables that the person passes to the lane.
func NewPlan(l *lane.Lane, settings config.Settings, limits sandbox.Limits, passed []string) (Plan, error) {
	p := Plan{Limits: limits}
	for _, declared := range settings.Services {
		p.Services = append(p.Services, planService(l, declared))
	}
	if err := p.addPostgres(l, settings.Database, passed); err != nil {
		return Plan{}, err
	}

	// DATABASE_URL leads to PostgreSQL if that was asked for, if the project's own URL does, or if there is no MySQL.
	postgres, mysql := p.Database(), p.first(kind.MySQL)
	switch {
	case postgres != nil && (postgres.StartAtOnce || l.DatabaseShape != unstatedShape || mysql == nil):
		postgres.Shape = l.DatabaseShape
	case mysql != nil:
		mysql.Shape = shapeFor(kind.MySQL, l.DatabaseShape)
		if postgres == nil && mysql.Migrate == nil {
			mysql.Migrate = settings.Database.Migrate
		}
	}
	return p, nil
}

// addPostgres gives the lane a PostgreSQL, unless it was told not to, its .env is for
// another kind of database, or something else has taken the place of one that nobody asked for.
func (p *Plan) addPostgres(l *lane.Lane, settings config.Database, passed []string) error {
	asked := cmp.Or(l.Spec.Database, settings.Start)
	if KindOfURL(l.DatabaseShape) != kind.Postgres || asked != nil && !*asked {
		return nil
	}
	db := Service{
		Kind: kind.Postgres, Image: cmp.Or(settings.Image, kind.DefaultImages[kind.Postgres]),
		Settings: kind.Settings{Login: loginFor(l, settings.Server), Port: config.DatabasePort},
		Hosts:    lists.SortedSet(slices.Concat(postgresHosts, settings.Hosts)), Ports: lists.SortedSet(append([]uint16{config.DatabasePort}, settings.Ports...)),
		StartAtOnce: asked != nil, Migrate: settings.Migrate, HasProjectsLogin: settings.User != "",
	}
	if asked == nil && cmp.Or(environ.Lookup(passed, "DATABASE_URL"), environ.Lookup(passed, "PGHOST")) != "" {
		return nil
	}
	for _, other := range p.Services {
		db.Hosts = slices.DeleteFunc(db.Hosts, func(host string) bool { return slices.Contains(other.Hosts, host) })
		i := slices.IndexFunc(db.Ports, func(port uint16) bool { return slices.Contains(other.Ports, port) })
		if i >= 0 && asked == nil {
			return nil
		}
		if i >= 0 {
			return fault.Input("the database and services.%s both want port %d", other.Key, db.Ports[i]).Hint("drop --db, or give the service another port")
		}
	}
	p.Services = slices.Insert(p.Services, 0, db)
	return nil
}

func planService(l *lane.Lane, declared config.Service) Service {
	s := Service{
		Key: declared.Key, Kind: declared.Kind, Image: cmp.Or(declared.Image, kind.DefaultImages[declared.Kind]),
		Settings: kind.Settings{Port: declared.Port, Env: declared.Env, Command: declared.Command},
		Hosts:    lists.SortedSet(append([]string{declared.Key}, declared.Hosts...)), Ports: lists.SortedSet(append([]uint16{declared.Port}, declared.Ports...)),
		StartAtOnce: declared.Start, Migrate: declared.Migrate,
	}
	switch declared.Kind {
	case kind.Redis:
		s.Settings.Login = kind.Login{Name: declared.Name, User: declared.User, Password: *cmp.Or(declared.Password, new(""))}
	case kind.MySQL:
		s.Settings.Login = loginFor(l, withMySQLVariables(declared.Server, declared.Env))
		// An official image sets itself up for longer than a client waits for its greeting.
		s.StartAtOnce = s.StartAtOnce || declared.Image != ""
	}
	return s
}

// withMySQLVariables fills what a login leaves out from the variables that the official images read.
func withMySQLVariables(s config.Server, env []string) config.Server {
	s.Name = cmp.Or(s.Name, kind.MySQLVariable(env, "DATABASE"))
	s.User = cmp.Or(s.User, kind.MySQLVariable(env, "USER"))
	if root := kind.MySQLRootPassword(env); root != nil && (s.User == "" || s.User == "root") {
		s.User, s.Password = "root", cmp.Or(s.Password, root)
	}
	if password := kind.MySQLVariable(env, "PASSWORD"); password != "" {
		s.Password = cmp.Or(s.Password, &password)
	}
	return s
}

// loginFor returns the lane's own login with the parts that the settings give. As in
// PostgreSQL's official image, a user's database has that user's name.
func loginFor(l *lane.Lane, s config.Server) kind.Login {
	own := Login(l)
	return kind.Login{Name: cmp.Or(s.Name, s.User, own.Name), User: cmp.Or(s.User, own.User), Password: *cmp.Or(s.Password, &own.Password)}
}

// Login is the lane's login to a database for which the settings give none. It comes from the lane's id and random seed.
func Login(l *lane.Lane) kind.Login {
	const longest = 63 // PostgreSQL cuts a longer name short
	name := "laneward_lane_" + l.ID
	if len(name) > longest {
		name = fmt.Sprintf("%s_%.4x", name[:longest-9], sha256.Sum256([]byte(l.ID)))
	}
	return kind.Login{Name: name, User: "lane", Password: fmt.Sprintf("%.16x", sha256.Sum256([]byte("database\x00"+l.Seed)))}
}

// Database returns the lane's PostgreSQL, or nil.
func (p Plan) Database() *Service { return p.first(kind.Postgres) }

// MainAlone returns a plan for the person's own use, with only the database that DATABASE_URL
// leads to, if there is one. It starts at once, and its own client understands its URL.
func (p Plan) MainAlone() Plan {
	main := p.named(mainDatabase)
	if main == nil {
		return Plan{}
	}
	db := *main
	db.StartAtOnce, db.Shape = true, plainShapes[db.Kind]
	return Plan{Services: []Service{db}, Limits: p.Limits}
}

// Client returns the command that opens a session on the service, given Plan.Env,
// and the image that has it. That is "" for the default image of lanes.
func (s *Service) Client() (argv []string, image string) {
	if login := s.Settings.Login; s.Kind == kind.MySQL {
		return []string{"mariadb", "--protocol=tcp", "--user=" + login.User, "--database=" + login.Name}, kind.DefaultImages[kind.MySQL]
	}
	return []string{"psql"}, ""
}

// first returns the first service of a kind, which is the one that the kind's variables lead to, or nil.
func (p Plan) first(name string) *Service {
	return p.find(func(s Service) bool { return s.Kind == name })
}

func (p Plan) find(matches func(Service) bool) *Service {
	if i := slices.IndexFunc(p.Services, matches); i >= 0 {
		return &p.Services[i]
	}
	return nil
}

// Hosts returns the names of all the servers.
func (p Plan) Hosts() (hosts []string) {
	for _, s := range p.Services {
		hosts = append(hosts, s.Hosts...)
	}
	return hosts
}

// Migrations returns the commands that make the tables of all the servers.
func (p Plan) Migrations() (commands [][]string) {
	for _, s := range p.Services {
		if len(s.Migrate) > 0 {
			commands = append(commands, s.Migrate)
		}
	}
	return commands
}
