package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"os"
	"time"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/stall"
)

// The caller of a method in this file holds Server.lock, unless the method takes it.

// restartPoll is how often we look for the container that systemd starts after a crash.
const restartPoll = 100 * time.Millisecond

// startAnew replaces whatever is left of an earlier container with a new one,
// and waits until the server in it accepts clients.
func (s *Server) startAnew(ctx context.Context) error {
	prepared, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	if err := s.end(shutDown); err != nil {
		return err
	}

	// ChooseStarter runs systemctl, so let it do that while the data is copied.
	chosen := make(chan string, 1)
	go func() {
		starter, _ := ChooseStarter(ctx, s.Engine)
		chosen <- starter
	}()
	isNew := !s.has(dataReadyMark) || s.program.OwnEntrypoint
	var flush func() error
	if isNew {
		flush, err = s.makeData(prepared)
	}
	starter := <-chosen
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}

	if err := s.makeMounts(s.program.Argv); err != nil {
		return err
	}
	if err := os.WriteFile(s.path(starterFile), []byte(starter), 0o644); err != nil {
		return err
	}
	if err := os.WriteFile(s.path(labelFile), []byte(s.Label), 0o644); err != nil {
		return err
	}
	if err := s.mark(startedMark); err != nil {
		return err
	}
	err = s.serve(ctx, starter)
	if err == nil && isNew {
		err = s.claim(ctx)
	}
	slog.Debug("server started", "lane", s.Owner.Lane, "server", s.Title, "by", starter, "new", isNew, "ok", err == nil)
	if err != nil {
		failure := cmp.Or(ctx.Err(), s.explain(s.Title+" did not start", err))
		return errors.Join(failure, s.end(shutDown))
	}
	if isNew {
		return s.markDataReady(flush)
	}
	return nil
}

// serve starts the server's container, and waits until the server accepts clients.
func (s *Server) serve(ctx context.Context, starter string) error {
	launch, err := s.describe(starter, s.unitValues())
	if err != nil {
		return err
	}
	container, err := sandbox.StartContainer(ctx, s.Engine, launch)
	if err != nil {
		return err
	}
	s.setContainer(container)
	return s.awaitReady(ctx, func() bool { return !container.Ended() })
}

// claim gives a server with newly copied data the lane's login.
func (s *Server) claim(ctx context.Context) error {
	if s.program.Claim == nil {
		return nil
	}
	conn, err := sandbox.DialService(s.socket(), s.Port)
	if err != nil {
		return err
	}
	ctx, cancel := stall.WithTimeout(ctx, readyTimeout)
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() })
	return s.program.Claim(conn)
}

// useRunning waits until a server that is already running accepts clients. If this
// Server did not start its container, it verifies that first. It returns
// sandbox.ErrNotRunning if no server runs, or if the container failed verification and was removed.
func (s *Server) useRunning(ctx context.Context) error {
	if s.container == nil || s.container.Ended() {
		if !s.listening() {
			return sandbox.ErrNotRunning
		}
		err := s.adopt(ctx)
		if errors.Is(err, sandbox.ErrNotRunning) || errors.Is(err, sandbox.ErrNotAsPlanned) {
			return sandbox.ErrNotRunning // a new container passes, or its start says what is wrong
		}
		if err != nil {
			return err
		}
	}
	if s.ready {
		return nil
	}
	return s.awaitReady(ctx, nil)
}

// adopt verifies a container that another process or systemd has started.
func (s *Server) adopt(ctx context.Context) error {
	launch, err := s.describe(s.starter(), s.unitValues())
	if err != nil {
		return err
	}
	container, err := sandbox.AdoptContainer(ctx, s.Engine, launch)
	if err != nil {
		return err
	}
	s.setContainer(container)
	return nil
}

// setContainer records the verified container, and under systemd watches for its restart.
// A server whose data went with its container is left to the next connection, which starts it as a new one.
func (s *Server) setContainer(container *sandbox.Container) {
	s.forgetContainer()
	ctx, cancel := context.WithCancel(context.Background())
	s.container, s.stopWatching = container, cancel
	if s.starter() == Quadlet && !s.program.OwnEntrypoint {
		go s.watchForRestart(ctx, container)
	}
}

// forgetContainer undoes setContainer. It needs only Server.mu.
func (s *Server) forgetContainer() {
	if s.container == nil {
		return
	}
	s.stopWatching()
	s.container.Close()
	s.container, s.stopWatching, s.ready = nil, nil, false
}

// watchForRestart lets the server recover from a crash without a new connection.
// systemd restarts the container, but the server does not run in the new one until
// a process that uses the server has verified it. If that fails, the watch just
// ends: the next connection starts a new container, and reports what is wrong.
func (s *Server) watchForRestart(ctx context.Context, container *sandbox.Container) {
	container.AwaitEnd()
	ctx, cancel := stall.WithTimeout(ctx, readyTimeout)
	defer cancel()
	for stall.Sleep(ctx, restartPoll, nil) {
		if done := s.adoptRestarted(ctx); done {
			return
		}
	}
}

// adoptRestarted takes the lock and adopts the restarted container, if there is
// one. It returns false if systemd may yet start one.
func (s *Server) adoptRestarted(ctx context.Context) (done bool) {
	if !s.has(dataReadyMark) {
		return true // it was dropped, and the lock would make a file in a Dir that is being removed
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return true
	}
	defer unlock()
	in := s.instance()
	// If the server listens, another of its users was first. We still adopt the
	// container, to watch for the next crash after that user has left.
	if s.listening() || sandbox.Waiting(ctx, s.Engine, containerPrefix+in.name) {
		if s.adopt(ctx) == nil { // the next connection reports a failure
			s.awaitSocket()
		}
		return true
	}
	return !in.unitRuns(ctx)
}

// awaitSocket waits a moment for a server that has just been let go on to listen.
// Until it does, a connection would take it for dead and replace it.
func (s *Server) awaitSocket() {
	deadline := time.Now().Add(5 * time.Second)
	for !s.listening() && !s.container.Ended() && time.Now().Before(deadline) {
		time.Sleep(10 * time.Millisecond)
	}
}
