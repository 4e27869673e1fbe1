// Package postgres gives a lane a PostgreSQL server of its own, in a container
// that has no network and listens on a Unix socket.
//
// Fill in a Server and call Dial, which starts it if need be. Call Release when
// done, or Drop to remove its data too.
package postgres

import (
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

	starterFile        = "way"     // Quadlet or API: how the server was last started
	startedMark        = "started" // a container may exist
	dataReadyMark      = "filled"  // dataDir is complete, has the lane's login, and is on the disk
	needsMigrationMark = "blank"   // dataDir was made anew, and has not been migrated since

	changeLock = "change.lock" // held to start, stop or drop the server, and to take or test usersLock
	usersLock  = "users.lock"  // shared by all who use the server
)

// stopTimeout bounds a stop. A lane can make one last as long as the unit's own stop timeout.
const stopTimeout = 3 * time.Minute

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

	// mu guards the fields below. It is taken before changeLock.
	mu sync.Mutex
	// unlockUsers releases usersLock, which is held from Start to Release.
	unlockUsers func()
	// container is the one that this Server has verified, or nil.
	container *sandbox.Container
	// stopWatching ends the goroutine that waits for container to be restarted.
	stopWatching context.CancelFunc
}

// Status is what can be told of a server without asking Podman.
type Status struct {
	Running bool
	// StartedBy is Quadlet or API, or "" if the server was never started.
	StartedBy string
}

func (s *Server) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *Server) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

// mark creates one of the empty files that record the server's state.
func (s *Server) mark(name string) error { return os.WriteFile(s.path(name), nil, 0o644) }

// starter returns how the server was last started, or "" if it never was.
func (s *Server) starter() string {
	starter, _ := os.ReadFile(s.path(starterFile))
	return string(starter)
}

// lock keeps other goroutines and other processes from changing the server.
func (s *Server) lock(ctx context.Context) (unlock func(), err error) {
	s.mu.Lock()
	unlockFile, err := filelock.Wait(ctx, s.path(changeLock))
	if err != nil {
		s.mu.Unlock()
		return nil, err
	}
	return func() {
		unlockFile()
		s.mu.Unlock()
	}, nil
}

// Start returns once the server accepts logins in a container that this Server
// has verified, and keeps it up until Release.
func (s *Server) Start(ctx context.Context) error {
	// MkdirAll would bring back the directory of a lane that has been removed.
	if err := os.Mkdir(s.Dir, 0o755); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if s.unlockUsers == nil {
		unlockUsers, err := filelock.WaitShared(ctx, s.path(usersLock))
		if err != nil {
			return err
		}
		s.unlockUsers = unlockUsers
	}
	if s.has(dataReadyMark) {
		if err := s.useRunning(ctx); !errors.Is(err, errDown) {
			return err
		}
	}
	return s.startAnew(ctx)
}

// Dial starts the server if it has to, and connects to it.
func (s *Server) Dial(ctx context.Context) (net.Conn, error) {
	if err := s.Start(ctx); err != nil {
		return nil, err
	}
	return s.dial()
}

// Release stops the server, unless another Server still uses it. The data stays.
func (s *Server) Release() error {
	unlock, err := s.leave()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	unlockUsers, err := filelock.Try(s.path(usersLock))
	if errors.Is(err, filelock.ErrTaken) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlockUsers()
	return s.stop()
}

// Drop stops the server whoever uses it, and removes its data.
func (s *Server) Drop(context.Context) error {
	if name := s.Login.Name; !strings.HasPrefix(name, "laneward_lane_") && !strings.HasSuffix(name, "_test") {
		return fault.Input("refusing to drop the database %q: its name neither starts with laneward_lane_ nor ends with _test", name)
	}
	unlock, err := s.leave()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.stop(); err != nil {
		return err
	}
	for _, name := range []string{dataReadyMark, dataDir, runDir, starterFile} {
		if err := sandbox.RemoveAll(s.Engine, s.path(name)); err != nil {
			return err
		}
	}
	return nil
}

// leave ends this Server's use of the server, and then takes the lock. The error
// is fs.ErrNotExist if there is no Dir, and so nothing to stop or remove.
func (s *Server) leave() (unlock func(), err error) {
	s.mu.Lock()
	s.forgetContainer()
	if s.unlockUsers != nil {
		s.unlockUsers()
		s.unlockUsers = nil
	}
	s.mu.Unlock()
	return s.lock(context.Background())
}

// stop stops the unit and removes the container, if either may exist.
func (s *Server) stop() error {
	s.forgetContainer()
	if !s.has(startedMark) {
		return nil
	}
	ctx, cancel := stall.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if err := s.instance().remove(ctx); err != nil {
		return fmt.Errorf("cannot stop the database: %w", err)
	}
	return os.Remove(s.path(startedMark))
}

// NeedsMigration reports whether the server has no data yet, or data that was made anew
// since the last call of MarkMigrated. The answer is stored in Dir, beside the data,
// so it cannot outlive the data.
func (s *Server) NeedsMigration() bool { return !s.has(dataReadyMark) || s.has(needsMigrationMark) }

// MarkMigrated notes that the data is no longer blank.
func (s *Server) MarkMigrated() error {
	if err := os.Remove(s.path(needsMigrationMark)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Status reports whether the server listens, and how it was last started.
func (s *Server) Status() Status { return Status{Running: s.listening(), StartedBy: s.starter()} }
