package postgres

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
// and waits until the server in it accepts logins.
func (s *Server) startAnew(ctx context.Context) error {
	imageID, prepared, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	if err := s.stop(); err != nil {
		return err
	}

	// ChooseStarter runs systemctl, so let it do that while the data is copied.
	chosen := make(chan string, 1)
	go func() {
		starter, _ := ChooseStarter(ctx, s.Engine)
		chosen <- starter
	}()
	isNew := !s.has(dataReadyMark)
	var flushed <-chan error
	if isNew {
		flushed, err = s.copyPrepared(prepared)
	}
	starter := <-chosen
	if err := cmp.Or(err, ctx.Err()); err != nil {
		return err
	}

	if err := s.makeMounts(); err != nil {
		return err
	}
	if err := os.WriteFile(s.path(starterFile), []byte(starter), 0o644); err != nil {
		return err
	}
	if err := s.mark(startedMark); err != nil {
		return err
	}
	err = s.serve(ctx, starter, imageID)
	if err == nil && isNew {
		err = s.claim(ctx)
	}
	slog.Debug("database started", "lane", s.Owner.Lane, "by", starter, "new", isNew, "ok", err == nil)
	if err != nil {
		failure := cmp.Or(ctx.Err(), s.explain("the database did not start", err))
		return errors.Join(failure, s.stop())
	}
	if isNew {
		return s.markDataReady(flushed)
	}
	return nil
}

// serve starts the server's container, and waits until the server accepts logins.
func (s *Server) serve(ctx context.Context, starter, imageID string) error {
	launch, err := s.describe(starter, s.unitValues(imageID))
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

// useRunning waits until a server that is already running accepts logins. If this
// Server did not start its container, it verifies that first. It returns errDown
// if no server runs, or if the container failed verification and was removed.
func (s *Server) useRunning(ctx context.Context) error {
	if s.container == nil || s.container.Ended() {
		if !s.listening() {
			return errDown
		}
		err := s.adopt(ctx)
		if errors.Is(err, sandbox.ErrNotRunning) || errors.Is(err, sandbox.ErrNotAsPlanned) {
			return errDown // a new container passes, or its start says what is wrong
		}
		if err != nil {
			return err
		}
	}
	return s.awaitReady(ctx, nil)
}

// adopt verifies a container that another process or systemd has started.
func (s *Server) adopt(ctx context.Context) error {
	launch, err := s.describe(s.starter(), s.unitValues("")) // only a start needs the image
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
func (s *Server) setContainer(container *sandbox.Container) {
	s.forgetContainer()
	ctx, cancel := context.WithCancel(context.Background())
	s.container, s.stopWatching = container, cancel
	if s.starter() == Quadlet {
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
	s.container, s.stopWatching = nil, nil
}

// watchForRestart lets the server recover from a crash without a new connection.
// systemd restarts the container, but PostgreSQL does not run in the new one until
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
