// Package kind knows how to run each sort of service: PostgreSQL, Redis, MariaDB,
// and any image with an entrypoint of its own. Call New for a server.Kind.
package kind

import (
	"slices"
	"syscall"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/services/server"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// The names of the built-in kinds. A service of no such kind has the name "".
const (
	Postgres = "postgres"
	Redis    = config.Redis
	MySQL    = config.MySQL
)

// DefaultImages has the image of each built-in kind.
var DefaultImages = map[string]string{Postgres: image.DefaultDatabase, Redis: image.DefaultRedis, MySQL: image.DefaultMySQL}

// Login is a database and the user who owns it. With no Password, none is asked for.
type Login struct{ Name, User, Password string }

var plainName = lazyregexp.New(`^[\w.-]{1,63}$`)

// check refuses a name that would need escaping between quotes in SQL.
func (l Login) check() error {
	if !plainName.MatchString(l.Name) || !plainName.MatchString(l.User) {
		return fault.Input("the names of a database and its user are 1 to 63 of A-Za-z0-9._-")
	}
	return nil
}

// Settings are what a lane asks of one server.
type Settings struct {
	Login Login
	Port  uint16
	// Env and Command are as in config.Service.
	Env, Command []string
}

// New returns the named kind.
func New(name string, s Settings) server.Kind {
	switch name {
	case Postgres:
		return postgres(s)
	case Redis:
		return redis(s)
	case MySQL:
		return mysql(s)
	}
	return anyImage(s)
}

// anyImage runs an image as Docker would.
type anyImage Settings

func (a anyImage) Program(from *engine.Image) server.Program {
	command := a.Command
	if len(command) == 0 {
		command = from.Config.Cmd
	}
	return server.Program{
		OwnEntrypoint: true, Argv: slices.Concat(from.Config.Entrypoint, command), Env: a.Env,
		StopSignal: syscall.SIGKILL, // its data is not kept, so it has nothing to save
		Needs:      `check the service's "image", "port", "env" and "command"; it has no network, and reaches no other service`,
	}
}

// hasEntrypoint reports whether a kind's image sets its server up by itself, as the official ones do.
func hasEntrypoint(from *engine.Image) bool { return len(from.Config.Entrypoint) > 0 }

// options returns a command without the server's name, with which a compose file may begin it.
func options(command []string, names ...string) []string {
	if len(command) > 0 && slices.Contains(names, command[0]) {
		return command[1:]
	}
	return command
}
