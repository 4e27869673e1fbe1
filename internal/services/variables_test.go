package services_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/services/kind"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
)

var (
	redis = config.Service{Key: "cache", Kind: config.Redis, Port: 6380}
	mysql = config.Service{Key: "db", Kind: config.MySQL, Port: 3306, Server: config.Server{User: "shop", Password: new("p@ss w&rd")}}
)

// wantRewritten takes the lane's value of each line, or "-" for one that is left to masking.
func wantRewritten(t *testing.T, p services.Plan, values map[string]string) {
	t.Helper()
	for line, want := range values {
		name, value, _ := strings.Cut(line, "=")
		if got, ok := p.Rewrite(name, value); ok == (want == "-") || ok && got != want {
			t.Errorf("%s became %q (%t), want %q", line, got, ok, want)
		}
	}
}

func TestRewriteForPostgreSQL(t *testing.T) {
	settings := config.Settings{Database: config.Database{Server: config.Server{Name: "db", Password: new("pw")}}}
	wantRewritten(t, newPlan(t, newLane(t), settings), map[string]string{
		"DATABASE_URL=": "postgresql://lane:pw@127.0.0.1:5432/db",
		"DATABASE_URL=postgres://me:real@prod/app":                      "postgres://lane:pw@127.0.0.1:5432/db",
		"DATABASE_URL=postgresql+asyncpg://${U}:${P}@${H}/app":          "postgresql+asyncpg://lane:pw@127.0.0.1:5432/db",
		"DATABASE_URL=postgres://me:a?schema=real@prod/app":             "postgres://lane:pw@127.0.0.1:5432/db",
		"DATABASE_URL=jdbc:postgresql://prod/app?user=me&password=real": "jdbc:postgresql://127.0.0.1:5432/db?user=lane&password=pw",
		"DATABASE_URL=mysql://me:real@prod/app?sslmode=x":               "-",
		"DATABASE_URL=file:./dev.db":                                    "-",

		"DATABASE_URL=POSTGRES://prod/app?sslmode=require&password=real&host=prod&schema=app&application_name=$(id)": "POSTGRES://lane:pw@127.0.0.1:5432/db?sslmode=disable&schema=app",

		"PGPASSWORD=real": "pw", "DB_PASS=real": "pw", "POSTGRES_PASSWORD=real": "pw", "DB_USERNAME=me": "lane",
		"DATABASE_HOST=prod": "127.0.0.1", "TEST_DB_PORT=6543": "5432", "DB_DATABASE=shop": "db", "POSTGRES_DB=shop": "db",
		"DB_DATABASE=:memory:": "-", "DB_NAME=shop.sqlite3": "-", "DB_CONNECTION=pgsql": "-", "DATABASE=x": "-",
		"REDIS_HOST=prod": "-", "MYSQL_PASSWORD=real": "-", "CACHE=redis://prod": "-", "MONGO_DB_HOST=prod": "-",
	})
}

func TestRewriteForOtherKinds(t *testing.T) {
	wantRewritten(t, newPlan(t, newLane(t), config.Settings{Services: []config.Service{redis, mysql}}), map[string]string{
		"DATABASE_URL=mysql2://me:real@prod/app?encoding=utf8&sslca=/x": "mysql2://shop:p%40ss%20w&rd@127.0.0.1:3306/shop?encoding=utf8",
		"DB_URL=jdbc:mysql://prod/app":                                  "jdbc:mysql://127.0.0.1:3306/shop?user=shop&password=p%40ss+w%26rd",
		"CELERY_BROKER_URL=rediss://:real@prod:6379/2?ssl=1":            "redis://127.0.0.1:6380/2",
		"REDIS_URL=redis://:a/7?b@prod":                                 "redis://127.0.0.1:6380",

		"DB_PORT=1": "3306", "DB_USER=me": "shop", "MARIADB_DATABASE=app": "shop", "PGUSER=me": "lane",
		"REDIS_HOST=prod": "127.0.0.1", "REDIS_PORT=1": "6380", "REDIS_PASSWORD=real": "", "REDIS_DB=3": "-",
	})
}

