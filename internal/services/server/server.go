// Package server runs one of a lane's services, such as its PostgreSQL, in a
// container that has no network. Quadlet starts it where there is systemd, and
// Podman's API elsewhere. The guest in the container leads the host to its ports.
//
// Fill in a Server and call Dial, which starts it if need be. Call Release when
// done, or Drop to remove its data too.
package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/stall"
)

// What a Server's Dir holds. The lane controls its server, so dataDir and runDir
// are hostile; the container can write nothing else of the host's.
const (
	dataDir = "data"
	runDir  = "run" // the guest's socket and the log
	etcDir  = "etc" // the guest, and what it is to run
	envFile = "unit.env"

	starterFile        = "way"      // Quadlet or API: how the server was last started
	labelFile          = "label"    // Server.Label when it was last started
	startedMark        = "started"  // a container may exist
	dataReadyMark      = "filled"   // the data is complete and on the disk; it holds Program.Login
	volatileMark       = "volatile" // the data ends with the container
	needsMigrationMark = "blank"    // the data was made anew, and has not been migrated since

	changeLock = "change.lock" // held to start, stop or drop the server, and to take or test usersLock
	usersLock  = "users.lock"  // shared by all who use the server
)

// stopTimeout bounds a stop. A lane can make one last as long as the unit's own stop timeout.
const stopTimeout = 3 * time.Minute

// Server is one server. Any number of goroutines and processes may use the same Dir.
// To stop it, drop it or ask for its status, Engine and Dir are enough.
type Server struct {
	Engine *engine.Engine
	Owner  sandbox.Owner
	// Dir is this server's own directory, an absolute path.
	Dir string
	// Title is what messages call it, such as "the database".
	Title string
	// Label is kept for Status to return.
	Label string

	Kind  Kind
	Image string
	// Port is the one on which it listens, and Hosts are the names by which it may call itself.
	Port   uint16
	Hosts  []string
	Limits sandbox.Limits
	// Guest is the path of laneward-guest.
	Guest string
	// Step announces a long step and Output gets what its tools print; either may be nil.
	Step   func(format string, args ...any)
	Output io.Writer

	// mu guards the fields below. It is taken before changeLock.
	mu sync.Mutex
	// unlockUsers releases usersLock, which is held from Start to Release.
	unlockUsers func()
	// image and program are set by findImage.
	image   *engine.Image
	program Program
	// container is the one that this Server has verified, or nil.
	container *sandbox.Container
	// ready says that the server in container has been seen to accept clients.
	ready bool
	// stopWatching ends the goroutine that waits for container to be restarted.
	stopWatching context.CancelFunc
}

// Status is what can be told of a server without asking Podman.
type Status struct {
	Running bool
	// StartedBy is Quadlet or API, or "" if the server was never started.
	StartedBy string
	Label     string
}

func (s *Server) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *Server) has(name string) bool {
	_, err := os.Lstat(s.path(name))
	return err == nil
}

// mark creates one of the empty files that record the server's state.
func (s *Server) mark(name string) error { return os.WriteFile(s.path(name), nil, 0o644) }

// unmark removes such a file, if it is there.
func (s *Server) unmark(name string) error {
	if err := os.Remove(s.path(name)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// read returns the text of one of the state's files, or "" if there is none.
func (s *Server) read(name string) string {
	text, _ := os.ReadFile(s.path(name))
	return string(text)
}

// starter returns how the server was last started, or "" if it never was.
func (s *Server) starter() string { return s.read(starterFile) }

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

// Start returns once the server accepts clients in a container that this Server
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
	if err := s.findImage(ctx); err != nil {
		return err
	}
	if s.has(dataReadyMark) {
		if err := s.checkLogin(); err != nil {
			return err
		}
		if err := s.useRunning(ctx); !errors.Is(err, sandbox.ErrNotRunning) {
			return err
		}
	}
	return s.startAnew(ctx)
}

// checkLogin refuses data that the lane could not log in to. Data with no record of its login passes.
func (s *Server) checkLogin() error {
	if had := s.read(dataReadyMark); had != "" && had != s.program.Login {
		return fault.Input("%s was made with another user, password or name than the settings now give", s.Title).Hint("%s", s.resetHint())
	}
	return nil
}

func (s *Server) resetHint() string {
	return "to start afresh, without its data: laneward db reset " + s.Owner.Lane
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
	return s.end(shutDown)
}

// Drop stops the server whoever uses it, and removes its data.
func (s *Server) Drop() error {
	unlock, err := s.leave()
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer unlock()
	if err := s.end(kill); err != nil {
		return err
	}
	for _, name := range []string{dataReadyMark, dataDir, runDir, etcDir, starterFile, labelFile} {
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

// end stops the unit and removes the container, if either may exist.
func (s *Server) end(how ending) error {
	s.forgetContainer()
	if !s.has(startedMark) {
		return nil
	}
	ctx, cancel := stall.WithTimeout(context.Background(), stopTimeout)
	defer cancel()
	if err := s.instance().remove(ctx, how); err != nil {
		return fmt.Errorf("cannot stop %s: %w", s.Title, err)
	}
	if s.has(volatileMark) {
		if err := s.unmark(dataReadyMark); err != nil {
			return err
		}
	}
	if err := sandbox.RemoveAll(s.Engine, s.path(etcDir)); err != nil { // the guest takes megabytes
		return err
	}
	return os.Remove(s.path(startedMark))
}

// NeedsMigration reports whether the server has no data yet, or data that was made anew
// since the last call of MarkMigrated. The answer is stored in Dir, beside the data,
// so it cannot outlive the data.
func (s *Server) NeedsMigration() bool { return !s.has(dataReadyMark) || s.has(needsMigrationMark) }

// MarkMigrated notes that the data is no longer blank.
func (s *Server) MarkMigrated() error { return s.unmark(needsMigrationMark) }

// Status reports whether the server runs, and how it was last started.
func (s *Server) Status() Status {
	return Status{Running: s.listening(), StartedBy: s.starter(), Label: s.read(labelFile)}
}
