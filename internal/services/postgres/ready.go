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
	"github.com/laneward/laneward/internal/util/stall"
)

const (
	readyPatience = 2 * time.Minute // which leaves time to recover from a crash
	aliveInterval = 500 * time.Millisecond
	maxReply      = 4096
	maxLogTail    = 1024

	cannotConnectNow = "57P03" // the SQLSTATE of starting, recovering and stopping
)

var errDown = errors.New("the server has ended")

func (s *Server) dial() (net.Conn, error) {
	conn, err := sandbox.DialNoFollow("unix", filepath.Join(s.path(runDir), ".s.PGSQL."+port))
	if err != nil {
		return nil, err
	}
	return conn, nil
}

// await waits until the server accepts logins. It returns errDown if nothing
// listens, unless there is an alive and it says that something is about to.
func (s *Server) await(ctx context.Context, alive func() bool) error {
	ctx, cancel := stall.WithTimeoutCause(ctx, readyPatience, fmt.Errorf("the database accepted no login within %s", readyPatience))
	defer cancel()
	asked := time.Now()
	for {
		conn, err := s.dial()
		switch {
		case err == nil && s.accepts(ctx, conn):
			return nil
		case err == nil, errors.Is(err, syscall.EAGAIN): // it is there, and busy
		case alive == nil:
			return errDown
		case time.Since(asked) > aliveInterval:
			if !alive() {
				return errDown
			}
			asked = time.Now()
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(4 * time.Millisecond):
		}
	}
}

// greet returns a client that is about to log in, and takes only short replies.
func greet(conn net.Conn, user, database string) *pgproto3.Frontend {
	client := pgproto3.NewFrontend(conn, conn)
	client.SetMaxBodyLen(maxReply)
	client.Send(&pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30,
		Parameters: map[string]string{"user": user, "database": database}})
	return client
}

// accepts begins a login, as pg_isready does, and closes conn. It does not
// finish it, since the lane may change its password or drop its database.
func (s *Server) accepts(ctx context.Context, conn net.Conn) bool {
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	client := greet(conn, s.Login.User, s.Login.Name)
	if client.Flush() != nil {
		return false
	}
	reply, err := client.Receive()
	refusal, refused := reply.(*pgproto3.ErrorResponse)
	return err == nil && (!refused || refusal.Code != cannotConnectNow)
}

// explain adds the end of the server's log to a failure.
func (s *Server) explain(what string, err error) error {
	hint := "laneward doctor"
	switch {
	case errors.Is(err, engine.ErrStuck):
		hint = fault.HintOf(err)
	case s.has(filledMark):
		hint = "to start afresh, without its data: laneward db reset " + s.Owner.Lane
	case s.Image != "":
		hint = "database.image must hold /bin/sh and a PostgreSQL server, version 11 or later"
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
