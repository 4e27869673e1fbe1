package services

import (
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/services/kind"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// mainDatabase stands for the server that DATABASE_URL leads to, where a kind's name could stand.
const mainDatabase = "main"

// exported lists the variables that a lane's environment has for each server.
var exported = []struct{ server, names string }{
	{mainDatabase, "DATABASE_URL DATABASE_HOST DATABASE_PORT DATABASE_NAME DATABASE_USER DATABASE_PASSWORD"},
	{kind.Postgres, "PGHOST PGPORT PGDATABASE PGUSER PGPASSWORD PGSSLMODE"},
	{kind.MySQL, "MYSQL_URL MYSQL_HOST MYSQL_PORT MYSQL_TCP_PORT MYSQL_DATABASE MYSQL_USER MYSQL_PASSWORD MYSQL_PWD"},
	{kind.Redis, "REDIS_URL REDIS_HOST REDIS_PORT REDIS_PASSWORD REDISCLI_AUTH"},
}

// loginVariable splits the name of a variable that holds part of a login, such as TEST_DB_USER, into its server and its part.
var loginVariable = lazyregexp.New(`^(?:TEST_)?(DATABASE_|DB_|POSTGRES(?:QL)?_|PG_?|MYSQL_|MARIADB_|REDIS(?:CLI)?_)(?:TEST_)?([A-Z_]+)$`)

var serversByPrefix = map[string]string{
	"DATABASE": mainDatabase, "DB": mainDatabase, "POSTGRES": kind.Postgres, "POSTGRESQL": kind.Postgres, "PG": kind.Postgres,
	"MYSQL": kind.MySQL, "MARIADB": kind.MySQL, "REDIS": kind.Redis, "REDISCLI": kind.Redis,
}

var (
	// sqliteName matches a database's name that is SQLite's file or memory, and so no server's.
	sqliteName = lazyregexp.New(`[/:]|\.(sqlite3?|db)$`)
	// redisNumber finds the number of the database in a URL of Redis.
	redisNumber = lazyregexp.New(`/(\d{1,2})(\?[^@]*)?$`)
)

// named returns the service that a kind's name or mainDatabase stands for, or nil.
func (p Plan) named(server string) *Service {
	if server == mainDatabase {
		return p.find(func(s Service) bool { return s.Shape != "" })
	}
	return p.find(func(s Service) bool { return s.Kind == server && server != "" })
}

// Env returns the variables that lead a lane's programs to its servers. It leaves out a password that is empty.
func (p Plan) Env() (env []string) {
	for _, group := range exported {
		s := p.named(group.server)
		if s == nil {
			continue
		}
		for name := range strings.FieldsSeq(group.names) {
			if name == "PGSSLMODE" && s.HasProjectsLogin {
				continue // its tests expect each driver's own default
			}
			var example string
			if name == "DATABASE_URL" {
				example = s.Shape
			}
			if value, _ := p.value(name, example); value != "" {
				env = append(env, name+"="+value)
			}
		}
	}
	return env
}

// Rewrite gives the lane's value for a variable of a .env file, if its name is a
// usual one for part of a server's login, or its value is a URL of Redis.
//
// It gives none with a quote or a backslash, which no two readers of such files take alike.
func (p Plan) Rewrite(name, value string) (string, bool) {
	own, ok := p.value(name, value)
	return own, ok && !strings.ContainsAny(own, `'\`)
}

// value returns the lane's value for a variable to which the project gives value.
func (p Plan) value(name, value string) (string, bool) {
	if redis := p.named(kind.Redis); redis != nil && KindOfURL(value) == kind.Redis {
		numbered := *redis
		if match := redisNumber.FindStringSubmatch(value); match != nil {
			numbered.Settings.Login.Name = match[1] // a project may keep its cache and its queue apart by that
		}
		return numbered.laneURL(plainShapes[kind.Redis]), true
	}
	match := loginVariable.FindStringSubmatch(name)
	if match == nil {
		return "", false
	}
	s := p.named(serversByPrefix[strings.TrimSuffix(match[1], "_")])
	if s == nil {
		return "", false
	}
	return s.part(match[2], value)
}

// part returns one part of the service's login, by the end of a variable's name. value is what the project has there.
func (s *Service) part(name, value string) (string, bool) {
	login := s.Settings.Login
	switch name {
	case "URL", "URI", "DSN":
		if value == "" || KindOfURL(value) == s.Kind {
			return s.laneURL(shapeFor(s.Kind, value)), true
		}
	case "HOST", "HOSTNAME", "SERVER":
		return host, true
	case "PORT", "TCP_PORT":
		return strconv.Itoa(int(s.Settings.Port)), true
	case "USER", "USERNAME":
		return login.User, true
	case "PASSWORD", "PASS", "PWD", "AUTH":
		return login.Password, true
	case "NAME", "DATABASE", "DB", "DBNAME":
		if login.Name != "" && !sqliteName.MatchString(value) {
			return login.Name, true
		}
	case "SSLMODE":
		return "disable", true
	}
	return "", false
}
