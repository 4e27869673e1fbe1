// Package postgres gives a lane a PostgreSQL server of its own, in a container
// that has no network and listens on a Unix socket.
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/stall"
)

// What a Server's Dir holds. The lane is its server's superuser, so dataDir and
// runDir are hostile; the container can write nothing else.
const (
	dataDir    = "data"
	runDir     = "run" // the socket and the log
	scriptFile = "server.sh"
	envFile    = "unit.env"

	wayFile     = "way"     // how it was last started
	startedMark = "started" // a container may exist
	filledMark  = "filled"  // dataDir is whole, claimed and on the disk
	blankMark   = "blank"   // dataDir was made anew, and has not been migrated since

	changeLock = "change.lock" // held to start, stop or drop, and to take or test usersLock
	usersLock  = "users.lock"  // shared by all who use the server
)

// stopPatience bounds a stop, which a lane can draw out to the unit's stop timeout.
const stopPatience = 3 * time.Minute

// Server is one PostgreSQL server. Any number of goroutines and processes may use the same Dir.
type Server struct {
	Engine *engine.Engine
	Owner  sandbox.Owner
	// Dir is this server's own directory, an absolute path.
	Dir string
	// Image is "" for the default.
	Image  string
	Login  Login
	Limits sandbox.Limits
	// Step announces a long step and Output gets what its tools print; either may be nil.
	Step   func(format string, args ...any)
	Output io.Writer

	mu   sync.Mutex
	user *flock.Flock // usersLock, from Start to Release
}

// Status is what can be told of a server without asking Podman.
type Status struct {
	Running bool
	// Way is Quadlet or API, or "" if the server was never started.
	Way string
}

func (s *Server) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *Server) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

func (s *Server) lock(ctx context.Context) (unlock func(), err error) {
	s.mu.Lock()
	unlockFile, err := filelock.Wait(ctx, s.path(changeLock))
	if err != nil {
		s.mu.Unlock()
		return nil, err
	}
	return func() { unlockFile(); s.mu.Unlock() }, nil
}

// Start returns once the server accepts logins, and keeps it up until Release.
func (s *Server) Start(ctx context.Context) error {
	// Not its parent too, which would bring back a lane that has been removed.
	if err := os.Mkdir(s.Dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if s.user == nil {
		user := flock.New(s.path(usersLock))
		if err := user.RLock(); err != nil {
			return err
		}
		s.user = user
	}
	if s.has(filledMark) {
		if err := s.await(ctx, nil); !errors.Is(err, errDown) {
			return err
		}
	}
	return s.launch(ctx)
}

// Dial starts the server if it has to, and connects to it.
func (s *Server) Dial(ctx context.Context) (net.Conn, error) {
	if err := s.Start(ctx); err != nil {
		return nil, err
	}
	return s.dial()
}

// launch replaces whatever is left of an earlier container with a new one.
func (s *Server) launch(ctx context.Context) error {
	imageID, prepared, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	if err := s.stop(); err != nil {
		return err
	}
	chosen := make(chan string, 1)
	go func() {
		way, _ := Choose(ctx, s.Engine)
		chosen <- way
	}()
	var keep func() error // nil unless the data is new
	if !s.has(filledMark) {
		keep, err = s.fill(prepared)
	}
	way := <-chosen
	if err := cmp.Or(err, s.furnish(), ctx.Err()); err != nil {
		return err
	}
	if err := errors.Join(os.WriteFile(s.path(wayFile), []byte(way), 0o644), os.WriteFile(s.path(startedMark), nil, 0o644)); err != nil {
		return err
	}
	// The engine finishes a start that we abandon, so see it through.
	in, steady := s.instance(), context.WithoutCancel(ctx)
	start, alive := in.startContainer, in.containerRuns
	if way == Quadlet {
		start, alive = in.startUnit, in.unitRuns
	}
	if err = start(steady, s.values(imageID)); err == nil {
		err = s.await(ctx, func() bool { return alive(ctx) })
	}
	if err == nil && keep != nil {
		if err = s.claim(ctx); err == nil {
			return keep()
		}
	}
	if err != nil {
		return errors.Join(cmp.Or(ctx.Err(), s.explain("the database did not start", err)), s.stop())
	}
	return nil
}

// Release stops the server, unless another Server still uses it. The data stays.
func (s *Server) Release() error {
	return s.leave(func() error {
		alone := flock.New(s.path(usersLock))
		defer alone.Close()
		if ok, err := alone.TryLock(); !ok {
			return err
		}
		return s.stop()
	})
}

// Drop stops the server whoever uses it, and removes its data.
func (s *Server) Drop(context.Context) error {
	if name := s.Login.Name; !strings.HasPrefix(name, "laneward_lane_") && !strings.HasSuffix(name, "_test") {
		return fault.Input("refusing to drop the database %q: its name neither starts with laneward_lane_ nor ends with _test", name)
	}
	return s.leave(func() error {
		err := s.stop()
		for _, name := range []string{filledMark, dataDir, runDir, wayFile} {
			if err == nil {
				err = sandbox.RemoveAll(s.Engine, s.path(name))
			}
		}
		return err
	})
}

// leave gives up this Server's use, then runs last while no other can begin.
func (s *Server) leave(last func() error) error {
	unlock, err := s.lock(context.Background())
	if errors.Is(err, fs.ErrNotExist) {
		s.mu.Lock()
		unlock, last = s.mu.Unlock, func() error { return nil }
	} else if err != nil {
		return err
	}
	defer unlock()
	if s.user != nil {
		s.user.Close()
		s.user = nil
	}
	return last()
}

func (s *Server) stop() error {
	if !s.has(startedMark) {
		return nil
	}
	ctx, cancel := stall.WithTimeout(context.Background(), stopPatience)
	defer cancel()
	if err := s.instance().remove(ctx); err != nil {
		return fmt.Errorf("cannot stop the database: %w", err)
	}
	return os.Remove(s.path(startedMark))
}

// Blank reports whether the server has no data yet, or data that was made anew
// since the last Migrated. This is kept with the data, so it cannot outlive it.
func (s *Server) Blank() bool { return !s.has(filledMark) || s.has(blankMark) }

// Migrated notes that the data is no longer blank.
func (s *Server) Migrated() error {
	if err := os.Remove(s.path(blankMark)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Status makes no call to Podman.
func (s *Server) Status() Status {
	way, _ := os.ReadFile(s.path(wayFile)) // none before the first start
	conn, err := s.dial()
	if err == nil {
		conn.Close()
	}
	return Status{Running: err == nil, Way: string(way)}
}
