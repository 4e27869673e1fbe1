package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/util/stall"
)

const (
	readyTimeout = 2 * time.Minute // which leaves time to recover from a crash
	maxLogTail   = 1024
)

func (s *Server) socket() string { return filepath.Join(s.path(runDir), layout.ServiceSocket) }

// listening reports whether the guest listens, which it does for as long as the server runs.
func (s *Server) listening() bool {
	conn, err := sandbox.DialNoFollow("unixpacket", s.socket())
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// Dial starts the server if it has to, and connects to it on behalf of a client that
// came to port. That leads to the same port of the container if the image exposes
// it or the server listens on it, and otherwise to the Server's Port.
func (s *Server) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	conn, err := s.startAndDial(ctx, port)
	if err != nil && s.doubtReadiness() { // it may have crashed a moment ago
		return s.startAndDial(ctx, port)
	}
	return conn, err
}

func (s *Server) startAndDial(ctx context.Context, port uint16) (net.Conn, error) {
	if err := s.Start(ctx); err != nil {
		return nil, err
	}
	if port == s.Port || !s.program.OwnEntrypoint {
		return sandbox.DialService(s.socket(), s.Port)
	}
	if _, exposed := s.image.Config.ExposedPorts[fmt.Sprintf("%d/tcp", port)]; exposed {
		return s.awaitPort(ctx, port, nil, nil)
	}
	if conn, err := sandbox.DialService(s.socket(), port); err == nil {
		return conn, nil
	}
	return sandbox.DialService(s.socket(), s.Port)
}

// doubtReadiness makes the next Start look at the server again. It reports whether the server had been ready.
func (s *Server) doubtReadiness() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	was := s.ready
	s.ready = false
	return was
}

// awaitReady waits until the server accepts clients. If the guest does not listen, it
// returns sandbox.ErrNotRunning, unless starting says that it is about to.
func (s *Server) awaitReady(ctx context.Context, starting func() bool) error {
	conn, err := s.awaitPort(ctx, s.Port, s.program.Ready, starting)
	if err != nil {
		return err
	}
	s.ready = true
	return conn.Close()
}

// awaitPort returns the first connection to port that passes the test ready, which may be nil.
func (s *Server) awaitPort(ctx context.Context, port uint16, ready func(net.Conn) bool, starting func() bool) (net.Conn, error) {
	ctx, cancel := stall.WithTimeoutCause(ctx, readyTimeout, fmt.Errorf("it accepted no client on port %d within %s", port, readyTimeout))
	defer cancel()
	for began := time.Now(); ; {
		conn, err := sandbox.DialService(s.socket(), port)
		if errors.Is(err, sandbox.ErrNotRunning) && (starting == nil || !starting()) {
			return nil, sandbox.ErrNotRunning
		}
		if err == nil {
			stopClosing := context.AfterFunc(ctx, func() { conn.Close() })
			passed := ready == nil || ready(conn)
			if stopClosing() && passed {
				return conn, nil
			}
			conn.Close()
		}
		// Ask a slow server less often, and leave it the processor.
		if err := poll.Pause(ctx, 4*time.Millisecond+time.Since(began)/50); err != nil {
			return nil, err
		}
	}
}

// explain adds the end of the server's log to a failure, and the hint that fits it.
func (s *Server) explain(what string, err error) error {
	hint := fault.Doctor
	switch {
	case errors.Is(err, engine.ErrStuck), errors.Is(err, sandbox.ErrNotAsPlanned):
		hint = fault.HintOf(err)
	case s.has(dataReadyMark):
		hint = s.resetHint()
	case s.program.Needs != "":
		hint = s.program.Needs
	}
	if tail := s.logTail(); tail != "" {
		err = fmt.Errorf("%w; its log ends: %s", err, tail)
	}
	return fault.Host("%s: %w", what, err).Hint("%s", hint)
}

// logTail returns the last lines of the log, as one line, or "". Whatever the
// lane has put in the log's place, it follows no link and does not block.
func (s *Server) logTail() string {
	log, err := os.OpenFile(filepath.Join(s.path(runDir), layout.ServiceLog), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return ""
	}
	defer log.Close()
	info, err := log.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	tail, _ := io.ReadAll(io.NewSectionReader(log, max(0, info.Size()-maxLogTail), maxLogTail))
	lines := strings.Split(strings.TrimSpace(string(tail)), "\n")
	return plain.Line(strings.Join(lines[max(0, len(lines)-3):], "; "))
}