func TestAPasswordThatAnEnvFileCannotHoldIsInTheEnvironmentAlone(t *testing.T) {
	p := newPlan(t, newLane(t), config.Settings{Database: config.Database{Server: config.Server{Name: "db", Password: new("it's")}}})
	wantRewritten(t, p, map[string]string{"PGPASSWORD=real": "-", "DATABASE_URL=": "postgresql://lane:it%27s@127.0.0.1:5432/db"})
	if got := environ.Lookup(p.Env(), "PGPASSWORD"); got != "it's" {
		t.Errorf("PGPASSWORD is %q", got)
	}
}

func TestWhereDatabaseURLLeads(t *testing.T) {
	migrate := config.Server{Migrate: []string{"migrate"}}
	for name, tc := range map[string]struct {
		inEnvFile, want string
		database        config.Database
		migrated        []string // the kind of each server that is migrated
	}{
		"nothing asks for PostgreSQL":       {want: "mysql://shop"},
		"PostgreSQL is asked for":           {database: config.Database{Start: new(true), Server: migrate}, want: "postgresql://lane", migrated: []string{kind.Postgres}},
		"the project's URL is PostgreSQL's": {inEnvFile: "postgresql://prod/app", want: "postgresql://lane"},
		"PostgreSQL is off":                 {database: config.Database{Start: new(false)}, want: "mysql://shop"},
		"the project's URL is MySQL's": {
			inEnvFile: "mysql+pymysql://prod/app", database: config.Database{Start: new(true), Server: migrate},
			want: "mysql+pymysql://shop", migrated: []string{kind.MySQL},
		},
	} {
		l := newLane(t)
		l.DatabaseShape = services.Shape(tc.inEnvFile)
		p := newPlan(t, l, config.Settings{Database: tc.database, Services: []config.Service{mysql}})
		var migrated []string
		for _, s := range p.Services {
			if s.Migrate != nil {
				migrated = append(migrated, s.Kind)
			}
		}
		if got := environ.Lookup(p.Env(), "DATABASE_URL"); !strings.HasPrefix(got, tc.want) || !slices.Equal(migrated, tc.migrated) {
			t.Errorf("%s: %s, and %q are migrated", name, got, migrated)
		}
	}
}

func TestPostgreSQLGivesWayUnlessItIsAskedFor(t *testing.T) {
	l := newLane(t)
	if got := newPlan(t, l, config.Settings{Services: []config.Service{mysql}}).Database().Hosts; !slices.Equal(got, []string{"database", "postgres"}) {
		t.Errorf("beside a service named db, it has the names %q", got)
	}
	settings := config.Settings{Services: []config.Service{{Key: "series", Port: 5432}}}
	if db := newPlan(t, l, settings).Database(); db != nil {
		t.Errorf("beside a service on its port, it is %+v", db)
	}
	l.Spec.Database = new(true)
	if _, err := services.NewPlan(l, settings, sandbox.Limits{}, nil); !fault.IsInput(err) || !strings.Contains(err.Error(), "both want port 5432") {
		t.Errorf("with --db: %v", err)
	}
}

func TestMySQLTakesItsLoginFromTheOfficialVariables(t *testing.T) {
	for env, want := range map[string]kind.Login{
		"MYSQL_ROOT_PASSWORD=r MYSQL_DATABASE=app":                   {Name: "app", User: "root", Password: "r"},
		"MYSQL_ALLOW_EMPTY_PASSWORD=yes MYSQL_DATABASE=app":          {Name: "app", User: "root"},
		"MARIADB_ROOT_PASSWORD=r MARIADB_USER=me MARIADB_PASSWORD=p": {Name: "me", User: "me", Password: "p"},
	} {
		declared := config.Service{Key: "sql", Kind: config.MySQL, Port: 3306, Env: strings.Fields(env)}
		if got := newPlan(t, newLane(t), config.Settings{Services: []config.Service{declared}}).Services[1].Settings.Login; got != want {
			t.Errorf("%s: %+v", env, got)
		}
	}
}

func TestLongIDsGetNamesOfTheirOwn(t *testing.T) {
	long := strings.Repeat("x", 63)
	a, b := services.Login(&lane.Lane{ID: long + "a", Seed: "one"}), services.Login(&lane.Lane{ID: long + "b", Seed: "two"})
	if a.Name == b.Name || a.Password == b.Password || len(a.Name) != 63 || services.Login(&lane.Lane{ID: "fix"}).Name != "laneward_lane_fix" {
		t.Errorf("got %v and %v", a, b)
	}
}
