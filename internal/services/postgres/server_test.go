package postgres

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// idle returns a Server without an engine, so that a call to Podman would panic.
func idle(t *testing.T) *Server {
	t.Helper()
	s := &Server{Dir: t.TempDir(), Login: NewLogin("a", "seed")}
	check(t, os.Mkdir(s.path(runDir), 0o700))
	return s
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// answer has s's socket give one reply to each connection in turn, and then none.
func answer(t *testing.T, s *Server, replies ...[]byte) {
	t.Chdir(s.path(runDir)) // the whole path may be too long for an address
	l, err := net.Listen("unix", ".s.PGSQL.5432")
	check(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		for _, reply := range replies {
			if conn, err := l.Accept(); err == nil {
				_, _ = conn.Read(make([]byte, 512))
				_, _ = conn.Write(reply)
				conn.Close()
			}
		}
	}()
}

func encode(message pgproto3.BackendMessage) []byte {
	data, _ := message.Encode(nil)
	return data
}

func TestAwait(t *testing.T) {
	starting := encode(&pgproto3.ErrorResponse{Code: cannotConnectNow})
	for name, c := range map[string]struct {
		replies [][]byte
		ready   bool
	}{
		"a password is asked for": {[][]byte{starting, nil, encode(&pgproto3.AuthenticationSASL{AuthMechanisms: []string{"SCRAM-SHA-256"}})}, true},
		"the login is refused":    {[][]byte{encode(&pgproto3.ErrorResponse{Code: "28000"})}, true},
		"still starting":          {[][]byte{starting, starting}, false},
		"a reply of 2 GB":         {[][]byte{[]byte("E\x7f\xff\xff\xff")}, false},
		"silence":                 {nil, false},
	} {
		t.Run(name, func(t *testing.T) {
			s := idle(t)
			answer(t, s, c.replies...)
			timeout := 100 * time.Millisecond
			if c.ready {
				timeout = time.Minute
			}
			ctx, cancel := context.WithTimeout(t.Context(), timeout)
			defer cancel()
			if err := s.awaitReady(ctx, nil); c.ready && err != nil || !c.ready && !errors.Is(err, context.DeadlineExceeded) {
				t.Error(err)
			}
		})
	}
}

func TestLinkedSocketIsNotFollowed(t *testing.T) {
	s, other := idle(t), idle(t)
	answer(t, other)
	check(t, os.Symlink(other.path("run/.s.PGSQL.5432"), s.path("run/.s.PGSQL.5432")))
	if !other.Status().Running || s.Status().Running || !errors.Is(s.awaitReady(t.Context(), nil), errDown) {
		t.Error("only the socket itself may be reached")
	}
}

func TestLogTail(t *testing.T) {
	s := idle(t)
	log := s.path("run/log")
	check(t, os.WriteFile(log, []byte(strings.Repeat("old\n", 1000)+"\x1b[2Jlast\n"), 0o600))
	if got := s.logTail(); got != `old; old; \x1b[2Jlast` {
		t.Errorf("got %q", got)
	}
	check(t, errors.Join(os.Rename(log, s.path("private")), os.Symlink("../private", log)))
	linked := s.logTail()
	check(t, errors.Join(os.Remove(log), syscall.Mkfifo(log, 0o600)))
	if piped := s.logTail(); linked != "" || piped != "" {
		t.Errorf("read %q through a link and %q from a FIFO", linked, piped)
	}
}

func TestDropKeepsToOurNames(t *testing.T) {
	for name, dropped := range map[string]bool{"laneward_lane_a": true, "app_test": true, "production": false, "test": false, "": false} {
		s := idle(t)
		s.Login.Name = name
		check(t, os.Mkdir(s.path(dataDir), 0o700))
		if err := s.Drop(t.Context()); (err == nil) != dropped || s.has(dataDir) == dropped {
			t.Errorf("%q: %v, and data is there: %t", name, err, s.has(dataDir))
		}
	}
}

func TestUnusedServerLeavesNothing(t *testing.T) {
	s := &Server{Dir: filepath.Join(t.TempDir(), "db"), Login: NewLogin("a", "seed")}
	check(t, errors.Join(s.Release(), s.Drop(t.Context())))
	if s.has(".") || s.Status() != (Status{}) {
		t.Errorf("it has a directory, or the status %+v", s.Status())
	}
}

func TestServerOfARemovedLaneDoesNotStart(t *testing.T) {
	s := &Server{Dir: filepath.Join(t.TempDir(), "removed", "db")}
	if err := s.Start(t.Context()); !errors.Is(err, os.ErrNotExist) || s.has("..") {
		t.Errorf("%v, and the lane's directory is there: %t", err, s.has(".."))
	}
}

func TestClaimRefusesANameThatIsNotPlain(t *testing.T) {
	if sql, err := (Login{Name: `a"; DROP DATABASE postgres`, User: "lane"}).claimSQL(); err == nil {
		t.Error(sql)
	}
}
