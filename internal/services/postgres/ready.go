package postgres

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

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/util/stall"
)

const (
	readyTimeout = 2 * time.Minute // which leaves time to recover from a crash
	maxReply     = 4096
	maxLogTail   = 1024

	cannotConnectNow = "57P03" // the SQLSTATE of starting, recovering and stopping
)

var errDown = errors.New("the server has ended")

// listening reports whether something listens on the server's socket.
func (s *Server) listening() bool {
	conn, err := s.dial()
	if err == nil {
		conn.Close()
	}
	return err == nil
}

func (s *Server) dial() (net.Conn, error) {
	conn, err := sandbox.DialNoFollow("unix", filepath.Join(s.path(runDir), ".s.PGSQL."+port))
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// awaitReady waits until the server accepts logins. If nothing listens on its
// socket, it returns errDown, unless starting says that something is about to.
func (s *Server) awaitReady(ctx context.Context, starting func() bool) error {
	ctx, cancel := stall.WithTimeoutCause(ctx, readyTimeout, fmt.Errorf("the database accepted no login within %s", readyTimeout))
	defer cancel()
	for {
		conn, err := s.dial()
		switch {
		case err == nil && s.acceptsLogins(ctx, conn):
			return nil
		case err == nil, errors.Is(err, syscall.EAGAIN): // it is there, and busy
		case starting == nil || !starting():
			return errDown
		}
		if err := poll.Pause(ctx, 4*time.Millisecond); err != nil {
			return err
		}
	}
}

// beginLogin returns a client with a startup message ready to flush. The lane
// controls what its server answers, so the client takes only short replies.
func beginLogin(conn net.Conn, user, database string) *pgproto3.Frontend {
	client := pgproto3.NewFrontend(conn, conn)
	client.SetMaxBodyLen(maxReply)
	client.Send(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30,
		Parameters: map[string]string{"user": user, "database": database}})
	return client
}

// acceptsLogins begins a login, as pg_isready does, and closes conn. It does not
// finish it, since the lane may change its password or drop its database.
func (s *Server) acceptsLogins(ctx context.Context, conn net.Conn) bool {
	defer conn.Close()
	stopClosing := context.AfterFunc(ctx, func() { conn.Close() })
	defer stopClosing()
	client := beginLogin(conn, s.Login.User, s.Login.Name)
	if client.Flush() != nil {
		return false
	}
	reply, err := client.Receive()
	refusal, refused := reply.(*pgproto3.ErrorResponse)
	return err == nil && (!refused || refusal.Code != cannotConnectNow)
}

// explain adds the end of the server's log to a failure, and the hint that fits it.
func (s *Server) explain(what string, err error) error {
	hint := fault.Doctor
	switch {
	case errors.Is(err, engine.ErrStuck), errors.Is(err, sandbox.ErrNotAsPlanned):
		hint = fault.HintOf(err)
	case s.has(dataReadyMark):
		hint = "to start afresh, without its data: laneward db reset " + s.Owner.Lane
	case s.Image != "":
		hint = "database.image must hold /bin/sh, sleep and a PostgreSQL server, version 11 or later"
	}
	if tail := s.logTail(); tail != "" {
		err = fmt.Errorf("%w; its log ends: %s", err, tail)
	}
	return fault.Host("%s: %w", what, err).Hint("%s", hint)
}

// logTail returns the last lines of the log, as one line, or "". Whatever the
// lane has put in the log's place, it follows no link and does not block.
func (s *Server) logTail() string {
	log, err := os.OpenFile(filepath.Join(s.path(runDir), "log"), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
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
