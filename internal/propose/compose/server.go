package compose

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// A Kind is a family of servers that speak one protocol.
type Kind string

// The kinds that are told from an image's name.
const (
	Postgres Kind = "postgres"
	MySQL    Kind = "mysql"
	Redis    Kind = "redis"
)

// A Server is what a well-known image would start, given the service's environment and command.
type Server struct {
	Kind Kind
	// Extended is whether the image adds extensions or modules to the plain server.
	Extended bool
	// Port is where it listens inside its container.
	Port int
	// The login that the image creates. Password is "" if it needs none, or if no committed
	// file gives it. Redis has only a password, and MySQL may have no database.
	User, Password, Database string
	// RootPassword is that of MySQL's root, who exists beside any other User.
	RootPassword string
}

var products = map[string]struct {
	kind     Kind
	extended bool
}{
	"postgres": {Postgres, false}, "postgresql": {Postgres, false}, "postgres-ssl": {Postgres, false}, "pgautoupgrade": {Postgres, false},
	"postgis": {Postgres, true}, "pgvector": {Postgres, true}, "pgvecto-rs": {Postgres, true}, "pgrouting": {Postgres, true},
	"timescaledb": {Postgres, true}, "timescaledb-ha": {Postgres, true}, "paradedb": {Postgres, true}, "citus": {Postgres, true},

	"mysql": {MySQL, false}, "mysql-server": {MySQL, false}, "mariadb": {MySQL, false},
	"percona": {MySQL, false}, "percona-server": {MySQL, false},

	"redis": {Redis, false}, "valkey": {Redis, false}, "keydb": {Redis, false},
	"redis-stack": {Redis, true}, "redis-stack-server": {Redis, true}, "valkey-bundle": {Redis, true},
}

// serverOf returns nil for an image that it does not know. The image and the command may have unknown parts.
func serverOf(image string, env map[string]string, command []string) *Server {
	repository := repositoryOf(image)
	product, ok := products[path.Base(repository)]
	if !ok {
		return nil
	}
	s := &Server{Kind: product.kind, Extended: product.extended}
	// The server's own command line may be one word of the service's, after sh -c.
	if i := slices.Index(command, "-c"); i > 0 && strings.HasSuffix(command[i-1], "sh") {
		command = shellCommand(command[i+1:], env)
	}
	isBitnami := strings.Contains(repository, "bitnami")
	switch s.Kind {
	case Postgres:
		s.readPostgres(env, command, isBitnami)
	case MySQL:
		s.readMySQL(env, command)
	case Redis:
		s.readRedis(env, command, isBitnami)
	}
	return s
}

func (s *Server) readPostgres(env map[string]string, command []string, isBitnami bool) {
	s.Port = firstPort(option(command, "-p"), option(command, "--port"), option(command, "port"), env["PGPORT"], env["POSTGRESQL_PORT_NUMBER"], "5432")
	s.User = cmp.Or(env["POSTGRESQL_USERNAME"], env["POSTGRESQL_USER"], env["POSTGRES_USER"], "postgres")
	s.Password = cmp.Or(env["POSTGRESQL_PASSWORD"], env["POSTGRES_PASSWORD"])
	defaultDatabase := s.User
	if isBitnami {
		defaultDatabase = "postgres"
	}
	s.Database = cmp.Or(env["POSTGRESQL_DATABASE"], env["POSTGRES_DB"], defaultDatabase)
}

func (s *Server) readMySQL(env map[string]string, command []string) {
	get := func(name string) string { return cmp.Or(env["MARIADB_"+name], env["MYSQL_"+name]) }
	s.Port = firstPort(option(command, "--port"), option(command, "-P"), get("TCP_PORT"), get("PORT_NUMBER"), "3306")
	s.Database = get("DATABASE")
	s.RootPassword = get("ROOT_PASSWORD")
	s.User, s.Password = get("USER"), get("PASSWORD")
	if s.User == "" || s.User == "root" {
		s.User, s.Password = "root", s.RootPassword
	}
}

func (s *Server) readRedis(env map[string]string, command []string, isBitnami bool) {
	flags := cmp.Or(env["REDIS_ARGS"], env["REDIS_EXTRA_FLAGS"], env["VALKEY_EXTRA_FLAGS"])
	command = slices.Concat(command, strings.Fields(flags))
	s.Port = firstPort(option(command, "--port"), env["REDIS_PORT_NUMBER"], env["VALKEY_PORT_NUMBER"], "6379")
	s.Password = option(command, "--requirepass")
	if isBitnami { // the official images ignore these variables
		s.Password = cmp.Or(s.Password, env["REDIS_PASSWORD"], env["VALKEY_PASSWORD"])
	}
}

// shellCommand returns the words of a script that the container's shell would run with env.
func shellCommand(script []string, env map[string]string) []string {
	in := interpolator{values: env}
	words, err := command{line: strings.Join(script, " ")}.split(in.expand)
	if err != nil {
		return nil // a script beyond a plain command says nothing certain
	}
	return words
}

// option returns the value in "NAME VALUE" or "NAME=VALUE", or "" if it is missing or unknown.
func option(command []string, name string) string {
	for i, word := range command {
		value, found := strings.CutPrefix(word, name+"=")
		if word == name && i+1 < len(command) {
			value, found = command[i+1], true
		}
		if found && isKnown(value) {
			return value
		}
	}
	return ""
}

// firstPort returns the first of texts that is a port.
func firstPort(texts ...string) int {
	for _, text := range texts {
		if port, count := parseRange(text); port != 0 && count == 1 {
			return port
		}
	}
	return 0
}
